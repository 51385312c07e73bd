"""True and predicted labels as arrays: all that the statistics and diagnostics work from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset
from .plugin import Traits

Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Truth:
    """The true labels of a split, as positions in `labels`."""

    labels: tuple[str, ...]
    codes: Codes
    groups: Codes | None = None
    """Numbered from 0 without gaps."""
    positive: int | None = None

    @classmethod
    def of(cls, dataset: Dataset, split: str) -> "Truth":
        rows = dataset.splits[split]
        assert rows.labels is not None
        return cls(
            dataset.labels,
            encode(rows.labels, dataset.labels),
            None if rows.groups is None else encode(rows.groups, list(dict.fromkeys(rows.groups))),
            None if dataset.positive is None else dataset.labels.index(dataset.positive),
        )

    def take(self, rows: NDArray[Any]) -> "Truth":
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]
        return Truth(self.labels, self.codes[rows], groups, self.positive)


@dataclass(frozen=True)
class Predicted:
    """One fit's answers on one split, in the corpus's labels and their order."""

    codes: Codes
    probabilities: NDArray[np.floating[Any]] | None = None

    def take(self, rows: NDArray[Any]) -> "Predicted":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predicted(self.codes[rows], probabilities)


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


def encode(values: Sequence[str], names: Sequence[str]) -> Codes:
    """The position in `names` of each value."""
    position = {name: code for code, name in enumerate(names)}
    return np.fromiter(map(position.__getitem__, values), np.int64, len(values))
