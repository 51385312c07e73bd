"""Paired tests of models on the same rows, their power, and the correction for many pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import ceil, log10, sqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results.base import Estimate
from ..results.statistics import Pair
from .fit import Fit, mean_sample
from .intervals import gap_interval, implied_error
from .permutation import Swaps
from .sample import ALPHA, NEGLIGIBLE, Sample, Z, t_quantile
from .units import Units

POWER = 0.8
IDENTICAL = "identical predictions"
RESAMPLES = 399
"""The fewest that Davidson and MacKinnon (2000) advise for a bootstrap test at 5%."""
GROWTH = np.geomspace(1.02, 1e6, 300)
"""The multiples of the split's size among which `rows_needed` is sought."""

Correction = Literal["none", "Holm", "rank verification"]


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


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down adjustment.

    Args:
        p_values: The unadjusted p-values. The adjusted ones come in the same order.
    """
    raw = np.asarray(p_values, np.float64)
    order = np.argsort(raw)
    adjusted = np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def all_pairs(
    metric: BoundMetric,
    truth: Truth,
    models: Mapping[str, Sequence[Predicted]],
    leader: str | None = None,
) -> list[Pair]:
    """Every pair of the models that have a score, in the mapping's order.

    Args:
        metric: What the models are compared on.
        truth: The split's true labels and groups.
        models: Each model's predictions, a fit for each seed.
        leader: The best-scoring model. If it beats every rival by the unadjusted test, those
            pairs are significant with no correction (rank verification: Gutmann and Maymin 1987;
            Sood 2025). Otherwise, and for the other pairs, Holm's correction applies.
    """
    units, scored = Units.of(truth), {}
    for name, predictions in models.items():
        fits = [Fit(truth, fit, units) for fit in predictions]
        if sample := mean_sample(metric, fits, RESAMPLES):
            scored[name] = Model(fits, sample, truth.correct(predictions[0]))
    names = list(combinations(scored, 2))
    tests = [PairedTest.of(metric, scored[first], scored[second]) for first, second in names]
    leads = [place for place, pair in enumerate(names) if leader in pair]
    corrected = _corrected([test.p_value for test in tests], leads)
    widest, pairs = metric.metric.bounds[1] - metric.metric.bounds[0], []
    for (first, second), test, verdict in zip(names, tests, corrected, strict=True):
        correction, p_adjusted, level = verdict
        ours, theirs = scored[first].correct, scored[second].correct
        detectable, significant = float(test.detectable(level)), p_adjusted < ALPHA
        pairs.append(
            Pair(
                first=first,
                second=second,
                difference=test.difference,
                p_value=test.p_value,
                p_adjusted=p_adjusted,
                significant=significant,
                method=test.method,
                correction=correction,
                detectable=detectable if detectable < widest else None,
                rows_needed=None if significant else _rows_needed(test, level, len(ours)),
                only_first_right=int(np.sum(ours & ~theirs)),
                only_second_right=int(np.sum(theirs & ~ours)),
            )
        )
    return pairs


def correct_by_holm(pairs: Sequence[Pair]) -> list[Pair]:
    """Corrects pairs that were tested apart, scaling their power as for a normal statistic.

    Args:
        pairs: Each from `all_pairs` of two models.
    """
    corrected, pairs = _corrected([pair.p_value for pair in pairs], []), list(pairs)
    for place, (correction, p_adjusted, level) in enumerate(corrected):
        pair, z_power = pairs[place], t_quantile(np.inf, POWER)
        scale = float((t_quantile(np.inf, 1 - level / 2) + z_power) / (Z + z_power))
        gap, significant = abs(pair.difference.value or 0), p_adjusted < ALPHA
        detectable = pair.detectable and max(scale * pair.detectable, 0 if significant else gap)
        rows = pair.rows_needed and ceil(pair.rows_needed * scale**2)
        verdict = {"correction": correction, "p_adjusted": p_adjusted, "significant": significant}
        power = {"detectable": detectable, "rows_needed": rows}
        pairs[place] = pair.model_copy(update=verdict | power)
    return pairs


def _corrected(raw: list[float], leads: list[int]) -> list[tuple[Correction, float, float]]:
    """Each pair's correction, its adjusted p-value, and the level that its raw one must beat.

    `leads` are the positions of the leader's pairs.
    """
    if len(raw) == 1:
        return [("none", raw[0], ALPHA)]
    adjusted = holm(raw)
    steps = np.searchsorted(sorted(raw), raw).clip(max=sum(p < ALPHA for p in adjusted)).tolist()
    found: list[tuple[Correction, float, float]] = [
        ("Holm", p, ALPHA / (len(raw) - step)) for p, step in zip(adjusted, steps, strict=True)
    ]
    hardest = max((raw[pair] for pair in leads), default=1.0)
    for pair in leads:
        if hardest < ALPHA:
            found[pair] = ("rank verification", raw[pair], ALPHA)
        elif raw[pair] == hardest:
            # Were the nearest rival beaten unadjusted, all would be, and the lead verified.
            found[pair] = ("Holm", adjusted[pair], ALPHA)
    return found


def _rows_needed(test: PairedTest, level: float, rows: int) -> int | None:
    """The rows at which the gap seen becomes detectable, rounded up to two digits."""
    enough = GROWTH[test.detectable(level, GROWTH) <= abs(test.difference.value or 0)]
    if not len(enough):
        return None
    step = 10 ** max(int(log10(rows * enough[0])) - 1, 0)
    return step * ceil(rows * enough[0] / step)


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
