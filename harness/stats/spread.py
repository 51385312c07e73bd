"""The variance of a mean over seeds, from both the rows and the seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from .metric_inputs import Floats
from .sample import Sample

ALPHA = 0.05
NEGLIGIBLE = 1e-26
"""A variance below this is rounding error."""
Z = 1.959963984540054


@dataclass(frozen=True)
class Part:
    """An estimate of a variance, and its degrees of freedom."""

    variance: float
    dof: float


@dataclass(frozen=True)
class Mean:
    """The seeds of one model, taken together."""

    value: float
    bias: float
    deviations: Floats
    dof: float
    seeds: Part
    """What the seeds add to the variance beyond the noise that the rows already show."""
    unseen_shift: float
    unseen_variance: float
    bias_variance: float

    @property
    def surprise(self) -> float:
        """What one imagined row would add to the score."""
        return self.unseen_variance / self.unseen_shift if self.unseen_shift else 0.0

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Mean":
        count, first = len(samples), samples[0]
        values = [sample.value for sample in samples]
        deviations, seeds = first.deviations, Part(0.0, inf)
        if count > 1:
            deviations = np.sum([sample.deviations for sample in samples], axis=0) / count
            noise = sum(squares(sample.deviations - deviations) for sample in samples) / (count - 1)
            seeds = Part(max(float(np.var(values, ddof=1)) - noise, 0) / count, count - 1)
        return cls(
            first.value if len(set(values)) == 1 else float(np.mean(values)),
            sum(sample.bias for sample in samples) / count,
            deviations,
            min(sample.dof for sample in samples),
            seeds,
            sum(sample.unseen_shift for sample in samples) / count,
            sum(sample.unseen_variance for sample in samples) / count,
            (sum(sample.bias_error for sample in samples) / count) ** 2,
        )


def squares(values: Floats) -> float:
    return float(values @ values)


def of_deviations(deviations: Floats, dof: float) -> Part:
    """A variance that rests on a few rows has only their degrees of freedom."""
    terms = np.square(deviations)
    variance = float(terms.sum())
    if variance < NEGLIGIBLE:
        return Part(0.0, dof)
    return Part(variance, min(dof, 2 * variance**2 / squares(terms)))


def combine(*parts: Part, power: float = 2) -> Part:
    """The sum of independent variances, with Satterthwaite's degrees of freedom."""
    total = sum(part.variance for part in parts)
    doubt = sum((part.variance / total) ** power / part.dof for part in parts) if total else 0
    return Part(total, 1 / doubt if doubt else inf)


def with_seeds(rows: Part, seeds: Part) -> Part:
    """Weighted as by Cochran and Cox: Satterthwaite trusts a few seeds that happen to agree."""
    return combine(rows, seeds, power=1)


def t_quantile(dof: float, probability: float = 1 - ALPHA / 2) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(min(dof, 1e9), probability))


def t_p_value(statistic: float, dof: float) -> float:
    from scipy.special import stdtr

    return float(2 * stdtr(min(dof, 1e9), -abs(statistic)))
