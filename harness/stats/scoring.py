"""Scores, alone and with their intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Codes, Predicted
from ..contract.truth import Truth
from ..results.base import Estimate
from .built_in import built_in
from .fit import Fit, samples_of
from .intervals import interval, wilson
from .spread import Z
from .units import Units


def score(metric: BoundMetric, truth: Truth, predicted: Predicted) -> float | None:
    """None where the metric is undefined, or needs probabilities that the model lacks."""
    return Fit(truth, predicted, Units(None, len(truth.codes))).value(metric)


def estimates(
    metrics: Sequence[BoundMetric], truth: Truth, fits: Sequence[Predicted]
) -> dict[str, Estimate]:
    """Each metric's mean over `fits`, one a seed, with its 95% interval."""
    units = Units.of(truth)
    prepared = [Fit(truth, fit, units) for fit in fits]
    return {metric.name: estimate(metric, prepared) for metric in metrics}


def estimate(metric: BoundMetric, fits: Sequence[Fit]) -> Estimate:
    group_size = fits[0].units.group_size if fits else 1.0
    return interval(samples_of(metric, fits), metric.metric.bounds, group_size)


def proportion(hits: NDArray[np.bool_], groups: Codes | None = None) -> Estimate:
    """The share of `hits` that are true, with its 95% interval."""
    if groups is None and len(hits):
        share = float(np.mean(hits))
        low, high = wilson(share, len(hits), Z)
        return Estimate(value=share, low=min(max(low, 0), share), high=max(min(high, 1), share))
    truth = Truth(("miss", "hit"), np.ones(len(hits), np.int64), groups)
    return estimates([built_in("accuracy")], truth, [Predicted(hits.astype(np.int64))])["accuracy"]
