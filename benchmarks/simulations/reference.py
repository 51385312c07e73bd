"""What the harness is measured against: a textbook test, and metrics as a user might write them."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import t

from harness import Metric
from harness.contract.metric import BoundMetric, bind
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from harness_plugins.metrics import harness_metrics

SWAPS = 499


def textbook_p_value(truth: Truth, first: Predicted, second: Predicted) -> float:
    """For macro-F1: the larger p-value of a delete-one jackknife and a permutation test."""
    classes = np.eye(len(truth.labels))
    units = np.arange(len(truth.codes)) if truth.groups is None else truth.groups

    def by_unit(fit: Predicted) -> np.ndarray:
        true, predicted = classes[truth.codes], classes[fit.codes]
        counts = np.zeros((units.max() + 1, 3 * len(classes)))
        np.add.at(counts, units, np.hstack([true * predicted, true, predicted]))
        return counts

    def macro_f1(counts: np.ndarray) -> np.ndarray:
        hits, true, predicted = np.split(counts, 3, axis=-1)
        return (2 * hits / np.maximum(true + predicted, 1)).sum(-1) / (true > 0).sum(-1)

    ours, theirs = by_unit(first), by_unit(second)
    our_total, their_total = ours.sum(axis=0), theirs.sum(axis=0)
    gap = abs(macro_f1(our_total) - macro_f1(their_total))
    left_out = macro_f1(our_total - ours) - macro_f1(their_total - theirs)
    error = np.sqrt((len(left_out) - 1) * left_out.var()) + 1e-12
    moves = (theirs - ours)[(theirs != ours).any(axis=1)]
    moved = np.random.default_rng(len(moves)).integers(2, size=(SWAPS, len(moves))) @ moves
    swapped = np.abs(macro_f1(our_total + moved) - macro_f1(their_total - moved))
    by_swaps = (1 + np.sum(swapped >= gap - 1e-12)) / (1 + SWAPS)
    return max(by_swaps, 2 * t.sf(gap / error, len(left_out) - 1))


def error_cost(true: np.ndarray, predicted: np.ndarray) -> float:
    """Missing a row of the first class in the alphabet costs three times any other error."""
    return np.mean((true != predicted) * (1 + 2 * (true < "i")))


def recall_at_precision(true: np.ndarray, probability: np.ndarray) -> float:
    """The most recall at a precision of 80% or more. It jumps as single rows come and go."""
    order = np.argsort(-probability)
    ends = np.flatnonzero(np.diff(probability[order], append=-1))
    found = true[order].cumsum()[ends]
    return found[found >= 0.8 * (ends + 1)].max(initial=0) / true.sum()


PLAIN_METRICS = [
    Metric("cost", "", error_cost, higher_is_better=False),
    Metric(
        "recall_at_precision",
        "",
        recall_at_precision,
        higher_is_better=True,
        takes="probabilities",
        per_class=True,
        bounds=(0, 1),
    ),
]


def metrics_for(truth: Truth, names: Sequence[str]) -> list[BoundMetric]:
    """`NAME:rare` is about the smallest class."""
    rare = truth.labels[np.bincount(truth.codes).argmin()]
    available = {metric.name: metric for metric in [*harness_metrics(), *PLAIN_METRICS]}
    return bind(
        [name.replace(":rare", f":{rare}") for name in names], available, truth.labels, None
    )
