"""What execution hands to the analysis: one classifier's output on one dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..contract.classifier import Facts
from ..contract.predicted import Codes, Predicted
from ..results import EXPLANATIONS, Cost, Explanations, Failure, FeatureWeights, Trial
from .experiment import Candidate

BySplit = Mapping[str, Sequence[Predicted]]
"""For each split that was answered, a `Predicted` for each seed."""


@dataclass(frozen=True)
class Answers:
    """A classifier that failed has a `failure` and no predictions.

    Fields that do not compare stay out of the analysis's cache key.
    """

    candidate: Candidate
    splits: BySplit = field(default_factory=dict)
    """From the fits on the whole train split."""
    by_train_size: Mapping[int, BySplit] = field(default_factory=dict)
    probes: Mapping[str, Predicted] = field(default_factory=dict)
    """By behavioural test. This and the fields up to `weights` are the first seed's."""
    truncated: Mapping[str, int] = field(default_factory=dict)
    replies: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    """By split and row, the raw replies on the rows with no answer."""
    explained: Mapping[str, Sequence[tuple[Codes, bytes]]] = field(default_factory=dict)
    """By split, each shard's rows and its explanations as JSON, which is parsed only on demand."""
    facts: Facts = field(default_factory=Facts)
    own_labels: Sequence[str] = ()
    weights: Sequence[FeatureWeights] = ()
    labels_seen: int | None = None
    train_rows: int | None = None
    """Those that `fit` was given. A prompt with examples has seen fewer labels."""
    preprocessed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where `preprocess` has a user's own function: every split's texts as the model reads them."""
    preprocessed_trained_on: Sequence[str] = ()
    trials: Sequence[Trial] = ()
    failure: Failure | None = None
    exported: str | None = None
    """The saved model's folder, within the run's."""
    cost: Cost = field(default_factory=Cost, compare=False)

    @property
    def learns_from_train(self) -> bool:
        """Whether it was, or may have been, trained on the dataset's training rows."""
        traits = self.candidate.traits
        return traits.trains or (
            self.candidate.trained_on is None and (traits.stored or traits.pretrained)
        )

    def explanations(self, split: str) -> Explanations:
        """By row of the split."""
        return {
            int(rows[position]): explanation
            for rows, stored in self.explained.get(split, [])
            for position, explanation in EXPLANATIONS.validate_json(stored).items()
        }


Models = Mapping[str, Answers]
"""By classifier, in the suite's order."""


def fits_on(models: Models, split: str) -> dict[str, Sequence[Predicted]]:
    """Each seed's predictions on a split, for the classifiers that answered it."""
    return {name: model.splits[split] for name, model in models.items() if split in model.splits}
