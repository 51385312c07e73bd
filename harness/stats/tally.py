"""The jackknife of a metric of counts, with one table for each kind of row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract.predicted import Codes
from .metric_inputs import Counts, Floats
from .sample import Sample, centred, unseen
from .units import MOST_COUNTS, Units

LEFT_OUT = 0.85
"""How much of a unit is left out. All of it would drop a class with its last row, and overstate
the variance where classes have few rows; a sliver would understate it."""
STEP = 0.05
IMAGINED_ROWS = 2.0
MOST_IMAGINED_CLASSES = 100
# A hit, a miss and a false alarm of one class.
ONE_CLASS_ROWS = Counts(*np.array([[1.0, 0, 0], [1, 1, 0], [1, 0, 1]])[..., None])


def count(true: Codes, predicted: Codes, classes: int) -> Counts:
    parts = (true[true == predicted], true, predicted)
    return Counts(*(np.bincount(part, minlength=classes).astype(np.float64) for part in parts))


def count_by(table: Codes, tables: int, true: Codes, predicted: Codes, classes: int) -> Counts:
    """A table of counts for each value of `table`."""
    flat = count(table * classes + true, table * classes + predicted, tables * classes)
    return Counts(
        *(a.reshape(tables, classes) for a in (flat.true_positives, flat.true, flat.predicted))
    )


def confusion_cells(true: Codes, predicted: Codes, classes: int) -> tuple[Codes, Codes, Codes]:
    """The true and the predicted label of each cell that has rows, and each row's cell."""
    numbers = true * classes + predicted
    if classes**2 > 16 * len(numbers):
        used, cell = np.unique(numbers, return_inverse=True)
    else:
        filled = np.bincount(numbers) > 0
        used, cell = np.flatnonzero(filled), (filled.cumsum() - 1)[numbers]
    return used // classes, used % classes, cell


@dataclass(frozen=True)
class Tally:
    true: Codes
    predicted: Codes
    classes: int
    units: Units

    @cached_property
    def total(self) -> Counts:
        return count(self.true, self.predicted, self.classes)

    @cached_property
    def _kinds(self) -> tuple[Counts, Codes, Codes]:
        """The counts of each kind of unit, each unit's kind, and the units of each kind."""
        units = self.units
        if units.of_row is None:
            true, predicted, cell = confusion_cells(self.true, self.predicted, self.classes)
            return self._one_row_each(true, predicted), cell, np.bincount(cell)
        kinds = count_by(units.of_row, units.count, self.true, self.predicted, self.classes)
        return kinds, np.arange(units.count), np.ones(units.count, np.int64)

    @cached_property
    def _imagined(self) -> Counts:
        """A right and a wrong row of each class."""
        present = np.flatnonzero(self.total.true)
        present = present[:: -(-len(present) // MOST_IMAGINED_CLASSES)]
        answers = np.concatenate([present, (present + 1) % self.classes])
        return self._one_row_each(np.tile(present, 2), answers)

    def _one_row_each(self, true: Codes, predicted: Codes) -> Counts:
        return count_by(np.arange(len(true)), len(true), true, predicted, self.classes)

    def sample(self, function: Callable[[Counts], Floats], focus: int | None) -> Sample | None:
        total = self.total.only(focus)
        value = float(function(total))
        if not np.isfinite(value):
            return None
        kinds, kind, repeats = self._kinds

        def change(amount: float) -> Floats:
            changes = function(total.plus(kinds.only(focus), amount)) - value
            return np.where(np.isfinite(changes), changes, 0)

        def second_order(step: float) -> float:
            return float(repeats @ (change(step) + change(-step))) / (2 * step**2)

        slopes = -change(-LEFT_OUT) / LEFT_OUT
        # The second-order term of the score's expansion is its bias. At a kink, such as a tie
        # for the worst class, there is no such term: it grows as the step shrinks.
        bias = second_order(STEP)
        if bias**2 > repeats @ slopes**2 / 100 and abs(bias) > 4 * abs(second_order(10 * STEP)):
            bias = 0.0
        imagined = self._imagined if focus is None else ONE_CLASS_ROWS
        weight = IMAGINED_ROWS / len(imagined.true)
        return Sample(
            value,
            centred(slopes[kind]),
            self.units.dof,
            bias,
            *unseen(function(total.plus(imagined)) - value, weight),
        )

    def gains_over(
        self, other: Codes, function: Callable[[Counts], Floats], focus: int | None
    ) -> Floats:
        """For each row, the score less the score with that row answered as in `other`.

        All are 0 where the rows differ in so many ways that no few of them can carry the score.
        """
        rows = np.flatnonzero(self.predicted != other)
        keys = (self.true[rows] * self.classes + self.predicted[rows]) * self.classes + other[rows]
        _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
        total, gains = self.total.only(focus), np.zeros(len(self.true))
        if 0 < len(first) * self.classes <= MOST_COUNTS:
            one = rows[first]
            own, theirs = (
                self._one_row_each(self.true[one], a[one]) for a in (self.predicted, other)
            )
            swapped = function(total.plus(theirs.plus(own, -1).only(focus)))
            gains[rows] = np.nan_to_num(function(total) - swapped)[kind]
        return gains
