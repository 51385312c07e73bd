"""The paired permutation test (Fisher 1935): how large a gap do random swaps of rows give?

The swaps are a random subgroup of all possible ones (Chung and Fraser 1958). Each unit has a key,
and swap number `s` takes the units whose key shares an odd number of bits with `s`. So the test is
exact, and one Walsh-Hadamard transform gives the sums under every swap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Codes, Predicted
from .fit import Fit
from .metric_inputs import Counts, Floats, Scores
from .plain_metrics import plain_score
from .sample import ALPHA
from .tally import count_by
from .units import MOST_COUNTS

# There are 2 ** bits swaps: the smaller number first, and the larger if the p-value is in doubt.
FAST_BITS, PLAIN_BITS, IN_DOUBT = (10, 14), (7, 10), (1e-4, 0.2)
# A sum with random signs has at most this many times a normal tail (Bentkus and Dzindzalieva 2015).
TAIL_BOUND = 3.18


@dataclass(frozen=True)
class Swaps:
    """Two models' fits, a seed each, and the rows on which any of them differ."""

    metric: BoundMetric
    first: Sequence[Fit]
    second: Sequence[Fit]
    rows: Codes

    def p_value(self) -> float:
        units = self.first[0].units
        of_row = units.by_row(np.arange(units.count))[self.rows]
        differing, unit = np.unique(of_row, return_inverse=True)
        for bits in FAST_BITS if self.metric.metric.takes in ("counts", "scores") else PLAIN_BITS:
            bits = min(bits, len(differing), int(np.log2(MOST_COUNTS / len(units.truth.labels))))
            keys = np.random.default_rng(0).integers(1, 2**bits, len(differing))
            keys[:bits] = 1 << np.arange(bits)  # With few units, this gives every possible swap.
            p_value = max(_two_sided(self._gaps(keys[unit], 2**bits)), 2.0 ** (1 - len(differing)))
            if not IN_DOUBT[0] < p_value < IN_DOUBT[1]:
                break
        return self._with_rare_classes(p_value, keys[unit], 2**bits)

    def _with_rare_classes(self, p_value: float, keys: Codes, swaps: int) -> float:
        """Rare classes of k rows that carry the gap allow no p-value below 2 ** (1 - k).

        They carry it if swapping them reverses it, and the other rows show no gap of their own.
        Ranks cannot show one, as the rare rows displace the others.
        """
        codes = self.first[0].truth.codes
        rarest = np.argsort(support := np.bincount(codes), kind="stable")
        for classes, rows in enumerate(support[rarest].cumsum().tolist(), 1):
            if 2.0 ** (1 - rows) <= p_value:
                break
            is_rare = np.isin(codes[self.rows], rarest[:classes])
            if is_rare.any() and self._gaps(is_rare.astype(np.int64), 2).prod() <= 0:
                both_ways = self._gaps(np.where(is_rare, swaps, keys), 2 * swaps).reshape(2, -1)
                if self.metric.metric.rank_based or _two_sided(both_ways.mean(axis=0)) >= ALPHA:
                    return 2.0 ** (1 - rows)
        return p_value

    def _gaps(self, keys: Codes, swaps: int) -> Floats:
        """The gap under each swap. The first swaps nothing, and so is the one observed."""
        if self.metric.metric.takes == "counts":
            return self._gaps_of_counts(keys, swaps)
        if self.metric.metric.takes == "scores":
            return _signed_sums(np.bincount(keys, self._effects, swaps).astype(np.float64))
        truth, gaps = self.first[0].truth, np.zeros(swaps)
        swapped = np.zeros(len(truth.codes), bool)
        for swap in range(swaps):
            swapped[self.rows] = np.bitwise_count(keys & swap) % 2
            for first, second in self._seed_pairs:
                for sign, rows in ((1, swapped), (-1, ~swapped)):
                    mixed = _mixed(first.predicted, second.predicted, rows)
                    gaps[swap] += sign * plain_score(self.metric, truth, mixed)
        return gaps / len(self._seed_pairs)

    def _gaps_of_counts(self, keys: Codes, swaps: int) -> Floats:
        """Between the models' mean confusion tables."""
        truth, focus = self.first[0].truth, self.metric.focus
        # Whole weights keep the sums exact, so that a count of 0 stays 0.
        weights = [len(self.second)] * len(self.first) + [-len(self.first)] * len(self.second)
        true, scale = truth.codes[self.rows], 2 * len(self.first) * len(self.second)
        middle = lead = Counts(*np.zeros((3, 1)))
        for fit, weight in zip([*self.first, *self.second], weights, strict=True):
            by_key = count_by(keys, swaps, true, fit.predicted.codes[self.rows], len(truth.labels))
            middle += fit.tally.total.only(focus) * abs(weight)
            lead += by_key.only(focus) * weight
        lead = Counts(_signed_sums(lead.true_positives), lead.true, _signed_sums(lead.predicted))
        first, second = ((middle + lead * sign) * (1 / scale) for sign in (1, -1))
        return self.metric.metric.function(first) - self.metric.metric.function(second)

    @cached_property
    def _effects(self) -> Floats:
        """Each row's part in the gap, to first order, with both models' rows pooled.

        A rank-based metric has ranks swapped, not probabilities (Venkatraman and Begg 1996).
        """
        truth, metric, effects = self.first[0].truth, self.metric, []
        for fits in self._seed_pairs:
            both = [f.ranks if metric.metric.rank_based else f.scores.probabilities for f in fits]
            true, codes = np.tile(truth.codes, 2), np.concatenate([f.predicted.codes for f in fits])
            pooled = Scores(true, codes, np.concatenate(both), metric.focus, truth.task)
            first, second = metric.metric.function(pooled).changes.reshape(2, -1)
            effects.append(2 * (first - second)[self.rows])
        return np.mean(effects, axis=0)

    @cached_property
    def _seed_pairs(self) -> list[tuple[Fit, Fit]]:
        pairs = zip(cycle(self.first), cycle(self.second))
        return list(islice(pairs, max(len(self.first), len(self.second))))


def _mixed(own: Predicted, other: Predicted, swapped: NDArray[np.bool]) -> Predicted:
    codes = np.where(swapped, other.codes, own.codes)
    if own.probabilities is None or other.probabilities is None:
        return Predicted(codes)
    return Predicted(codes, np.where(swapped[:, None], other.probabilities, own.probabilities))


def _two_sided(gaps: Floats) -> float:
    from scipy.special import ndtr

    # A swap under which the metric is undefined counts against the gap.
    sizes = np.nan_to_num(np.abs(gaps), nan=abs(gaps[0]))
    as_large = int(np.sum(sizes >= sizes[0] * (1 - 1e-9) - 1e-15))
    p_value, spread = as_large / len(gaps), float(np.sqrt(np.mean(sizes**2)))
    if as_large <= 2 and spread:  # Only the gap itself and its mirror: too far out to resolve.
        return min(p_value, TAIL_BOUND * 2 * float(ndtr(-sizes[0] / spread)))
    return p_value


def _signed_sums(by_key: Floats) -> Floats:
    """The Walsh-Hadamard transform along the first axis, as two small matrix products."""
    keys = np.arange(2 ** (len(by_key).bit_length() // 2))
    signs = 1.0 - 2 * (np.bitwise_count(keys[:, None] & keys) % 2)
    inner = len(by_key) // len(keys)
    halfway = (signs @ by_key.reshape(len(keys), -1)).reshape(len(keys), inner, -1)
    return (signs[:inner, :inner] @ halfway).reshape(by_key.shape)
