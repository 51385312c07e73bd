"""Scores of predicted labels, each for any number of confusion tables at once."""

import numpy as np

from .metric_inputs import Counts, Floats, ratio, sum_classes


def accuracy(counts: Counts) -> Floats:
    return ratio(sum_classes(counts.true_positives), sum_classes(counts.true), np.nan)


def precision(counts: Counts) -> Floats:
    return counts.macro(ratio(counts.true_positives, counts.predicted))


def recall(counts: Counts) -> Floats:
    return counts.macro(ratio(counts.true_positives, counts.true))


def f1(counts: Counts) -> Floats:
    return counts.macro(_f1_by_class(counts))


def weighted_f1(counts: Counts) -> Floats:
    return ratio(sum_classes(_f1_by_class(counts) * counts.true), sum_classes(counts.true), np.nan)


def _f1_by_class(counts: Counts) -> Floats:
    return ratio(2 * counts.true_positives, counts.true + counts.predicted)


def mcc(counts: Counts) -> Floats:
    """0 for a model that gives one answer; undefined where the true labels are all one."""
    rows, correct = sum_classes(counts.true), sum_classes(counts.true_positives)
    covariance = correct * rows - sum_classes(counts.true * counts.predicted)
    true_spread = _spread(counts.true)
    predicted_spread = _spread(counts.predicted)
    correlation = ratio(covariance, np.sqrt(true_spread * predicted_spread))
    return np.where(true_spread > 0, correlation, np.nan)


def _spread(margin: Floats) -> Floats:
    # In this form it is exactly 0 for one class, whatever the rounding of its count.
    return sum_classes(margin * (sum_classes(margin)[..., None] - margin))
