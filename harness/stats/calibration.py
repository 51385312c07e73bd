"""Whether a model's confidence matches its accuracy."""

from math import sqrt
from typing import Literal

import numpy as np

from ..results.statistics import Calibration, CalibrationBin
from .fit import Fit, sample_of
from .folded import folded_limits
from .metric_inputs import Influence
from .probability_metrics import CALIBRATION_EDGES, calibration_gaps, ece
from .spread import ALPHA, Part, squares, t_quantile


def calibration(fit: Fit) -> Calibration:
    confidence, right = fit.scores.top
    bins, count = calibration_gaps(fit.scores).bins, len(CALIBRATION_EDGES) - 1
    rows, confidences, hits = (np.bincount(bins, w, count) for w in (None, confidence, right))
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
        accuracy=float(right.mean()),
        verdict=_verdict(fit),
    )


def _verdict(
    fit: Fit,
) -> Literal["over-confident", "under-confident", "miscalibrated", "well calibrated"]:
    """Two tests share the 5%: of the mean gap, and of gaps in both directions that cancel."""
    confidence, right = fit.scores.top
    gap = sample_of(Influence.of_mean(confidence - right, bad=1), fit.units)
    error = sample_of(ece(fit.scores), fit.units)
    assert gap and error and error.bins
    spread = Part(squares(error.deviations), error.dof)
    least_error, _ = folded_limits([error.bins], spread, error.unseen_variance, ALPHA / 2)
    # With few mistakes the rows show less noise than a calibrated model would have.
    if_calibrated = float(error.bins.noise.sum())
    noise = sqrt(max(squares(gap.deviations), if_calibrated, gap.unseen_variance))
    if abs(gap.value) > max(t_quantile(gap.dof, 1 - ALPHA / 4) * noise, least_error / 2):
        return "over-confident" if gap.value > 0 else "under-confident"
    return "miscalibrated" if least_error > 0 else "well calibrated"
