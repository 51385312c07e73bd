"""What the fast forms of a metric are given, and what they return."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.predicted import NO_ANSWER, Codes
from ..contract.task import SINGLE_LABEL, Task

Floats = NDArray[np.float64]
MANY_STEPS = 1000


def ratio(top: Any, bottom: Any, otherwise: float = 0.0) -> Floats:
    """A quotient of arrays, with no warning.

    Args:
        top: The numerator.
        bottom: The denominator.
        otherwise: The result where `bottom` is 0.
    """
    result = np.full(np.broadcast(top, bottom).shape, otherwise, np.float64)
    return np.divide(top, bottom, out=result, where=bottom != 0)


@dataclass(frozen=True)
class Counts:
    """Confusion tables by their diagonals and margins. The last axis is the class.

    Any axes before it are tables to be scored at once. Counts need not be whole.
    """

    true_positives: Floats
    true: Floats
    """The rows of each class: its support."""
    predicted: Floats
    """The rows that were predicted to be of each class."""

    @property
    def right(self) -> Floats:
        """A shorter name for `true_positives`."""
        return self.true_positives

    def __add__(self, other: "Counts") -> "Counts":
        hits = self.true_positives + other.true_positives
        return Counts(hits, self.true + other.true, self.predicted + other.predicted)

    def __mul__(self, factor: float) -> "Counts":
        return Counts(self.true_positives * factor, self.true * factor, self.predicted * factor)

    def only(self, focus: int | None) -> "Counts":
        """The counts of one class.

        Args:
            focus: That class's position, or None to keep all.
        """
        keep = (..., slice(None) if focus is None else slice(focus, focus + 1))
        return Counts(self.true_positives[keep], self.true[keep], self.predicted[keep])

    def macro(self, by_class: Floats) -> Floats:
        """The mean over the classes among the true labels, or NaN if there is none.

        Args:
            by_class: A value for each table and class.
        """
        present = self.true > 0
        return ratio(sum_classes(by_class * present), sum_classes(present), np.nan)


def sum_classes(by_class: NDArray[Any]) -> Floats:
    """The sum over classes, as a product: that is many times as fast as `sum` on a short axis.

    Args:
        by_class: An array whose last axis is the class.
    """
    return by_class @ np.ones(by_class.shape[-1])


@dataclass(frozen=True)
class Ranking:
    """One class against the rest, in levels of falling probability.

    Each probability of a row of the class is a level; so is each gap between two of them.
    """

    positives: Floats
    negatives: Floats
    """The rows on each level that are of the class, and that are not."""
    cells: Codes
    """For each row: twice its level, plus 1 if it is of the class."""

    @classmethod
    def of(cls, positive: NDArray[np.bool_], probability: NDArray[Any]) -> "Ranking":
        # Only the class's own rows are sorted, which with many classes is few of them.
        falling = -probability
        steps = np.unique(falling[positive])
        # A search among many steps misses the processor's cache unless its keys come in order.
        order = np.argsort(falling) if len(steps) > MANY_STEPS else slice(None)
        keys = falling[order]
        place = np.searchsorted(steps, keys)
        cells = np.empty(len(keys), np.int64)
        cells[order] = 4 * place + 2 * (np.append(steps, np.nan)[place] == keys)
        cells += positive
        table = np.bincount(cells, minlength=4 * len(steps) + 2).astype(np.float64)
        return cls(table[1::2], table[::2], cells)

    def by_row(self, if_positive: Floats, if_negative: Floats) -> Floats:
        """Each row's entry, from an entry for each level."""
        return np.stack([if_negative, if_positive], axis=1).ravel()[self.cells]


@dataclass(frozen=True)
class Scores:
    """One fit's probabilities on one split. Labels are positions among the columns."""

    true: Codes
    predicted: Codes
    probabilities: NDArray[np.floating[Any]]
    focus: int | None = None
    task: Task = SINGLE_LABEL
    _rankings: dict[int, Ranking] = field(default_factory=dict, repr=False)

    @cached_property
    def classes(self) -> list[int]:
        """Those to average over: the classes among the true labels, or the one in focus."""
        present = np.flatnonzero(np.bincount(self.true)).tolist()
        return present if self.focus is None else [c for c in present if c == self.focus]

    def ranking(self, label: int) -> Ranking:
        """The rows in order of one class's probability.

        Args:
            label: That class's position.
        """
        if label not in self._rankings:
            self._rankings[label] = Ranking.of(self.true == label, self.probabilities[:, label])
        return self._rankings[label]

    def probability_of(self, labels: Codes) -> Floats:
        """Each row's probability of one label.

        Args:
            labels: For each row, that label's position.
        """
        return self.probabilities[np.arange(len(labels)), labels].astype(np.float64, copy=False)

    @cached_property
    def top(self) -> tuple[Floats, NDArray[np.bool_]]:
        """Each row's top probability, and whether its label is correct. Ties go as predicted."""
        best = self.probabilities.argmax(axis=1)
        confidence = self.probability_of(best)
        tied = (self.predicted != NO_ANSWER) & (self.probability_of(self.predicted) == confidence)
        return confidence, self.task.correct(self.true, np.where(tied, self.predicted, best))


@dataclass(frozen=True)
class Influence:
    """A score, and how it depends on each row."""

    value: float
    changes: Floats
    """For each row, the score less the score without that row."""
    surprise: float = 0.0
    """What one more badly predicted row would add. It gives a perfect score an interval."""
    bias_bound: float = 0.0
    """How far noise alone may have raised the score, where the jackknife cannot see that."""
    dof: float = np.inf
    """The degrees of freedom of its variance, where that rests on few of the rows."""

    @classmethod
    def of_mean(cls, by_row: Floats, bad: float) -> "Influence":
        """For a score that is a mean over rows.

        Args:
            by_row: Each row's loss, which is 0 for a perfect prediction.
            bad: The loss of a badly predicted row.
        """
        value, rows = float(by_row.mean()), len(by_row)
        unusual = bad if value < bad / 2 else 0
        return cls(value, (by_row - value) / max(rows - 1, 1), (unusual - value) / (rows + 1))
