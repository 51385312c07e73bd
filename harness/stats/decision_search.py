"""The searches behind the decisions, each on one split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Codes, Predicted
from ..contract.truth import Truth
from ..results.statistics import CoveragePoint
from .metric_inputs import Counts, Floats, sum_classes
from .probability_metrics import LEAST_PROBABILITY
from .scoring import score

TEMPERATURES = (0.01, 100.0)
PLAIN_THRESHOLDS = 100
FEWEST_ANSWERED = 20
"""A handful of confident rows can reach any accuracy by luck."""


def _probabilities(fit: Predicted) -> Floats:
    assert fit.probabilities is not None
    return fit.probabilities.astype(np.float64, copy=False)


def _logits(fit: Predicted) -> Floats:
    logits = np.log(np.maximum(_probabilities(fit), LEAST_PROBABILITY))
    return logits - logits.max(axis=1, keepdims=True)


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits)
    return weights / sum_classes(weights)[:, None]


def tempered(fit: Predicted, temperature: float) -> Predicted:
    return Predicted(fit.codes, _softmax(_logits(fit) / temperature))


def best_temperature(truth: Truth, fit: Predicted) -> float | None:
    """The temperature of least log loss (Guo et al. 2017), if one within `TEMPERATURES` has it."""
    from scipy.optimize import brentq

    logits = _logits(fit)
    of_truth = logits[np.arange(len(logits)), truth.codes].mean()

    def gradient(log_temperature: float) -> float:
        """Of the loss, in 1 / temperature. The loss is convex in that, so it has one root."""
        probabilities = _softmax(logits / np.exp(log_temperature))
        return float(np.vdot(probabilities, logits) / len(logits) - of_truth)

    coldest, hottest = np.log(TEMPERATURES)
    if not gradient(coldest) > 0 > gradient(hottest):
        return None
    return float(np.exp(brentq(gradient, coldest, hottest, xtol=1e-9)))


def thresholded(fit: Predicted, label: int, threshold: float) -> Predicted:
    return Predicted(np.where(_probabilities(fit)[:, label] >= threshold, label, 1 - label))


def best_threshold(metric: BoundMetric, truth: Truth, fit: Predicted, label: int) -> float | None:
    """Midway between two probabilities of `label`; of equally good ones, the nearest to 0.5."""
    levels, level = np.unique(_probabilities(fit)[:, label], return_inverse=True)
    if len(levels) < 2 or len(np.unique(truth.codes)) < 2:
        return None
    below, above = levels[:-1], levels[1:]
    cuts = np.maximum((below + above) / 2, np.nextafter(below, 1))
    cuts[(below < 0.5) & (above >= 0.5)] = 0.5
    if metric.metric.takes == "counts":
        values = metric.metric.function(_counts_by_cut(truth, level, label).only(metric.focus))
    else:
        spaced = np.linspace(0, len(cuts) - 1, PLAIN_THRESHOLDS).astype(int)
        cuts = cuts[np.union1d(spaced, np.abs(cuts - 0.5).argmin())]
        values = np.array([score(metric, truth, thresholded(fit, label, c)) for c in cuts], float)
    if np.isnan(values).all():
        return None
    merit = values if metric.higher_is_better else -values
    best = cuts[merit >= np.nanmax(merit) - 1e-12]
    return float(best[np.abs(best - 0.5).argmin()])


def _counts_by_cut(truth: Truth, level: Codes, label: int) -> Counts:
    """A table for each cut between two levels, with `label` answered above it."""
    by_level = np.bincount(2 * level + truth.codes, minlength=2 * level.max() + 2).reshape(-1, 2)
    true = by_level.sum(axis=0).astype(np.float64)
    below = by_level.cumsum(axis=0)[:-1].astype(np.float64)
    above = true - below
    is_label = np.arange(2) == label
    predicted = np.where(is_label, sum_classes(above)[:, None], sum_classes(below)[:, None])
    return Counts(np.where(is_label, above, below), np.broadcast_to(true, below.shape), predicted)


@dataclass(frozen=True)
class Coverage:
    """Rows by rising confidence in the answer given."""

    confidences: Floats
    correct_from: NDArray[Any]
    """How many are correct from each row on."""

    @classmethod
    def of(cls, truth: Truth, fit: Predicted) -> "Coverage":
        confidence = truth.task.confidence(fit)
        assert confidence is not None
        order = np.argsort(confidence)
        return cls(confidence[order], truth.correct(fit)[order][::-1].cumsum()[::-1])

    def at(self, confidence: float) -> CoveragePoint:
        start, rows = int(np.searchsorted(self.confidences, confidence)), len(self.confidences)
        return CoveragePoint(
            confidence=confidence,
            coverage=(rows - start) / rows,
            accuracy=self.correct_from[start] / (rows - start) if start < rows else None,
        )

    def lowest_reaching(self, target: float) -> float | None:
        """0 if the model reaches `target` without abstaining; None if it never does."""
        levels, starts = np.unique(self.confidences, return_index=True)
        answered = len(self.confidences) - starts
        enough = (answered >= FEWEST_ANSWERED) | (starts == 0)
        reaching = np.flatnonzero(enough & (self.correct_from[starts] / answered >= target))
        if not len(reaching):
            return None
        if reaching[0] == 0:
            return 0.0
        refused, accepted = levels[reaching[0] - 1 : reaching[0] + 1].tolist()
        # The shortest decimal that parts the same rows, since people will type it.
        shortened = (np.floor(accepted * 10**digits) / 10**digits for digits in range(2, 12))
        return next((float(c) for c in shortened if refused < c <= accepted), accepted)
