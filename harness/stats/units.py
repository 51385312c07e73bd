"""What is resampled whole: a row, a group of rows, or at great sizes a random pool of either."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract.metric import BoundMetric
from ..contract.predicted import Codes
from ..contract.truth import Truth
from ..wording import counted
from .metric_inputs import Floats

MOST_COUNTS = 4_000_000
"""The confusion tables that are scored at once hold at most about this many counts."""
FEW_ROWS = 10
"""The usual least count for a normal approximation."""
FEW_GROUPS = 20
"""The least that Cameron and Miller (2015) give for cluster-robust inference."""


@dataclass(frozen=True)
class Units:
    truth: Truth
    of_row: Codes | None
    """None where each row is a unit."""
    count: int
    group_size: float = 1.0

    @classmethod
    def of(cls, truth: Truth) -> "Units":
        rows, classes = len(truth.codes), len(truth.labels)
        units, tables = cls(truth, None, rows), min(rows, classes**2)
        if truth.groups is not None:
            names, groups = np.unique(truth.groups, return_inverse=True)
            if len(names) < rows:
                units, tables = cls(truth, groups, len(names), rows / len(names)), len(names)
        pools = max(50, min(2000, MOST_COUNTS // classes))
        if tables * classes <= MOST_COUNTS or units.count <= pools:
            return units
        # The delete-a-group jackknife (Kott 2001).
        pool = np.random.default_rng(0).permutation(units.count) % pools
        return cls(truth, units.by_row(pool), pools, units.group_size)

    @property
    def dof(self) -> int:
        return max(self.count - 1, 1)

    @cached_property
    def effective_dof(self) -> float:
        """Fewer where groups differ in size, by Kish's (1965) effective number."""
        if self.of_row is None:
            return self.dof
        return max(len(self.of_row) ** 2 / float(np.square(np.bincount(self.of_row)).sum()) - 1, 1)

    def total(self, by_row: Floats) -> Floats:
        if self.of_row is None:
            return by_row
        return np.bincount(self.of_row, by_row, self.count).astype(np.float64, copy=False)

    def by_row(self, by_unit: Codes) -> Codes:
        return by_unit if self.of_row is None else by_unit[self.of_row]

    @cached_property
    def support(self) -> Codes:
        """For each class, how many units hold a row of it."""
        codes, classes = self.truth.codes, len(self.truth.labels)
        if self.of_row is not None:
            codes = np.unique(self.of_row * classes + codes) % classes
        return np.bincount(codes, minlength=classes)

    def caution(self, metric: BoundMetric) -> str | None:
        """Why the split is too small for a reliable interval of `metric`, if it is."""
        unit, few = ("group", FEW_GROUPS) if self.group_size > 1 else ("row", FEW_ROWS)
        if self.count < few:
            return f"only {counted(self.count, unit)}"
        if metric.metric.mean_of_rows:
            return None
        support = self.support
        if metric.focus is not None and len(support) > 2:
            support = support[[metric.focus]]
        smallest = int(support[support > 0].min(initial=FEW_ROWS))
        return f"a class has only {counted(smallest, unit)}" if smallest < FEW_ROWS else None
