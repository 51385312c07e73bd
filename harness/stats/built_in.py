"""The built-in metrics. The per-class tables and the decisions use them whatever a suite names."""

from functools import partial
from math import inf

from ..contract.metric import BoundMetric, Metric
from . import label_metrics, probability_metrics

_built_in = partial(Metric, fingerprint="", bounds=(0.0, 1.0))
_of_labels = partial(_built_in, takes="counts", higher_is_better=True)
_of_class = partial(_of_labels, per_class=True, standard_if_binary=True)
_area = partial(_built_in, takes="scores", higher_is_better=True, per_class=True)
_loss = partial(_built_in, takes="scores", higher_is_better=False)

BUILT_IN_METRICS = (
    # It ranks by default: unlike accuracy, it is not won by ignoring a rare class.
    _of_labels("macro_f1", "The mean of the classes' F1.", label_metrics.f1, standard=10),
    _of_labels(
        "accuracy",
        "The share of rows answered rightly.",
        label_metrics.accuracy,
        share_right=True,
        standard=20,
    ),
    _of_labels(
        "balanced_accuracy",
        "The mean of the classes' recall.",
        label_metrics.recall,
        standard=30,
    ),
    _of_labels(
        "weighted_f1",
        "The classes' F1, weighted by their rows.",
        label_metrics.weighted_f1,
        standard=40,
    ),
    _of_class("f1", "The harmonic mean of precision and recall.", label_metrics.f1, standard=50),
    _of_class(
        "precision",
        "The share of answers of a class that are right.",
        label_metrics.precision,
        standard=60,
    ),
    _of_class(
        "recall",
        "The share of a class's rows that are found.",
        label_metrics.recall,
        standard=70,
    ),
    _of_labels(
        "mcc",
        "Matthews' correlation of answers and true labels; 0 is chance.",
        label_metrics.mcc,
        bounds=(-1.0, 1.0),
        standard=80,
    ),
    _area(
        "roc_auc",
        "The area under the ROC curve of a class against the rest; 0.5 is chance.",
        probability_metrics.roc_auc,
        standard=90,
    ),
    _area(
        "pr_auc",
        "The average precision of a class against the rest.",
        probability_metrics.pr_auc,
        standard=100,
    ),
    _loss(
        "log_loss",
        "The mean negative log of the true label's probability.",
        probability_metrics.log_loss,
        bounds=(0.0, inf),
        standard=110,
    ),
    _loss(
        "brier",
        "The mean squared error of the probabilities.",
        probability_metrics.brier,
        bounds=(0.0, 2.0),
        standard=120,
    ),
    _loss(
        "ece",
        "The gap between confidence in the top label and accuracy, over 10 equal bins.",
        probability_metrics.ece,
        standard=130,
    ),
)


def built_in(name: str, focus: int | None = None, suffix: str = "") -> BoundMetric:
    """The built-in metric `name`, for the class at position `focus` if one is given."""
    metric = next(metric for metric in BUILT_IN_METRICS if metric.name == name)
    return BoundMetric(name + suffix, metric.summary, metric, focus)
