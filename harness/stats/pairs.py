"""Every pair of models on the same rows, corrected for the number of comparisons."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil, log10
from typing import Literal

import numpy as np

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results.statistics import Pair
from .fit import Fit, mean_sample
from .paired_test import POWER, Model, PairedTest
from .sample import ALPHA, Z, t_quantile
from .units import Units

RESAMPLES = 399
"""The fewest that Davidson and MacKinnon (2000) advise for a bootstrap test at 5%."""
GROWTH = np.geomspace(1.02, 1e6, 300)
"""The multiples of the split's size among which `rows_needed` is sought."""

Correction = Literal["none", "Holm", "rank verification"]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down adjustment.

    Args:
        p_values: The unadjusted p-values. The adjusted ones come in the same order.
    """
    raw = np.asarray(p_values, np.float64)
    order = np.argsort(raw)
    adjusted = np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def all_pairs(
    metric: BoundMetric,
    truth: Truth,
    models: Mapping[str, Sequence[Predicted]],
    leader: str | None = None,
) -> list[Pair]:
    """Every pair of the models that have a score, in the mapping's order.

    Args:
        metric: What the models are compared on.
        truth: The split's true labels and groups.
        models: Each model's predictions, a fit for each seed.
        leader: The best-scoring model. If it beats every rival by the unadjusted test, those
            pairs are significant with no correction (rank verification: Gutmann and Maymin 1987;
            Sood 2025). Otherwise, and for the other pairs, Holm's correction applies.
    """
    units, scored = Units.of(truth), {}
    for name, predictions in models.items():
        fits = [Fit(truth, fit, units) for fit in predictions]
        if sample := mean_sample(metric, fits, RESAMPLES):
            scored[name] = Model(fits, sample, truth.correct(predictions[0]))
    names = list(combinations(scored, 2))
    tests = [PairedTest.of(metric, scored[first], scored[second]) for first, second in names]
    leads = [place for place, pair in enumerate(names) if leader in pair]
    corrected = _corrected([test.p_value for test in tests], leads)
    widest, pairs = metric.metric.bounds[1] - metric.metric.bounds[0], []
    for (first, second), test, verdict in zip(names, tests, corrected, strict=True):
        correction, p_adjusted, level = verdict
        ours, theirs = scored[first].correct, scored[second].correct
        detectable, significant = float(test.detectable(level)), p_adjusted < ALPHA
        pairs.append(
            Pair(
                first=first,
                second=second,
                difference=test.difference,
                p_value=test.p_value,
                p_adjusted=p_adjusted,
                significant=significant,
                method=test.method,
                correction=correction,
                detectable=detectable if detectable < widest else None,
                rows_needed=None if significant else _rows_needed(test, level, len(ours)),
                only_first_right=int(np.sum(ours & ~theirs)),
                only_second_right=int(np.sum(theirs & ~ours)),
            )
        )
    return pairs


def correct_by_holm(pairs: Sequence[Pair]) -> list[Pair]:
    """Corrects pairs that were tested apart, scaling their power as for a normal statistic.

    Args:
        pairs: Each from `all_pairs` of two models.
    """
    corrected, pairs = _corrected([pair.p_value for pair in pairs], []), list(pairs)
    for place, (correction, p_adjusted, level) in enumerate(corrected):
        pair, z_power = pairs[place], t_quantile(np.inf, POWER)
        scale = float((t_quantile(np.inf, 1 - level / 2) + z_power) / (Z + z_power))
        gap, significant = abs(pair.difference.value or 0), p_adjusted < ALPHA
        detectable = pair.detectable and max(scale * pair.detectable, 0 if significant else gap)
        rows = pair.rows_needed and ceil(pair.rows_needed * scale**2)
        verdict = {"correction": correction, "p_adjusted": p_adjusted, "significant": significant}
        power = {"detectable": detectable, "rows_needed": rows}
        pairs[place] = pair.model_copy(update=verdict | power)
    return pairs


def _corrected(raw: list[float], leads: list[int]) -> list[tuple[Correction, float, float]]:
    """Each pair's correction, its adjusted p-value, and the level that its raw one must beat.

    `leads` are the positions of the leader's pairs.
    """
    if len(raw) == 1:
        return [("none", raw[0], ALPHA)]
    adjusted = holm(raw)
    steps = np.searchsorted(sorted(raw), raw).clip(max=sum(p < ALPHA for p in adjusted)).tolist()
    found: list[tuple[Correction, float, float]] = [
        ("Holm", p, ALPHA / (len(raw) - step)) for p, step in zip(adjusted, steps, strict=True)
    ]
    hardest = max((raw[pair] for pair in leads), default=1.0)
    for pair in leads:
        if hardest < ALPHA:
            found[pair] = ("rank verification", raw[pair], ALPHA)
        elif raw[pair] == hardest:
            # Were the nearest rival beaten unadjusted, all would be, and the lead verified.
            found[pair] = ("Holm", adjusted[pair], ALPHA)
    return found


def _rows_needed(test: PairedTest, level: float, rows: int) -> int | None:
    """The rows at which the gap seen becomes detectable, rounded up to two digits."""
    enough = GROWTH[test.detectable(level, GROWTH) <= abs(test.difference.value or 0)]
    if not len(enough):
        return None
    step = 10 ** max(int(log10(rows * enough[0])) - 1, 0)
    return step * ceil(rows * enough[0] / step)
