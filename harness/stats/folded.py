"""Intervals for a sum of absolute gaps, such as calibration error, which noise alone raises."""

from collections.abc import Sequence

import numpy as np

from .metric_inputs import Floats, Gaps
from .sample import Bins
from .spread import ALPHA, NEGLIGIBLE, Part, Z, t_quantile
from .units import Units

CANDIDATES = 100
SKEW_ALLOWANCE = 0.85
"""A folded sum has a longer upper tail than the normal law that stands for it."""
EVENNESS = (0.4, 2.0)
"""A candidate sum is shared among the bins by their observed gaps plus this many standard errors,
for the lower and the upper limit. Noise raises an evenly shared sum least."""
BIAS_SHARE, BIAS_ERROR = 0.9, 0.35
"""Of the rise that the observed gaps imply: it is too much for real gaps, too little for none."""


def bins_of(gaps: Gaps, units: Units) -> Bins:
    sums, rows = np.bincount(gaps.bins, gaps.terms).astype(np.float64), len(gaps.bins)
    variances = np.bincount(gaps.bins, gaps.terms**2) - sums**2 / rows
    noise = np.bincount(gaps.bins, gaps.noise)
    if units.of_row is not None:
        cells = units.of_row * len(sums) + gaps.bins
        by_unit = np.bincount(cells, gaps.terms, units.count * len(sums)).reshape(-1, len(sums))
        expected = np.outer(np.bincount(units.of_row) / rows, sums)
        of_units = np.square(by_unit - expected).sum(axis=0)
        noise *= max(of_units.sum() / max(variances.sum(), NEGLIGIBLE), 1)
        variances = of_units
    used = np.bincount(gaps.bins) > 0
    return Bins(sums[used], *(np.maximum(v[used], NEGLIGIBLE) for v in (variances, noise)))


def _folded_mean(gaps: Floats, errors: Floats) -> Floats:
    """The mean absolute value of normal variables."""
    from scipy.special import erf

    scaled = gaps / errors / np.sqrt(2)
    return errors * np.sqrt(2 / np.pi) * np.exp(-(scaled**2)) + gaps * erf(scaled)


def _beyond_noise(gaps: Floats, variances: Floats) -> Floats:
    return np.sqrt(np.maximum(gaps**2 - variances, 0))


def folding_bias(bins: Bins) -> tuple[float, float]:
    """How far noise is expected to have raised the sum, and the standard error of that."""
    gaps = _beyond_noise(bins.gaps, bins.variances)
    raised = float((_folded_mean(gaps, np.sqrt(bins.variances)) - gaps).sum())
    return BIAS_SHARE * raised, BIAS_ERROR * raised


def _outcomes(
    bins: Bins, seeds: int, sums: Floats, evenness: float, variance: float
) -> tuple[Floats, Floats]:
    """The mean and variance of what would be observed, were each of `sums` the true one."""
    gaps = np.abs(bins.gaps)
    shape = _beyond_noise(gaps, bins.variances) + evenness * np.sqrt(bins.variances)
    true_gaps = np.outer(sums, seeds * shape / shape.sum())
    # Towards a sum of 0 the variances are known, and need not be taken from a few mistakes.
    trust = np.minimum(sums * seeds / max(gaps.sum(), NEGLIGIBLE), 1)[:, None]
    variances = trust * bins.variances + (1 - trust) * bins.noise
    means = _folded_mean(true_gaps, np.sqrt(variances))
    folded = np.maximum(true_gaps**2 + variances - means**2, (1 - 2 / np.pi) * variances)
    # `variance` knows of groups and seeds, which the bins one by one do not.
    scale = variance / bins.variances.sum() if variance > NEGLIGIBLE else 1 / seeds
    return means.sum(axis=1) / seeds, np.minimum(folded, variances).sum(axis=1) * scale


def folded_limits(
    seeds: Sequence[Bins], spread: Part, unseen_variance: float, alpha: float = ALPHA
) -> tuple[float, float]:
    """The true sums under which the observed one would be no surprise."""
    from scipy.special import ndtr, ndtri

    bins = Bins(*np.concatenate([[b.gaps, b.variances, b.noise] for b in seeds], axis=1))
    observed = np.abs(bins.gaps).sum() / len(seeds)
    widening = t_quantile(spread.dof) / Z
    largest = np.maximum(bins.variances, bins.noise)
    reach = 5 * widening * np.sqrt(max(spread.variance, largest.sum()) + unseen_variance)
    most_bias = np.sqrt(largest).sum() / len(seeds)
    sums = np.linspace(max(observed - most_bias - reach, 0), observed + reach, CANDIDATES)

    def outcomes(evenness: float) -> tuple[Floats, Floats]:
        means, variances = _outcomes(bins, len(seeds), sums, evenness, spread.variance)
        return means, widening * np.sqrt(variances + unseen_variance + NEGLIGIBLE)

    means, errors = outcomes(EVENNESS[1])
    least = np.minimum(means - errors * ndtri(1 - alpha / 2), sums)
    # A sum is never rejected for being what was observed; the other tail gets what that saves.
    lower_tail = np.minimum(ndtr((sums - means) / errors), alpha / 2)
    means, errors = outcomes(EVENNESS[0])
    most = means + errors * ndtri(1 - SKEW_ALLOWANCE * (alpha - lower_tail))
    return (
        float(np.interp(observed, np.maximum.accumulate(most), sums)),
        float(np.interp(observed, np.maximum.accumulate(least), sums)),
    )
