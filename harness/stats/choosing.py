"""The searches behind the decisions, each on one split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Codes, Predicted
from ..contract.truth import Truth
from ..results.statistics import CoveragePoint
from .forms import Counts, Floats, Scores, sum_classes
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
    """The one of least log loss; None where the loss falls without end, as with no mistakes."""
    logits = _logits(fit)
    of_truth = logits[np.arange(len(logits)), truth.codes].mean()
    if of_truth == 0:
        return None
    # The loss is convex in 1 / temperature: Newton's method, kept within a shrinking bracket.
    low, high, inverse = 1 / TEMPERATURES[1], 1 / TEMPERATURES[0], 1.0
    for _ in range(60):
        weighted = _softmax(inverse * logits) * logits
        means = sum_classes(weighted)
        slope = means.mean() - of_truth
        curvature = (sum_classes(weighted * logits) - means**2).mean()
        if abs(slope) <= 1e-9 * inverse * curvature:
            return float(1 / inverse)
        low, high = (low, inverse) if slope > 0 else (inverse, high)
        if high - low < 1e-12 * high:
            break
        step = inverse - slope / max(curvature, 1e-100)
        inverse = step if low < step < high else np.sqrt(low * high)
    return None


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
    right_from: NDArray[Any]
    """How many are right from each row on."""

    @classmethod
    def of(cls, truth: Truth, fit: Predicted) -> "Coverage":
        confidence = Scores(truth.codes, fit.codes, _probabilities(fit)).probability_of(fit.codes)
        order = np.argsort(confidence)
        return cls(confidence[order], (truth.codes == fit.codes)[order][::-1].cumsum()[::-1])

    def at(self, confidence: float) -> CoveragePoint:
        start, rows = int(np.searchsorted(self.confidences, confidence)), len(self.confidences)
        return CoveragePoint(
            confidence=confidence,
            coverage=(rows - start) / rows,
            accuracy=self.right_from[start] / (rows - start) if start < rows else None,
        )

    def lowest_reaching(self, target: float) -> float | None:
        """0 if the model reaches `target` without abstaining; None if it never does."""
        levels, starts = np.unique(self.confidences, return_index=True)
        answered = len(self.confidences) - starts
        enough = (answered >= FEWEST_ANSWERED) | (starts == 0)
        reaching = np.flatnonzero(enough & (self.right_from[starts] / answered >= target))
        if not len(reaching):
            return None
        if reaching[0] == 0:
            return 0.0
        refused, accepted = levels[reaching[0] - 1 : reaching[0] + 1].tolist()
        # The shortest decimal that parts the same rows, since people will type it.
        shortened = (np.floor(accepted * 10**digits) / 10**digits for digits in range(2, 12))
        return next((float(c) for c in shortened if refused < c <= accepted), accepted)
