"""The built-in metrics: those that `harness.stats` reports itself, and five more."""

from functools import partial

import numpy as np

import harness
from harness.stats import CORE_METRICS, Counts, Floats, ratio, sum_classes

_score = partial(
    harness.Metric, higher_is_better=True, takes="counts", bounds=(0, 1), fingerprint=""
)


def weighted_f1(counts: Counts) -> Floats:
    f1 = ratio(2 * counts.true_positives, counts.true + counts.predicted)
    return ratio(sum_classes(f1 * counts.true), sum_classes(counts.true), np.nan)


def unanswered(counts: Counts) -> Floats:
    rows = sum_classes(counts.true)
    return ratio(np.maximum(rows - sum_classes(counts.predicted), 0), rows, np.nan)


def mcc(counts: Counts) -> Floats:
    """0 for a model that gives one answer; undefined where the true labels are all one.

    No answer counts as one more predicted class, as it does in scikit-learn.
    """
    rows, answered = sum_classes(counts.true), sum_classes(counts.predicted)
    covariance = sum_classes(counts.true_positives) * rows - sum_classes(
        counts.true * counts.predicted
    )
    true_spread = _spread(counts.true)
    predicted_spread = _spread(counts.predicted) + 2 * answered * np.maximum(rows - answered, 0)
    correlation = ratio(covariance, np.sqrt(true_spread * predicted_spread))
    return np.where(true_spread > 0, correlation, np.nan)


def _spread(margin: Floats) -> Floats:
    # In this form it is exactly 0 for one class, whatever the rounding of its count.
    return sum_classes(margin * (sum_classes(margin)[..., None] - margin))


@harness.hookimpl
def harness_metrics() -> list[harness.Metric]:
    f1, recall = (CORE_METRICS[name].function for name in ("f1", "recall"))
    metrics = [
        *CORE_METRICS.values(),
        # It ranks by default: unlike accuracy, it is not won by ignoring a rare class.
        _score("macro_f1", "The mean of the classes' F1.", f1, standard=10),
        _score("balanced_accuracy", "The mean of the classes' recall.", recall, standard=30),
        _score("weighted_f1", "The classes' F1, weighted by their rows.", weighted_f1, standard=40),
        _score(
            "mcc",
            "Matthews' correlation of predicted and true labels; 0 is chance.",
            mcc,
            bounds=(-1, 1),
            standard=80,
        ),
        _score(
            "unanswered",
            "The share of rows that got no answer.",
            unanswered,
            higher_is_better=False,
            mean_of_rows=True,
        ),
    ]
    return sorted(metrics, key=lambda metric: metric.standard or np.inf)
