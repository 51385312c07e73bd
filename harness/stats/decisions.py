"""A temperature, a threshold and a confidence to abstain below, each chosen on dev alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results.statistics import (
    Abstention,
    CoveragePoint,
    Decisions,
    Shift,
    Temperature,
    Threshold,
)
from .built_in import built_in
from .decision_search import Coverage, best_temperature, best_threshold, tempered, thresholded
from .scoring import score

Splits = Mapping[str, tuple[Truth, Predicted]]


def decide(
    metric: BoundMetric,
    truths: Mapping[str, Truth],
    fits: Mapping[str, Predicted],
    target_accuracy: float,
) -> Decisions | None:
    """None without probabilities on dev. The train split is left out: the model has seen it.

    Args:
        metric: What the threshold should maximise.
        truths: Each split's true labels.
        fits: One fit's predictions on each split.
        target_accuracy: The accuracy that abstaining should reach.
    """
    splits = {
        name: (truth, fits[name])
        for name, truth in truths.items()
        if name != "train" and name in fits
        if fits[name].probabilities is not None and len(truth.codes)
    }
    if "dev" not in splits:
        return None
    return Decisions(
        temperature=_temperature(splits),
        threshold=_threshold(metric, splits),
        abstention=_abstention(target_accuracy, splits),
    )


def _shifts(
    metrics: Sequence[BoundMetric], truth: Truth, before: Predicted, after: Predicted
) -> dict[str, Shift]:
    return {
        metric.name: Shift(before=score(metric, truth, before), after=score(metric, truth, after))
        for metric in metrics
    }


def _temperature(splits: Splits) -> Temperature | None:
    value = best_temperature(*splits["dev"])
    if value is None:
        return None
    losses = [built_in(name) for name in ("ece", "log_loss", "brier")]
    return Temperature(
        value=value,
        splits={
            name: _shifts(losses, truth, fit, tempered(fit, value))
            for name, (truth, fit) in splits.items()
        },
    )


def _threshold(metric: BoundMetric, splits: Splits) -> Threshold | None:
    dev = splits["dev"][0]
    if len(dev.labels) != 2:
        return None
    positive = 1 if dev.positive is None else dev.positive
    label = positive if metric.focus is None else metric.focus
    suffix = "" if label == positive else f":{dev.labels[label]}"
    f1, precision, recall = (built_in(n, label, suffix) for n in ("f1", "precision", "recall"))
    # No threshold moves a score of probabilities, and an extreme one wins precision or recall.
    goal = f1 if metric.needs_probabilities or metric.focus is not None else metric
    value = best_threshold(goal, *splits["dev"], label)
    if value is None:
        return None
    shown = [goal, built_in("accuracy"), f1, precision, recall]
    return Threshold(
        label=dev.labels[label],
        value=value,
        metric=goal.name,
        splits={
            name: _shifts(shown, truth, fit, thresholded(fit, label, value))
            for name, (truth, fit) in splits.items()
        },
    )


def _abstention(target: float, splits: Splits) -> Abstention:
    coverages = {name: Coverage.of(truth, fit) for name, (truth, fit) in splits.items()}
    confidence = coverages["dev"].lowest_reaching(target)
    return Abstention(
        target=target,
        confidence=confidence,
        chosen={}
        if confidence is None
        else {name: coverage.at(confidence) for name, coverage in coverages.items()},
        curves={name: _curve(coverage) for name, coverage in coverages.items()},
    )


def _curve(coverage: Coverage) -> list[CoveragePoint]:
    """At round confidences, and at round coverages for a model that is always nearly sure."""
    quantiles = coverage.confidences[np.arange(20) * len(coverage.confidences) // 20]
    return [coverage.at(float(level)) for level in np.union1d(np.arange(21) / 20, quantiles)]
