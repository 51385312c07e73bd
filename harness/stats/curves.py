"""One-vs-rest ROC and precision-recall curves, thinned for drawing."""

import numpy as np

from ..results.statistics import Curve
from .metric_inputs import Floats, Ranking

DIGITS = 3


def points_for(classes: int) -> int:
    """How many points each curve may have."""
    return min(max(300 // classes, 12), 80)


def roc_curve(label: str, ranking: Ranking, points: int) -> Curve:
    found, alarms = _cumulative(ranking)
    x, y = np.append(0, alarms / alarms[-1]), np.append(0, found / found[-1])
    return _thinned(label, x, y, points)


def pr_curve(label: str, ranking: Ranking, points: int) -> Curve:
    found, alarms = _cumulative(ranking)
    steps = np.flatnonzero(np.diff(found, prepend=0))
    precision = found[steps] / (found + alarms)[steps]
    # The first precision holds from a recall of 0, as it does in average precision.
    x, y = np.append(0, found[steps] / found[-1]), np.append(precision[0], precision)
    return _thinned(label, x, y, points)


def _cumulative(ranking: Ranking) -> tuple[Floats, Floats]:
    used = ranking.positives + ranking.negatives > 0
    return ranking.positives.cumsum()[used], ranking.negatives.cumsum()[used]


def _thinned(label: str, x: Floats, y: Floats, points: int) -> Curve:
    """Both ends of each step that crosses one of evenly spaced marks along the curve."""
    if len(x) > points:
        length = np.append(0, (np.abs(np.diff(x)) + np.abs(np.diff(y))).cumsum())
        marks = np.linspace(0, length[-1], points - 1)[1:-1]
        after = np.searchsorted(length, marks).clip(1, len(x) - 1)
        # Marks that share one long step would be wasted on its end, so the first takes its start.
        shared = np.append(after[:-1] == after[1:], False)
        kept = np.unique([0, *(after - shared), len(x) - 2, len(x) - 1])
        x, y = x[kept], y[kept]
    return Curve(label=label, x=x.round(DIGITS).tolist(), y=y.round(DIGITS).tolist())
