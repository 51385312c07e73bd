"""What the diagnostics work from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..contract.dataset import Dataset
from ..contract.plugin import Traits
from ..contract.predicted import Predicted
from ..contract.truth import Truth


@dataclass(frozen=True)
class Answers:
    """All that one classifier, fitted on the whole train split, said about one dataset."""

    traits: Traits
    splits: Mapping[str, Sequence[Predicted]]
    """A `Predicted` for each seed. A split that was not provided is absent."""
    probes: Mapping[str, Predicted] = field(default_factory=dict)
    """The first seed's answers on the behavioural tests' texts."""
    truncated: Mapping[str, int] = field(default_factory=dict)
    trained_on: Sequence[str] | None = None
    """The texts of the suite's `trained_on` files; None where the suite does not say."""
    stripped: Sequence[str] = ()
    """The steps of its `preprocess` that remove parts of a text."""


@dataclass(frozen=True)
class Evidence:
    """A dataset and the answers of the classifiers that ran on it."""

    name: str
    dataset: Dataset
    truths: Mapping[str, Truth]
    """For each labelled split that the suite scores."""
    headline: str | None
    """The split that ranks: `test` where it has labels, else `dev`."""
    models: Mapping[str, Answers]
    failed: Sequence[str] = ()
