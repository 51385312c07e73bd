"""What is resampled whole: a row, a group of rows, or at great sizes a random pool of either."""

from dataclasses import dataclass
from math import inf

import numpy as np

from ..contract.predicted import Codes
from ..contract.truth import Truth
from .metric_inputs import Floats

MOST_COUNTS = 4_000_000
"""The leave-one-out tables of one fit hold at most about this many counts."""


@dataclass(frozen=True)
class Units:
    of_row: Codes | None
    """None where each row is a unit."""
    count: int
    dof: float = inf
    """The degrees of freedom of a variance taken over them."""
    group_size: float = 1.0

    @classmethod
    def of(cls, truth: Truth) -> "Units":
        rows, classes = len(truth.codes), len(truth.labels)
        pools = max(50, min(2000, MOST_COUNTS // classes))
        if truth.groups is not None:
            _, groups, sizes = np.unique(truth.groups, return_inverse=True, return_counts=True)
            if len(sizes) < rows:
                # A few large groups tell less than their number suggests.
                weights = sizes**1.5
                dof = max(float(weights.sum() ** 2 / (weights @ weights)) - 1, 1.0)
                units = cls(groups, len(sizes), dof, rows / len(sizes))
                return units if units.count * classes <= MOST_COUNTS else units.pooled(pools)
        units = cls(None, rows)
        return units if min(rows, classes**2) * classes <= MOST_COUNTS else units.pooled(pools)

    def pooled(self, count: int) -> "Units":
        if self.count <= count:
            return self
        pool = np.random.default_rng(0).permutation(self.count) % count
        of_row = pool if self.of_row is None else pool[self.of_row]
        return Units(of_row, count, min(self.dof, count - 1), self.group_size)

    def total(self, by_row: Floats) -> Floats:
        if self.of_row is None:
            return by_row
        return np.bincount(self.of_row, by_row, self.count).astype(np.float64, copy=False)
