"""Paired comparisons of models on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, cycle, islice
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results.base import Estimate
from ..results.statistics import Pair
from .fit import Fit, samples_of
from .intervals import wilson
from .sample import centred
from .spread import (
    ALPHA,
    NEGLIGIBLE,
    Mean,
    Part,
    Z,
    combine,
    of_deviations,
    t_p_value,
    t_quantile,
    with_seeds,
)
from .units import Units

POWER = 0.8
FEWEST_TELLING = 6
"""With fewer differing rows the exact test cannot reject."""


@dataclass(frozen=True)
class _Model:
    mean: Mean
    right: NDArray[np.bool_]
    """Of the first seed."""
    varies: bool
    """Its seeds answer differently."""
    fits: list[Fit]


@dataclass(frozen=True)
class _Test:
    low: float
    high: float
    p_value: float
    detectable: float | None
    method: str


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    raw = np.asarray(p_values, np.float64)
    order = np.argsort(raw)
    adjusted = np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def all_pairs(
    metric: BoundMetric, truth: Truth, models: Mapping[str, Sequence[Predicted]]
) -> list[Pair]:
    """Every pair of the models that have a score, in the mapping's order."""
    units = Units.of(truth)
    scored = {
        name: model
        for name, fits in models.items()
        if (model := _model(metric, truth, units, fits))
    }
    seed_variances = [model.mean.seeds.variance for model in scored.values() if model.varies]
    typical = float(np.median(seed_variances)) if seed_variances else 0.0
    pairs = [_pair(metric, units, names, scored, typical) for names in combinations(scored, 2)]
    return [
        pair.model_copy(update={"p_adjusted": adjusted, "significant": adjusted < ALPHA})
        for pair, adjusted in zip(pairs, holm([pair.p_value for pair in pairs]), strict=True)
    ]


def _model(
    metric: BoundMetric, truth: Truth, units: Units, fits: Sequence[Predicted]
) -> _Model | None:
    prepared = [Fit(truth, fit, units) for fit in fits]
    samples = samples_of(metric, prepared)
    if not samples:
        return None
    varies = any(not np.array_equal(s.deviations, samples[0].deviations) for s in samples[1:])
    varies = varies or len({sample.value for sample in samples}) > 1
    return _Model(Mean.of(samples), truth.correct(fits[0]), varies, prepared)


def _seed_variance(first: _Model, second: _Model, typical: float) -> Part:
    """At least the typical model's: among many models, some two have seeds that agree by luck."""
    parts = [model.mean.seeds for model in (first, second) if model.varies]
    own, least = combine(*parts), typical * len(parts)
    return own if own.variance >= least else Part(least, sum(part.dof for part in parts))


def _pair(
    metric: BoundMetric,
    units: Units,
    names: tuple[str, str],
    models: Mapping[str, _Model],
    typical: float,
) -> Pair:
    first, second = models[names[0]], models[names[1]]
    only_first = int(np.count_nonzero(first.right & ~second.right))
    only_second = int(np.count_nonzero(second.right & ~first.right))
    seeded, grouped = first.varies or second.varies, units.group_size > 1
    if metric.metric.share_right and not seeded and not grouped:
        test = _mcnemar(only_first, only_second, len(first.right))
    else:
        over = ("groups" if grouped else "rows") + (" and seeds" if seeded else "")
        seeds = _seed_variance(first, second, typical)
        rows = _row_variance(metric, first, second, units)
        test = _paired_t(
            first.mean, second.mean, rows, seeds, units, f"paired resampling of {over}"
        )
    difference = first.mean.value - second.mean.value
    widest = metric.metric.bounds[1] - metric.metric.bounds[0]
    return Pair(
        first=names[0],
        second=names[1],
        difference=Estimate(
            value=difference,
            low=min(max(test.low, -widest), difference),
            high=max(min(test.high, widest), difference),
        ),
        p_value=test.p_value,
        p_adjusted=test.p_value,
        significant=False,
        method=test.method,
        detectable=test.detectable if test.detectable and test.detectable <= widest else None,
        only_first_right=only_first,
        only_second_right=only_second,
    )


def _mcnemar(wins: int, losses: int, rows: int) -> _Test:
    """The exact test, with an interval that leaves out 0 exactly when it rejects."""
    from scipy.special import bdtr, betaincinv

    differing, difference = wins + losses, (wins - losses) / rows
    least_reach = wilson(0, rows, Z)[1]
    if not differing:
        return _Test(-least_reach, least_reach, 1.0, None, "exact McNemar")

    def reach(ahead: int, behind: int) -> float:
        # Clopper and Pearson's limit among the differing rows, widened as their number is random.
        share = float(betaincinv(ahead, behind + 1, ALPHA / 2)) if ahead else 0.0
        limit = (2 * share - 1) * differing / rows
        count_noise = Z**2 * limit**2 * (1 / differing - 1 / rows)
        return max(sqrt(((ahead - behind) / rows - limit) ** 2 + count_noise), least_reach)

    return _Test(
        difference - reach(wins, losses),
        difference + reach(losses, wins),
        min(2 * float(bdtr(min(wins, losses), differing, 0.5)), 1.0),
        ((Z + t_quantile(np.inf, POWER)) * sqrt(max(differing, FEWEST_TELLING)) + 1) / rows,
        "exact McNemar",
    )


def _row_variance(metric: BoundMetric, first: _Model, second: _Model, units: Units) -> Part:
    """The jackknife's, or if more, what swapping the two models' answers at random would give.

    The jackknife sees no noise in a class of a few rows that one model finds and the other misses.
    """
    dof = min(first.mean.dof, second.mean.dof)
    jackknife = of_deviations(first.mean.deviations - second.mean.deviations, dof)
    if metric.metric.takes != "counts" or metric.metric.share_right:
        return jackknife
    count = max(len(first.fits), len(second.fits))
    swaps = np.zeros(len(first.right))
    for one, other in islice(zip(cycle(first.fits), cycle(second.fits)), count):
        swaps += one.gains_over(other, metric) - other.gains_over(one, metric)
    swapped = of_deviations(centred(units.total(swaps / (2 * count))), dof)
    return max(jackknife, swapped, key=lambda part: part.variance)


def _paired_t(
    first: Mean, second: Mean, rows: Part, seeds: Part, units: Units, method: str
) -> _Test:
    alike = rows.variance == 0
    if alike:
        unseen = first.unseen_variance + second.unseen_variance
        rows = Part(unseen * units.group_size**2, rows.dof)
    else:
        rows = Part(rows.variance + first.bias_variance + second.bias_variance, rows.dof)
    spread = with_seeds(rows, seeds)
    difference = first.value - second.value
    centre = difference - (first.bias - second.bias)
    error, quantile = sqrt(spread.variance), t_quantile(spread.dof)
    p_value = 1.0
    if centre * difference > NEGLIGIBLE:
        p_value = t_p_value(centre / error, spread.dof) if error else 0.0
    detectable = (quantile + t_quantile(spread.dof, POWER)) * error
    return _Test(
        centre - quantile * error,
        centre + quantile * error,
        p_value,
        None if alike else detectable,
        method,
    )
