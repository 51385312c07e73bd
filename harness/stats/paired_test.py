"""The test of one pair of models on the same rows, and its power."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..results.base import Estimate
from .fit import Fit
from .intervals import gap_interval, implied_error
from .permutation import Swaps
from .sample import NEGLIGIBLE, Sample, t_quantile

POWER = 0.8
IDENTICAL = "identical predictions"


@dataclass(frozen=True)
class Model:
    fits: Sequence[Fit]
    sample: Sample
    correct: NDArray[np.bool]
    """For each row, under the first seed."""


@dataclass(frozen=True)
class PairedTest:
    """Its p-value is the larger of two: of a gap against its standard error, and under swaps.

    The first holds whenever the true scores are equal, given enough rows. The second is exact at
    any size where the models are exchangeable.
    """

    difference: Estimate
    method: str
    p_value: float
    sample: Sample
    units: float = 0
    """The rows or groups whose number limits how small the p-value can be."""
    continuity: float = 0.0
    """The correction for a gap that moves in steps."""

    @classmethod
    def of(cls, metric: BoundMetric, first: Model, second: Model) -> "PairedTest":
        from scipy.special import bdtr

        sample, units = first.sample.minus(second.sample), first.fits[0].units
        ours, theirs = ([_answers(metric, fit) for fit in model.fits] for model in (first, second))
        if _identical(ours, theirs):
            nothing = Estimate(value=0, low=0, high=0, method=IDENTICAL, caution="no row differs")
            return cls(nothing, IDENTICAL, 1.0, sample)
        rows, grouped = len(first.correct), units.group_size > 1
        if metric.metric.share_right and not sample.seeds and not grouped:
            wins = np.count_nonzero(first.correct & ~second.correct)
            losses = np.count_nonzero(second.correct & ~first.correct)
            p_value = min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)
            method, continuity = "exact McNemar", 1 / rows
        else:
            differs = np.any([(one != ours[0]).any(axis=1) for one in ours[1:] + theirs], axis=0)
            swaps = Swaps(metric, first.fits, second.fits, np.flatnonzero(differs))
            # A score that rests on k rows or groups has k - 1 dof, and 2 ** k ways to swap them.
            p_value, continuity = max(swaps.p_value(), _t_test(sample), 2.0**-sample.dof), 0.0
            method = "bootstrap" if sample.bootstrapped else "jackknife t"
            method += " and permutation test by " + ("group" if grouped else "row")
            if sample.seeds:
                method += ", with seeds (Satterthwaite)"
        difference = gap_interval(sample, metric, units, p_value)
        fewest = sample.dof + 1
        for label, support in enumerate(units.support.tolist()):
            if support and (label == metric.focus or p_value == 2.0 ** (1 - support)):
                fewest = min(fewest, support)
        return cls(difference, method, p_value, sample, fewest, continuity)

    def detectable(self, level: float, growth: Any = 1.0) -> Any:
        """The gap found 80% of the time at `level`, with `growth` times as many rows.

        It is the critical gap plus the 80% quantile of the noise (Cohen 1988), and infinite where
        no gap would do.
        """
        sample, variance = self.sample, _facing_zero(self.sample)
        enough = np.floor(1 - np.log2(level)) + 1  # With fewer units, no swap test can reject.
        if self.units >= enough and self.p_value >= level > _t_test(sample):  # The swaps decide.
            variance = max(variance, implied_error(sample.value, self.p_value) ** 2)
        error, dof = sample.with_seeds(variance, sample.dof, growth)
        margin = _bias_against(sample) / np.sqrt(growth) + self.continuity / growth
        detectable = (t_quantile(dof, 1 - level / 2) + t_quantile(dof, POWER)) * error + margin
        return np.where(self.units * growth >= enough, detectable, np.inf)


def _answers(metric: BoundMetric, fit: Fit) -> NDArray[Any]:
    """What `metric` reads of each row."""
    return fit.scores.probabilities if metric.needs_probabilities else fit.predicted.codes[:, None]


def _identical(ours: list[NDArray[Any]], theirs: list[NDArray[Any]]) -> bool:
    """Whether the models have the same fits in the same shares, in whatever order."""
    return all(
        np.mean([np.array_equal(fit, other) for other in ours])
        == np.mean([np.array_equal(fit, other) for other in theirs])
        for fit in ours
    )


def _facing_zero(sample: Sample) -> float:
    return float(sample.sides[0 if sample.value > 0 else 1])


def _bias_against(sample: Sample) -> float:
    """How much of the gap may be bias."""
    return max(sample.bias_bound * float(np.sign(sample.value)), 0)


def _t_test(sample: Sample) -> float:
    from scipy.special import stdtr

    error, dof = sample.with_seeds(_facing_zero(sample), sample.dof)
    gap = abs(sample.value) - _bias_against(sample)
    return float(2 * stdtr(dof, -gap / error)) if gap > sqrt(NEGLIGIBLE) else 1.0
