"""The jackknife of a metric of counts, with one table for each confusion cell or group."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract.predicted import NO_ANSWER, Codes
from .metric_inputs import Counts, Floats
from .sample import Sample, jackknife
from .units import Units

MOST_PSEUDO_CLASSES = 100
# For one class against the rest: a true positive, a true negative, and a false one of each.
BINARY_PSEUDO_ROWS = Counts(*np.array([[1.0, 0, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1]])[..., None])


def count_by(table: Codes, tables: int, true: Codes, predicted: Codes, classes: int) -> Counts:
    """A table of counts for each value of `table`."""
    of_true, of_predicted = table * classes + true, table * classes + predicted
    parts = (of_true[true == predicted], of_true, of_predicted[predicted != NO_ANSWER])
    counts = (np.bincount(part, minlength=tables * classes) for part in parts)
    return Counts(*(part.reshape(tables, classes).astype(np.float64) for part in counts))


def confusion_cells(true: Codes, predicted: Codes, classes: int) -> tuple[Codes, Codes, Codes]:
    """The true and the predicted label of each cell that has rows, and each row's cell."""
    numbers = true * (classes + 1) + predicted - NO_ANSWER
    if classes**2 > 16 * len(numbers):
        used, cell = np.unique(numbers, return_inverse=True)
    else:
        filled = np.bincount(numbers) > 0
        used, cell = np.flatnonzero(filled), (filled.cumsum() - 1)[numbers]
    return used // (classes + 1), used % (classes + 1) + NO_ANSWER, cell


@dataclass(frozen=True)
class Tally:
    true: Codes
    predicted: Codes
    classes: int
    units: Units

    @cached_property
    def total(self) -> Counts:
        one = count_by(np.zeros(1, np.int64), 1, self.true, self.predicted, self.classes)
        return Counts(one.true_positives[0], one.true[0], one.predicted[0])

    @cached_property
    def _kinds(self) -> tuple[Counts, Codes]:
        """The counts of each kind of unit, and each unit's kind."""
        units = self.units
        if units.of_row is None:
            true, predicted, cell = confusion_cells(self.true, self.predicted, self.classes)
            return self._one_row_each(true, predicted), cell
        kinds = count_by(units.of_row, units.count, self.true, self.predicted, self.classes)
        return kinds, np.arange(units.count)

    @cached_property
    def _pseudo_rows(self) -> Counts:
        """A correct row of each class, then a wrong row of each."""
        present = np.flatnonzero(self.total.true)
        present = present[:: -(-len(present) // MOST_PSEUDO_CLASSES)]
        answers = np.concatenate([present, (present + 1) % self.classes])
        return self._one_row_each(np.tile(present, 2), answers)

    def _one_row_each(self, true: Codes, predicted: Codes) -> Counts:
        return count_by(np.arange(len(true)), len(true), true, predicted, self.classes)

    def sample(self, function: Callable[[Counts], Floats], focus: int | None) -> Sample | None:
        total = self.total.only(focus)
        value = float(function(total))
        if not np.isfinite(value):
            return None

        def effects(rows: Counts) -> Floats:
            changes = function(total + rows) - value
            return np.where(np.isfinite(changes), changes, 0)

        kinds, kind = self._kinds
        deviations, bias = jackknife(-effects(kinds.only(focus) * -1)[kind])
        pseudo_rows = self._pseudo_rows if focus is None else BINARY_PSEUDO_ROWS
        if_correct, if_wrong = effects(pseudo_rows).reshape(2, -1)
        return Sample(value, deviations, self.units.dof, if_correct, if_wrong, bias)
