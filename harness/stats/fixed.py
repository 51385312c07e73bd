"""The metrics that the per-class tables and the decisions report, whatever a suite names."""

from dataclasses import replace

from ..contract.metric import BoundMetric, Form, Metric
from . import label_metrics, probability_metrics


def _fixed(name: str, takes: Form) -> BoundMetric:
    function = getattr(label_metrics if takes == "counts" else probability_metrics, name)
    metric = Metric(name, "", function, higher_is_better=True, takes=takes, bounds=(0, 1))
    return BoundMetric(name, "", metric)


ACCURACY = _fixed("accuracy", "counts")
PRECISION, RECALL, F1 = (_fixed(name, "counts") for name in ("precision", "recall", "f1"))
LOSSES = [_fixed(name, "scores") for name in ("ece", "log_loss", "brier")]


def of_class(metric: BoundMetric, label: int, suffix: str = "") -> BoundMetric:
    return replace(metric, name=metric.name + suffix, focus=label)
