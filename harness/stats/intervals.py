"""95% intervals for a score and for a difference of scores."""

from math import copysign, isfinite, sqrt

import numpy as np

from ..contract.metric import BoundMetric
from ..results.base import Estimate
from .metric_inputs import Floats
from .sample import ALPHA, Sample, Z, squares, t_quantile
from .units import Units

# Pseudo-rows keep an interval from having no width where no error was seen. A score gets two
# correct and two wrong ones (Agresti and Coull 1998), shared among the classes (Price and Bonett
# 2004). A difference gets one that only the first model has correct, and one that only the second
# has (Bonett and Price 2012).
PSEUDO_ROWS, PSEUDO_PAIRS = 2, 1


def score_interval(sample: Sample, metric: BoundMetric, units: Units) -> Estimate:
    """Wilson's interval for a bounded score; otherwise Student's, or the percentile bootstrap's."""
    value, (least, most) = sample.value, metric.metric.bounds
    shift, (below, above), quantile, sparse = _errors(sample, units, PSEUDO_ROWS)
    low, high = value - quantile * below + min(shift, 0), value + quantile * above + max(shift, 0)
    method = "jackknife t"
    if sample.bootstrapped:
        # The percentile interval leans the way of the bias, so both limits allow for it.
        method, low, high = "percentile bootstrap", low - abs(sample.bias), high + abs(sample.bias)
    elif isfinite(span := most - least):
        # The effective sample size is Kish's (1965), as Korn and Graubard (1998) use it.
        share = min(max((value - least) / span, 0), 1)
        smoothed = min(max(share + shift / span, min(share, 0.5)), max(share, 0.5))
        rows = smoothed * (1 - smoothed) * (span / max(below, above)) ** 2
        limits = wilson(share, rows or len(units.truth.codes) / units.group_size, quantile)
        method, low, high = "jackknife Wilson", least + span * limits[0], least + span * limits[1]
    low, high = _allow_for_bias(sample, low, high)
    caution = (
        units.caution(metric) or sample.caution or ("too little variation" if sparse else None)
    )
    low, high = min(max(low, least), value), max(min(high, most), value)
    return Estimate(value=value, low=low, high=high, method=method, caution=caution)


def gap_interval(sample: Sample, metric: BoundMetric, units: Units, p_value: float) -> Estimate:
    """It excludes 0 exactly when `p_value` is below 0.05."""
    value, span = sample.value, metric.metric.bounds[1] - metric.metric.bounds[0]
    # A smooth loss on probabilities differs a little on every row, and has no discordant ones.
    is_loss = metric.metric.takes == "scores" and not metric.metric.rank_based
    _, (below, above), quantile, sparse = _errors(sample, units, 0 if is_loss else PSEUDO_PAIRS)
    low, high = _allow_for_bias(sample, value - quantile * below, value + quantile * above)
    if (low > 0 or high < 0) != (p_value < ALPHA):
        limit = value - copysign(Z * implied_error(value, p_value), value)
        low, high = (limit, high) if value > 0 else (low, limit)
    method = "percentile bootstrap" if sample.bootstrapped else "jackknife t"
    caution = units.caution(metric) or sample.caution or ("too few rows differ" if sparse else None)
    low, high = max(low, -span), min(high, span)
    return Estimate(value=value, low=low, high=high, method=method, caution=caution)


def implied_error(gap: float, p_value: float) -> float:
    """The standard error that `p_value` implies (Miettinen 1976), kept finite as that nears 1."""
    return abs(gap) / max(-float(t_quantile(np.inf, p_value / 2)), Z / 2)


def wilson(share: float, rows: float, quantile: float) -> tuple[float, float]:
    """Wilson's (1927) score interval for a proportion."""
    pull = quantile**2 / rows
    centre, half_width = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (centre - half_width) / (1 + pull), (centre + half_width) / (1 + pull)


def _errors(sample: Sample, units: Units, pseudo_rows: int) -> tuple[float, Floats, float, bool]:
    """With pseudo-rows: the score's shift, its standard errors below and above, Student's quantile,
    and whether too few rows give the variance."""
    effects = np.append(sample.if_correct, sample.if_wrong)
    weight = pseudo_rows / len(sample.if_wrong)
    pseudo = weight * squares(effects)
    # Cochran's (1954) rule: a normal approximation needs five rows' worth of variance.
    sparse = sample.variance <= 5 * pseudo / 2
    if sample.variance < pseudo:  # Errors too rare to be seen may come a whole group at a time.
        pseudo *= units.group_size
    variances = sample.sides + pseudo * np.array([effects.min() < 0, effects.max() > 0])
    errors, dof = sample.with_seeds(variances, min(sample.dof, units.effective_dof))
    return weight * float(effects.sum()), errors, float(t_quantile(dof.min())), sparse


def _allow_for_bias(sample: Sample, low: float, high: float) -> tuple[float, float]:
    """Holds the interval both as it is and corrected for bias, which is itself an estimate."""
    bias = sample.bias_bound + (0 if sample.bootstrapped else sample.bias)
    return low - max(bias, 0), high - min(bias, 0)
