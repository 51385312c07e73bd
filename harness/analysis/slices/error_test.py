"""Tests whether a model makes more errors on a slice than on other rows of the same classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import betainc

from ...contract.predicted import Codes, Predicted, encode
from ...contract.truth import Truth
from ...stats import Floats
from ..seeds import share_correct

# With fewer groups, a slice's errors say more about those groups than about its texts.
MIN_GROUPS = 5


class ErrorTest:
    """A one-sided binomial test. A normal approximation gives false positives in the far tail.

    Each row's expected error rate is its class's, so a hard class does not make a weak slice.
    Duplicate texts count once, and a design effect discounts correlated errors within groups.
    """

    def __init__(
        self, texts: list[str], truth: Truth, models: Mapping[str, Sequence[Predicted]]
    ) -> None:
        self.truth = truth
        # A column for each model: the share of its seeds that got each row wrong.
        self.errors = 1 - np.column_stack([share_correct(truth, fits) for fits in models.values()])
        numbers = encode(texts, list(dict.fromkeys(texts)))
        self.weights = 1 / np.bincount(numbers)[numbers]
        self.total = self.weights.sum()
        self.expected = self._class_means(self.weights)[truth.codes]
        residuals = (self.errors - self.expected) * self.weights[:, None]
        self.varies = (np.abs(residuals) > 1e-9).any(axis=0)
        self.correlation = self._intraclass_correlation(residuals)

    def membership(self, slices: Sequence[Codes]) -> Any:
        """A sparse matrix of row weights, with a row for each slice."""
        rows = np.concatenate([np.zeros(0, np.int64), *slices])
        ends = np.cumsum([0, *map(len, slices)])
        shape = (len(slices), len(self.weights))
        return sparse.csr_array((self.weights[rows], rows, ends), shape=shape)

    def p_values(self, membership: Any) -> Floats:
        """One-sided, for each slice and model."""
        size = np.maximum(membership.sum(axis=1), 1e-9)[:, None]
        wrong, expected = membership @ self.errors, membership @ self.expected
        # A finite population correction: the expected rates include the slice's own rows.
        design_effect = np.maximum(1 - size / self.total, 1e-9)
        testable = self.varies & (wrong > expected + 1e-9)
        if self.truth.groups is not None:
            groups = self.truth.groups
            by_group = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
            group_size = (membership @ by_group).power(2).sum(axis=1)[:, None] / size
            design_effect = design_effect * (1 + self.correlation * np.maximum(group_size - 1, 0))
            testable &= size >= MIN_GROUPS * group_size
        correct = np.maximum(size - wrong, 0)
        tails = betainc(
            wrong / design_effect, correct / design_effect + 1, np.minimum(expected / size, 1)
        )
        return np.where(testable, tails, 1.0)

    def rates(self, rows: Codes) -> tuple[Floats, Floats]:
        """Each model's error rate on `rows`, and on other rows in the same mix of classes."""
        outside = np.ones(len(self.weights))
        outside[rows] = 0
        # A class that lies wholly inside the slice is compared with itself.
        elsewhere = self._class_means(outside + 1e-12)[self.truth.codes[rows]]
        return self.errors[rows].mean(axis=0), elsewhere.mean(axis=0)

    def _class_means(self, weights: Floats) -> Floats:
        codes = self.truth.codes
        totals = np.column_stack([np.bincount(codes, weights * e) for e in self.errors.T])
        return totals / np.maximum(np.bincount(codes, weights), 1e-30)[:, None]

    def _intraclass_correlation(self, residuals: Floats) -> Floats:
        """For each model, the intraclass correlation of errors within groups."""
        groups = self.truth.groups
        if groups is None:
            return np.zeros(residuals.shape[1])
        own = (residuals**2).sum(axis=0)
        together = np.array([(np.bincount(groups, r) ** 2).sum() for r in residuals.T])
        squares = (self.weights**2).sum()
        pairs = (np.bincount(groups, self.weights) ** 2).sum() - squares
        return np.clip((together - own) / np.maximum(own * pairs / squares, 1e-30), 0, 1)
