"""One model on one split, class by class."""

from collections.abc import Sequence

import numpy as np

from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results.statistics import Breakdown, ClassScores, Confusion
from .built_in import built_in
from .calibration import calibration
from .curves import points_for, pr_curve, roc_curve
from .fit import Fit
from .probability_metrics import areas
from .scoring import estimate
from .tally import confusion_cells
from .units import Units


def breakdown(truth: Truth, fits: Sequence[Predicted]) -> Breakdown:
    """Per-class scores over all of `fits`; the confusion, curves and calibration of the first."""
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
        calibration=calibration(first) if scored else None,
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
    counts, labels = np.bincount(cell), truth.labels
    return [
        Confusion(truth=labels[true[c]], predicted=labels[predicted[c]], count=int(counts[c]))
        for c in np.argsort(-counts, kind="stable")
    ]
