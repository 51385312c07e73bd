"""Intervals for a sum of absolute gaps, such as calibration error, which noise alone raises."""

from collections.abc import Sequence

import numpy as np

from .forms import Floats, Gaps
from .sample import Bins
from .spread import ALPHA, Part, Z, t_quantile
from .units import Units

CANDIDATES = 200


def bins_of(gaps: Gaps, units: Units) -> Bins:
    sums, rows = np.bincount(gaps.bins, gaps.terms), len(gaps.bins)
    if units.of_row is None:
        variances = np.bincount(gaps.bins, gaps.terms**2) - sums**2 / rows
    else:
        cells = units.of_row * len(sums) + gaps.bins
        by_unit = np.bincount(cells, gaps.terms, units.count * len(sums)).reshape(-1, len(sums))
        expected = np.outer(np.bincount(units.of_row) / rows, sums)
        variances = np.square(by_unit - expected).sum(axis=0)
    used = np.bincount(gaps.bins) > 0
    return Bins(sums[used], np.maximum(variances[used], 1e-30))


def _folded_mean(gaps: Floats, errors: Floats) -> Floats:
    """The mean absolute value of normal variables."""
    from scipy.special import erf

    scaled = gaps / errors / np.sqrt(2)
    return errors * np.sqrt(2 / np.pi) * np.exp(-(scaled**2)) + gaps * erf(scaled)


def _beyond_noise(gaps: Floats, variances: Floats) -> Floats:
    return np.sqrt(np.maximum(gaps**2 - variances, 0))


def folding_bias(bins: Bins) -> float:
    gaps = _beyond_noise(bins.gaps, bins.variances)
    return float((_folded_mean(gaps, np.sqrt(bins.variances)) - gaps).sum())


def folded_limits(
    seeds: Sequence[Bins], spread: Part, unseen_variance: float, alpha: float = ALPHA
) -> tuple[float, float]:
    """The true sums under which the observed one would be no surprise."""
    from scipy.special import ndtr, ndtri

    gaps = np.abs(np.concatenate([bins.gaps for bins in seeds]))
    variances = np.concatenate([bins.variances for bins in seeds])
    errors, count = np.sqrt(variances), len(seeds)
    observed = gaps.sum() / count
    widening = t_quantile(spread.freedom) / Z
    error = widening * np.sqrt(spread.variance + unseen_variance)
    sums = np.linspace(
        max(observed - errors.sum() / count - 5 * error, 0), observed + 5 * error, CANDIDATES
    )
    # A candidate sum is shared among the bins as the observed gaps are, less their noise.
    shape = _beyond_noise(gaps, variances) + 0.25 * errors
    true_gaps = np.outer(sums, count * shape / shape.sum())
    means = _folded_mean(true_gaps, errors)
    kept = (true_gaps**2 + variances - means**2).sum(axis=1) / variances.sum()
    centres = means.sum(axis=1) / count
    scales = widening * np.sqrt(np.clip(kept, 1 - 2 / np.pi, 1) * spread.variance + unseen_variance)
    scales = np.maximum(scales, 1e-15)
    # A sum is never rejected for being what was observed; the other tail gets what that saves.
    lower_tail = np.minimum(ndtr((sums - centres) / scales), alpha / 2)
    most = centres + scales * ndtri(1 - alpha + lower_tail)
    least = np.minimum(centres - scales * ndtri(1 - alpha / 2), sums)
    return (
        float(np.interp(observed, np.maximum.accumulate(most), sums)),
        float(np.interp(observed, np.maximum.accumulate(least), sums)),
    )
