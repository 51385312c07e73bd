"""One model on one split: its classes, confusions, curves and calibration."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results.statistics import Breakdown, Calibration, CalibrationBin, ClassScores, Confusion
from .built_in import built_in
from .curves import points_for, pr_curve, roc_curve
from .fit import Fit, sample_of
from .metric_inputs import Influence
from .probability_metrics import CALIBRATION_EDGES, areas, calibration_bins
from .sample import ALPHA, t_quantile
from .scoring import estimate
from .tally import confusion_cells
from .units import Units


def breakdown(truth: Truth, fits: Sequence[Predicted]) -> Breakdown:
    """Per-class scores over all of `fits`; the confusion, curves and calibration of the first.

    Args:
        truth: The split's true labels and groups.
        fits: One model's predictions, a fit for each seed.
    """
    units, labels = Units.of(truth), truth.labels
    prepared = [Fit(truth, fit, units) for fit in fits]
    first = prepared[0]
    support = first.tally.total.true
    scored = len(truth.codes) > 0 and all(fit.probabilities is not None for fit in fits)
    ranked = [c for c in range(len(labels)) if scored and 0 < support[c] < len(truth.codes)]
    points = points_for(len(labels))
    return Breakdown(
        classes=[_class_scores(prepared, c, c in ranked) for c in range(len(labels))],
        confusion=_confusion(truth, fits[0]),
        roc=[roc_curve(labels[c], first.scores.ranking(c), points) for c in ranked],
        pr=[pr_curve(labels[c], first.scores.ranking(c), points) for c in ranked],
        calibration=_calibration(first) if scored else None,
    )


def _class_scores(fits: Sequence[Fit], label: int, ranked: bool) -> ClassScores:
    roc_auc = pr_auc = None
    if ranked:
        roc_auc, pr_auc = np.mean([areas(fit.scores.ranking(label)) for fit in fits], axis=0)
    return ClassScores(
        label=fits[0].truth.labels[label],
        support=int(fits[0].tally.total.true[label]),
        precision=estimate(built_in("precision", label), fits),
        recall=estimate(built_in("recall", label), fits),
        f1=estimate(built_in("f1", label), fits),
        roc_auc=roc_auc,
        pr_auc=pr_auc,
    )


def _confusion(truth: Truth, fit: Predicted) -> list[Confusion]:
    true, predicted, cell = confusion_cells(truth.codes, fit.codes, len(truth.labels))
    counts, labels = np.bincount(cell), [*truth.labels, ""]  # The last is that of NO_ANSWER.
    return [
        Confusion(truth=labels[true[c]], predicted=labels[predicted[c]], count=int(counts[c]))
        for c in np.argsort(-counts, kind="stable")
    ]


def _calibration(fit: Fit) -> Calibration:
    confidence, correct = fit.scores.top
    bins, count = calibration_bins(confidence), len(CALIBRATION_EDGES) - 1
    rows, confidences, hits = (np.bincount(bins, w, count) for w in (None, confidence, correct))
    return Calibration(
        bins=[
            CalibrationBin(
                low=CALIBRATION_EDGES[b],
                high=CALIBRATION_EDGES[b + 1],
                count=int(rows[b]),
                confidence=confidences[b] / rows[b] if rows[b] else None,
                accuracy=hits[b] / rows[b] if rows[b] else None,
            )
            for b in range(count)
        ],
        confidence=float(confidence.mean()),
        accuracy=float(correct.mean()),
        verdict=_verdict(fit),
    )


def _verdict(
    fit: Fit,
) -> Literal["over-confident", "under-confident", "miscalibrated", "well calibrated"]:
    """Two tests share the 5%: of the mean gap, and of gaps in both directions that cancel."""
    confidence, correct = fit.scores.top
    gap = sample_of(Influence.of_mean(confidence - correct, bad=1), fit.units)
    least_ece = estimate(built_in("ece"), [fit]).low
    assert gap and least_ece is not None
    # With few errors the rows show less variance than a calibrated model would have.
    if_calibrated = float(confidence @ (1 - confidence)) / len(confidence) ** 2
    critical = t_quantile(gap.dof, 1 - ALPHA / 4) * np.sqrt(max(gap.variance, if_calibrated))
    if abs(gap.value) > max(critical, least_ece / 2):
        return "over-confident" if gap.value > 0 else "under-confident"
    return "miscalibrated" if least_ece > 0 else "well calibrated"
