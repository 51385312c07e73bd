"""The metrics that the per-class tables and the decisions report, whatever a suite names."""

from functools import partial
from math import inf

from ..contract.metric import BoundMetric, Metric
from .metric_inputs import Counts, Floats, ratio, sum_classes
from .probability_metrics import brier, ece, log_loss, pr_auc, roc_auc


def accuracy(counts: Counts) -> Floats:
    return ratio(sum_classes(counts.true_positives), sum_classes(counts.true), float("nan"))


def precision(counts: Counts) -> Floats:
    return counts.macro(ratio(counts.true_positives, counts.predicted))


def recall(counts: Counts) -> Floats:
    return counts.macro(ratio(counts.true_positives, counts.true))


def f1(counts: Counts) -> Floats:
    return counts.macro(ratio(2 * counts.true_positives, counts.true + counts.predicted))


_score = partial(Metric, higher_is_better=True, takes="counts", bounds=(0, 1), fingerprint="")
_share = partial(_score, share_right=True, mean_of_rows=True)
_of_class = partial(_score, per_class=True, standard_if_binary=True)
_area = partial(_score, takes="scores", per_class=True, rank_based=True)
_loss = partial(_score, takes="scores", higher_is_better=False, mean_of_rows=True)

_DECLARED = (
    _share("accuracy", "The share of rows predicted correctly.", accuracy, standard=20),
    _of_class("f1", "The harmonic mean of precision and recall.", f1, standard=50),
    _of_class("precision", "The share of a class's predictions that hold.", precision, standard=60),
    _of_class("recall", "The share of a class's rows that are found.", recall, standard=70),
    _area("roc_auc", "The area under a class's ROC curve; 0.5 is chance.", roc_auc, standard=90),
    _area("pr_auc", "The average precision of a class against the rest.", pr_auc, standard=100),
    _loss("log_loss", "The mean cross-entropy.", log_loss, bounds=(0, inf), standard=110),
    _loss("brier", "The probabilities' mean squared error.", brier, bounds=(0, 2), standard=120),
    _loss("ece", "The top label's expected calibration error, over 10 bins.", ece, standard=130),
)
CORE_METRICS = {metric.name: metric for metric in _DECLARED}


def built_in(name: str, focus: int | None = None, suffix: str = "") -> BoundMetric:
    """The metric `name`, for the class at position `focus` if one is given."""
    return BoundMetric(name + suffix, CORE_METRICS[name].summary, CORE_METRICS[name], focus)
