"""Scores of probabilities, each with the effect of leaving out any one row."""

from collections.abc import Callable

import numpy as np

from ..contract.predicted import Codes
from .metric_inputs import Floats, Influence, Ranking, Scores, ratio

CALIBRATION_EDGES = np.arange(11) / 10
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def log_loss(scores: Scores) -> Influence:
    given = np.clip(scores.probability_of(scores.true), LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    # A bad answer gives the true label a tenth of an even share.
    return Influence.of_mean(-np.log(given), bad=np.log(10 * scores.probabilities.shape[1]))


def brier(scores: Scores) -> Influence:
    """Summed over the classes; with two, halved to the usual score of one probability."""
    probabilities = scores.probabilities
    squares = np.einsum("ij,ij->i", probabilities, probabilities, dtype=np.float64)
    errors = np.maximum(squares - 2 * scores.probability_of(scores.true) + 1, 0)
    scale = 0.5 if probabilities.shape[1] == 2 else 1.0
    return Influence.of_mean(scale * errors, bad=2 * scale)


def ece(scores: Scores) -> Influence:
    """Noise raises the absolute gap of a bin whose true gap is near 0.

    So each bin whose gap is not clearly away from 0, by the rule of Andrews and Soares (2010),
    adds the most that noise can raise it on average: the mean of a half-normal variable.
    """
    confidence, correct = scores.top
    bins, terms, rows = calibration_bins(confidence), confidence - correct, len(correct)
    gaps = np.bincount(bins, terms)
    # With few errors the rows show less variance than a calibrated model would have.
    variances = (np.bincount(bins, part) for part in (terms**2, confidence * (1 - confidence)))
    errors = np.sqrt(np.maximum(*variances))
    unclear = np.abs(gaps) <= errors * np.sqrt(np.log(rows))
    bias_bound = float(np.sqrt(2 / np.pi) * errors[unclear].sum() / rows)
    mean = Influence.of_mean(np.where(gaps < 0, -1.0, 1.0)[bins] * terms, bad=1)
    return Influence(float(np.abs(gaps).sum() / rows), mean.changes, mean.surprise, bias_bound)


def calibration_bins(confidence: Floats) -> Codes:
    """Each row's bin, closed at the top."""
    # The margin keeps 0.6 in its bin when it was stored in single precision.
    return np.searchsorted(CALIBRATION_EDGES[1:-1] + 5e-8, confidence)


def roc_auc(scores: Scores) -> Influence | None:
    return _one_against_rest(scores, _roc_area)


def pr_auc(scores: Scores) -> Influence | None:
    return _one_against_rest(scores, _average_precision)


def areas(ranking: Ranking) -> tuple[float, float]:
    """One class's ROC-AUC and average precision."""
    return _roc_area(ranking)[0], _average_precision(ranking)[0]


# The score, and for each level the score without one of its positives, or one of its negatives.
Area = tuple[float, Floats, Floats]


def _roc_area(ranking: Ranking) -> Area:
    positives, negatives = ranking.positives, ranking.negatives
    all_positives, all_negatives = positives.sum(), negatives.sum()
    positives_above = positives.cumsum() - positives / 2
    negatives_below = all_negatives - negatives.cumsum() + negatives / 2
    wins = positives @ negatives_below
    return (
        float(wins / (all_positives * all_negatives)),
        ratio(wins - negatives_below, (all_positives - 1) * all_negatives, np.nan),
        ratio(wins - positives_above, all_positives * (all_negatives - 1), np.nan),
    )


def _average_precision(ranking: Ranking) -> Area:
    positives = ranking.positives
    found, answered = positives.cumsum(), (positives + ranking.negatives).cumsum()
    terms = positives * ratio(found, answered)
    above = terms.cumsum() - terms
    # A row that is left out changes the precision on its own level and all below.
    less_positive, less_negative = ratio(found - 1, answered - 1), ratio(found, answered - 1)
    without_positive = above + _sum_from(positives * less_positive) - less_positive
    return (
        float(terms.sum() / found[-1]),
        ratio(without_positive, found[-1] - 1, np.nan),
        (above + _sum_from(positives * less_negative)) / found[-1],
    )


def _sum_from(values: Floats) -> Floats:
    return values[::-1].cumsum()[::-1]


def _one_against_rest(scores: Scores, area: Callable[[Ranking], Area]) -> Influence | None:
    """The mean of `area` over classes."""
    rows, classes = len(scores.true), scores.classes
    support = np.bincount(scores.true, minlength=scores.probabilities.shape[1])
    if not classes or support.max() == rows:
        return None
    values, total_change = np.zeros(len(support)), np.zeros(rows)
    for label in classes:
        ranking = scores.ranking(label)
        values[label], *without = area(ranking)
        changes = [np.where(np.isnan(left), 0, values[label] - left) for left in without]
        total_change += ranking.by_row(*changes)
    value = float(values.sum() / len(classes))
    smaller_side = np.minimum(support, rows - support)[classes]
    surprise = float(np.sqrt(np.mean((0.5 / (smaller_side + 1)) ** 2))) / len(classes)
    dof = max(float(smaller_side.sum()) - 1, 1)
    surprise *= 1 if value < 0.5 else -1
    return Influence(value, total_change / len(classes), surprise, dof=dof)
