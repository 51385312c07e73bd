"""Scores of probabilities, each with the effect of leaving out any one row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .metric_inputs import Floats, Gaps, Influence, Ranking, Scores, ratio

CALIBRATION_EDGES = np.arange(11) / 10
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)
FEW_ROWS, FEW_CLASSES = 3, 10
LUCK, LUCK_ERROR = 1.25, 0.6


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
    gaps = calibration_gaps(scores)
    by_bin = np.bincount(gaps.bins, gaps.terms)
    value, rows = float(np.abs(by_bin).sum()), len(gaps.bins)
    # The slope alone: the kink at a gap of 0 is what `gaps` is for.
    changes = np.where(by_bin < 0, -1.0, 1.0)[gaps.bins] * gaps.terms - value / rows
    return Influence(value, changes, 1 / (rows + 1), gaps=gaps)


def calibration_gaps(scores: Scores) -> Gaps:
    """Each row's bin, closed at the top, and its share of mean confidence less accuracy."""
    confidence, right = scores.top
    # The margin keeps 0.6 in its bin when it was stored in single precision.
    bins = np.searchsorted(CALIBRATION_EDGES[1:-1] + 5e-8, confidence)
    rows = len(right)
    return Gaps(bins, (confidence - right) / rows, confidence * (1 - confidence) / rows**2)


def roc_auc(scores: Scores) -> Influence | None:
    return _one_against_rest(scores, _roc_area)


def pr_auc(scores: Scores) -> Influence | None:
    found = _one_against_rest(scores, _average_precision)
    if found is None:
        return None
    # A class gains when a row of its own leads by luck, and the jackknife does not see that. For
    # a weak model, about as many do so as come second behind one other row (after Good and Turing).
    seconds = float(np.mean([_second(scores.ranking(label)) for label in scores.classes]))
    luck = LUCK * seconds * (1 - found.value)
    return replace(found, bias=found.bias + luck, bias_error=LUCK_ERROR * luck)


def _second(ranking: Ranking) -> float:
    """The share of the class's rows that are ranked second, behind a row of another class."""
    second = ranking.negatives[0] == ranking.positives[1] == 1 and not ranking.negatives[1]
    return float(second / ranking.positives.sum())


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
    surprise = -float(np.sqrt(np.mean((0.5 / (smaller_side + 1)) ** 2))) / len(classes)
    change = total_change / len(classes)
    bias, dof = -float(change.sum()), max(float(smaller_side.sum()) - 1, 1)
    # A few rows that agree show no noise, so they share what leaving out their class does. Among
    # many such classes, those whose rows disagree make up for it.
    if len(classes) > 1 and np.count_nonzero(support[classes] <= FEW_ROWS) <= FEW_CLASSES:
        few = np.flatnonzero(support[scores.true] <= FEW_ROWS)
        own = scores.true[few]
        change[few] += (values[own] - value) / (len(classes) - 1) / support[own]
    return Influence(value, change, surprise, bias=bias, dof=dof)
