"""The one place that decides whether a classifier has seen a split's rows in training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..suite.answers import Models
from ..suite.experiment import Experiment
from .audit.duplicates import Duplicates

# A model that has seen this share of dev is more confident there than it will be on new rows.
MAX_SEEN_IN_DEV = 0.1
# Fewer seen rows than this share cannot move a score by enough to matter.
NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class Exposure:
    """One classifier and one split. A row is seen if an exact or near copy was trained on."""

    shared: NDArray[np.bool]
    """The rows seen in the dataset's own training rows, as by any classifier trained on them."""
    own: NDArray[np.bool]
    """The further rows that it alone has seen, in its `trained_on` or after its `preprocess`."""
    unknown: bool
    """It is pretrained on undeclared data, which may include these rows."""

    @property
    def rows(self) -> NDArray[np.bool]:
        return self.shared | self.own

    @property
    def count(self) -> int:
        return int(self.rows.sum())

    @property
    def mostly(self) -> bool:
        """It has seen at least half of the split."""
        return 2 * self.count >= len(self.shared)

    @property
    def notable(self) -> bool:
        return self.count >= NOTABLE_SHARE * len(self.shared)

    @property
    def mostly_own(self) -> bool:
        """Leaving out its own rows would halve those on which the other classifiers are ranked."""
        return bool(self.own.any() and 2 * self.own.sum() >= (~self.shared).sum())


Exposures = dict[str, dict[str, Exposure]]
"""By scored split, then by classifier."""


def find_exposures(experiment: Experiment, models: Models, duplicates: Duplicates) -> Exposures:
    exposures: Exposures = {}
    for split in experiment.scored:
        in_train = duplicates.leaked(split) | (split == "train")
        # Published held-out splits are taken to be held out of a pretrained model's data too.
        unpublished = split == "train" or split in experiment.dataset.made
        exposures[split] = {}
        for name, model in models.items():
            traits = model.candidate.traits
            undeclared = traits.pretrained and model.candidate.trained_on is None
            learnt = traits.trains if split == "train" else model.learns_from_train
            seen = duplicates.leaked(split, name) | (in_train & learnt)
            exposure = Exposure(seen & in_train, seen & ~in_train, undeclared and unpublished)
            exposures[split][name] = exposure
    return exposures


def rows_to_judge(seen: NDArray[np.bool]) -> NDArray[np.intp]:
    """For a check or a comparison of runs: the rows that are not `seen`, if many enough are."""
    return np.flatnonzero(~seen) if seen.mean() >= NOTABLE_SHARE else np.arange(len(seen))


def why_dev_is_unusable(experiment: Experiment, exposures: Exposures, name: str) -> str | None:
    """Why nothing should be chosen for this classifier on dev, which is unlike new rows to it."""
    if "dev" not in exposures:
        return None
    dev = exposures["dev"][name]
    if dev.mostly or dev.own.mean() >= MAX_SEEN_IN_DEV:
        return f"it was trained on {dev.count:,} of those rows"
    if dev.unknown and "test" not in experiment.dataset.made:
        return "dev was taken from train, which it may have seen. Say what it saw with `trained_on`"
    return None
