"""A 95% interval for the mean of a model's seeds."""

from collections.abc import Sequence
from math import isfinite, sqrt

import numpy as np

from ..results.base import Estimate
from .folded import folded_limits
from .sample import Sample
from .spread import Mean, Part, combine, squares, t_quantile

NEGLIGIBLE = 1e-26


def interval(
    samples: Sequence[Sample], bounds: tuple[float, float], group_size: float = 1.0
) -> Estimate:
    if not samples:
        return Estimate()
    mean = Mean.of(samples)
    spread = combine(Part(squares(mean.deviations), mean.freedom), mean.seeds)
    if spread.variance < NEGLIGIBLE:
        # No row says how alike the rows of a group are, so a group counts as one row.
        spread = Part((group_size - 1) * mean.unseen_variance, mean.freedom)
    if bins := [sample.bins for sample in samples if sample.bins]:
        low, high = folded_limits(bins, spread, mean.unseen_variance)
    elif isfinite(bounds[1] - bounds[0]):
        low, high = _bounded_limits(mean, spread, bounds)
    else:
        low, high = _skewed_limits(mean, spread)
    return Estimate(
        value=mean.value,
        low=min(max(low, bounds[0]), mean.value),
        high=max(min(high, bounds[1]), mean.value),
    )


def wilson(share: float, rows: float, quantile: float) -> tuple[float, float]:
    pull = quantile**2 / rows
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)


def _bounded_limits(mean: Mean, spread: Part, bounds: tuple[float, float]) -> tuple[float, float]:
    """Wilson's interval, for as many rows as would give a proportion this variance."""
    least, width = bounds[0], bounds[1] - bounds[0]
    variance = (spread.variance + mean.unseen_variance) / width**2
    share = (mean.value - least) / width
    smoothed = min(max(share + mean.unseen_shift / width, 0), 1)
    if smoothed in (0, 1):
        smoothed = min(max(share, sqrt(variance)), 1 - sqrt(variance))
    if variance < NEGLIGIBLE:
        return mean.value, mean.value
    if not 0 < smoothed < 1:
        return bounds
    rows = smoothed * (1 - smoothed) / variance
    corrected = min(max(share - mean.bias / width, 0), 1)
    low, high = wilson(corrected, rows, t_quantile(spread.freedom))
    return least + width * low, least + width * high


def _skewed_limits(mean: Mean, spread: Part) -> tuple[float, float]:
    """A score interval whose variance grows towards the long tail, as its third moment says."""
    quantile, centre = t_quantile(spread.freedom), mean.value - mean.bias
    variance = spread.variance
    third = float(np.square(mean.deviations) @ mean.deviations)
    if mean.unseen_shift:
        third += mean.unseen_variance**2 / mean.unseen_shift
    if variance + mean.unseen_variance < NEGLIGIBLE:
        return centre, centre
    lean = quantile**2 * third / (variance + mean.unseen_variance) / 2
    reach = sqrt(quantile**2 * variance + lean**2)
    return centre + lean - reach, centre + lean + reach
