"""One fit's score with its sampling noise: what every form of metric is brought to."""

from dataclasses import dataclass

import numpy as np

from .metric_inputs import Floats

UNSEEN_ROWS = 0.2
"""The weight of the imagined rows that stand for kinds of answer too rare to have been seen."""


@dataclass(frozen=True)
class Bins:
    """The signed gaps whose absolute values add up to a score, and their variances."""

    gaps: Floats
    variances: Floats
    noise: Floats
    """The variances that they would have if all were truly 0."""


@dataclass(frozen=True)
class Sample:
    value: float
    deviations: Floats
    """Their squares add up to the variance. They pair up across the fits on one split."""
    dof: float
    bias: float = 0.0
    unseen_shift: float = 0.0
    unseen_variance: float = 0.0
    """What the imagined rows would add to the score and to its variance."""
    bins: Bins | None = None
    bias_error: float = 0.0


def centred(changes: Floats) -> Floats:
    """The jackknife's deviations, from the change that each unit makes."""
    return (changes - changes.mean()) * np.sqrt(1 - 1 / len(changes))


def unseen(surprises: Floats, weight: float = UNSEEN_ROWS) -> tuple[float, float]:
    """The shift and the variance from rows that would each add one of `surprises`."""
    surprises = surprises[np.isfinite(surprises)]
    return weight * float(surprises.sum()), weight * float(surprises @ surprises)
