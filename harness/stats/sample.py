"""A score with its sampling noise: what every metric and every difference is brought to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .metric_inputs import Floats

ALPHA = 0.05
Z = 1.959963984540054
NEGLIGIBLE = 1e-26
"""A variance below this is rounding error."""


@dataclass(frozen=True)
class Seeds:
    """The variance of one model's mean score, from the spread between its seeds."""

    variance: float
    excess: float
    """The part of it that resampling the rows does not show already."""
    dof: int


@dataclass(frozen=True)
class Sample:
    value: float
    deviations: Floats
    """One for each unit or resample, paired across fits. Their squares add up to the variance."""
    dof: float
    if_correct: Floats
    if_wrong: Floats
    """For each class, what one more row would add to the score, if predicted correctly or not."""
    bias: float = 0.0
    """The jackknife's or the bootstrap's estimate of it."""
    bias_bound: float = 0.0
    """How far noise alone may have raised the score, where resampling cannot estimate that."""
    bootstrapped: bool = False
    seeds: tuple[Seeds, ...] = ()
    caution: str | None = None

    @classmethod
    def mean(cls, samples: Sequence["Sample"]) -> "Sample":
        """The mean of a model's seeds.

        Seeds and rows are crossed random effects, as readers and cases are for Obuchowski and
        Rockette (1995).
        """
        count = len(samples)
        if count == 1:
            return samples[0]
        names = ("value", "deviations", "if_correct", "if_wrong", "bias", "bias_bound")
        means: dict[str, Any] = {n: sum(getattr(s, n) for s in samples) / count for n in names}
        between = float(np.var([sample.value for sample in samples], ddof=1))
        noise = sum(squares(s.deviations - means["deviations"]) for s in samples) / (count - 1)
        if between + noise < NEGLIGIBLE:
            return samples[0]
        seeds = Seeds(between / count, max(between - noise, 0) / count, count - 1)
        return replace(samples[0], **means, seeds=(seeds,))

    def minus(self, other: "Sample") -> "Sample":
        """The paired difference. Its further rows are those that only one model gets right."""
        return Sample(
            self.value - other.value,
            self.deviations - other.deviations,
            min(self.dof, other.dof),
            self.if_correct - other.if_wrong,
            self.if_wrong - other.if_correct,
            self.bias - other.bias,
            self.bias_bound - other.bias_bound,
            self.bootstrapped,
            self.seeds + other.seeds,
            self.caution or other.caution,
        )

    @cached_property
    def variance(self) -> float:
        """Over rows or groups alone."""
        return squares(self.deviations)

    @cached_property
    def sides(self) -> Floats:
        """That variance below and above the score.

        The bootstrap's are recovered from its percentile interval (Zou and Donner 2008), which
        keeps the interval's shape when the seeds' variance is added.
        """
        if not self.bootstrapped:
            return np.full(2, self.variance)
        resampled = self.deviations * np.sqrt(len(self.deviations)) + self.bias
        low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], method="weibull")
        return np.square([min(low, 0) / Z, max(high, 0) / Z])

    def with_seeds(self, variance: Any, dof: float, growth: Any = 1.0) -> tuple[Any, Any]:
        """The standard error and its degrees of freedom, with `growth` times as many rows.

        The rows' `variance` and `dof` join the seeds' as by Satterthwaite (1946) and Hillis (2007).
        """
        total = variance / growth + NEGLIGIBLE
        doubt = total**2 / (dof * growth)
        for seeds in self.seeds:
            between = seeds.excess + (seeds.variance - seeds.excess) / growth
            total, doubt = total + seeds.excess, doubt + between**2 / seeds.dof
        return np.sqrt(total), np.maximum(total**2 / doubt, 1)


def jackknife(changes: Floats) -> tuple[Floats, float]:
    """Tukey's (1958) deviations and Quenouille's (1956) bias, from leaving out each unit."""
    mean, units = float(changes.mean()), len(changes)
    return (changes - mean) * np.sqrt(1 - 1 / units), -(units - 1) * mean


def squares(values: Floats) -> float:
    return float(values @ values)


def t_quantile(dof: Any, probability: float = 1 - ALPHA / 2) -> Any:
    from scipy.special import stdtrit

    return stdtrit(dof, probability)
