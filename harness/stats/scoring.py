"""Scores, alone and with their intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Codes, Predicted
from ..contract.truth import Truth
from ..results.base import Estimate
from .built_in import built_in
from .fit import Fit, mean_sample
from .intervals import score_interval, wilson
from .sample import Z
from .units import Units

RESAMPLES = 199
"""Fewer than for a test, since a run takes hundreds of intervals."""


def score(metric: BoundMetric, truth: Truth, predicted: Predicted) -> float | None:
    """One fit's score. None where it is undefined, or needs probabilities that the fit lacks.

    Args:
        metric: What to compute.
        truth: The split's true labels.
        predicted: The fit's predictions on it.
    """
    return Fit(truth, predicted, Units(truth, None, len(truth.codes))).value(metric)


def estimates(
    metrics: Sequence[BoundMetric], truth: Truth, fits: Sequence[Predicted]
) -> dict[str, Estimate]:
    """Each metric's mean over the seeds, with its 95% interval.

    Args:
        metrics: What to compute. The result is keyed by their names.
        truth: The split's true labels and groups.
        fits: One model's predictions, a fit for each seed.
    """
    units = Units.of(truth)
    prepared = [Fit(truth, fit, units) for fit in fits]
    return {metric.name: estimate(metric, prepared) for metric in metrics}


def estimate(metric: BoundMetric, fits: Sequence[Fit]) -> Estimate:
    sample = mean_sample(metric, fits, RESAMPLES)
    return score_interval(sample, metric, fits[0].units) if sample else Estimate()


def proportion(hits: NDArray[np.bool_], groups: Codes | None = None) -> Estimate:
    """The share of `hits` that are true, with Wilson's 95% interval.

    Args:
        hits: A boolean for each row.
        groups: Each row's group, where the rows are not independent.
    """
    if groups is None and len(hits):
        share = float(np.mean(hits))
        low, high = wilson(share, len(hits), Z)
        low, high = min(max(low, 0), share), max(min(high, 1), share)
        return Estimate(value=share, low=low, high=high, method="Wilson")
    truth = Truth(("miss", "hit"), np.ones(len(hits), np.int64), groups)
    return estimates([built_in("accuracy")], truth, [Predicted(hits.astype(np.int64))])["accuracy"]
