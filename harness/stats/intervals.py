"""A 95% interval for the mean of a model's seeds."""

from collections.abc import Sequence
from math import isfinite, sqrt

import numpy as np

from ..results.base import Estimate
from .folded import folded_limits
from .sample import Sample
from .spread import NEGLIGIBLE, Mean, Part, Z, combine, of_deviations, squares, t_quantile

ONE_MODEL_POWER = 0.5
"""Weights the seeds' few degrees of freedom more than a pair does, which has twice as many."""


def interval(
    samples: Sequence[Sample], bounds: tuple[float, float], group_size: float = 1.0
) -> Estimate:
    if not samples:
        return Estimate()
    mean = Mean.of(samples)
    # A rare kind of answer may come a group at a time.
    rows = squares(mean.deviations) + (group_size - 1) * mean.unseen_variance
    spread = combine(Part(rows, mean.dof), mean.seeds, power=ONE_MODEL_POWER)
    # The effect of as many bad answers as a split could lack by chance.
    unmet = Z**2 * group_size * mean.surprise
    if bins := [sample.bins for sample in samples if sample.bins]:
        low, high = folded_limits(bins, spread, mean.unseen_variance)
        high = max(high, unmet)
    elif isfinite(bounds[1] - bounds[0]):
        low, high = _bounded_limits(mean, spread, bounds)
    elif squares(mean.deviations) + mean.seeds.variance < NEGLIGIBLE:
        low, high = sorted((mean.value, mean.value + unmet))
    else:
        low, high = _skewed_limits(mean, spread, bounds[0])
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
    variance = (spread.variance + mean.unseen_variance + mean.bias_variance) / width**2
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
    low, high = wilson(corrected, rows, t_quantile(spread.dof))
    return least + width * low, least + width * high


def _skewed_limits(mean: Mean, spread: Part, least: float) -> tuple[float, float]:
    """A score interval whose variance grows towards the long tail."""
    dof = of_deviations(mean.deviations, spread.dof).dof
    quantile, centre = t_quantile(dof), mean.value - mean.bias
    variance = spread.variance + mean.unseen_variance
    if isfinite(least) and mean.unseen_shift >= 0:
        # A loss: its variance grows faster than it does, but not as fast as its square.
        growth = 1.5 * variance / max(centre - least + mean.unseen_shift, NEGLIGIBLE)
    else:
        third = float(np.square(mean.deviations) @ mean.deviations)
        unseen = mean.unseen_variance * mean.surprise
        growth = (third + unseen) / (squares(mean.deviations) + mean.unseen_variance or 1)
    lean = quantile**2 * growth / 2
    reach = sqrt(quantile**2 * (spread.variance + mean.bias_variance) + lean**2)
    return centre + lean - reach, centre + lean + reach
