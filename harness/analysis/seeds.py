"""Aggregates a model's predictions over its seeds."""

from collections.abc import Sequence

import numpy as np

from .. import stats
from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth


def mean_score(metric: BoundMetric, truth: Truth, fits: Sequence[Predicted]) -> float | None:
    values = [value for fit in fits if (value := stats.score(metric, truth, fit)) is not None]
    return float(np.mean(values)) if values else None


def share_correct(truth: Truth, fits: Sequence[Predicted]) -> stats.Floats:
    """For each row, the share of the seeds whose prediction is correct."""
    return np.mean([truth.correct(fit) for fit in fits], axis=0)


def is_constant(fits: Sequence[Predicted]) -> bool:
    """Whether the predictions are the same for every text."""
    outputs = [fit.codes if fit.probabilities is None else fit.probabilities for fit in fits]
    return all((values == values[0]).all() for values in outputs)
