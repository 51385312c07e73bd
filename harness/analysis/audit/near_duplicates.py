"""Finds near duplicates by sorting sketches, never by comparing all pairs.

Sorted by some bytes of their sketches, similar texts become neighbours, as in an LSH forest
(Bawa, Condie and Ganesan, 2005). A text is compared with a fixed number of neighbours, however
many resemble it, and the best candidates are verified exactly: there are no false positives.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...contract.predicted import Codes
from .minhash import BINS, similarity, sketch

NONE = -1
BANDS = 16
SHORTLIST = 4
# Three standard errors of a sketch's estimate.
SKETCH_SLACK = 0.17
# Neighbours are compared only if their 8-byte keys agree above this many bits.
BUCKET_SHIFT = 40
BATCH_PAIRS = 1 << 13


class NearSearch:
    def __init__(self, texts: Sequence[str], threshold: float) -> None:
        self.texts = texts
        self.threshold = threshold
        self.sketches = sketch(texts)

    def partners(self, members: Codes, sources: int) -> Codes:
        """For each of `members`, an earlier near duplicate among the first `sources`, or `NONE`.

        Members and partners are positions in `texts`.
        """
        found = np.full(len(members), NONE)
        filled = np.flatnonzero(self.sketches[members, 0])
        sources = int(np.searchsorted(filled, sources))
        if sources:
            found[filled] = self._confirm(members[filled], sources)
        return found

    def _confirm(self, members: Codes, sources: int) -> Codes:
        rows, shortlist = self._shortlist(members, sources)
        found = np.full(len(members), NONE)
        for rank, candidates in enumerate(shortlist):
            untried = (shortlist[:rank] != candidates).all(axis=0)
            waiting = untried & (candidates != NONE) & (found[rows] == NONE)
            own, other = rows[waiting], members[candidates[waiting]]
            similar = similarity(self._pick(members[own]), self._pick(other)) >= self.threshold
            found[own[similar]] = other[similar]
        return found

    def _pick(self, positions: Codes) -> list[str]:
        return [self.texts[position] for position in positions.tolist()]

    def _shortlist(self, members: Codes, sources: int) -> tuple[Codes, NDArray[np.int32]]:
        """The members that have candidates, and a column of candidates each, the best first."""
        sketches = self.sketches.take(members, axis=0)
        floor = int((self.threshold - SKETCH_SLACK) * BINS)
        best = np.full((SHORTLIST, len(members)), NONE, np.int32)
        agreed = np.full(best.shape, floor, np.int8)
        for band in range(BANDS):
            place = band % SHORTLIST
            for own, other in _neighbours(_keys(sketches, band), sources):
                agreement = _agreement(sketches, own, other)
                better = np.flatnonzero(agreement > floor)
                better = better[agreement[better] > agreed[place, own[better]]]
                best[place, own[better]] = other[better]
                agreed[place, own[better]] = agreement[better]
        rows = np.flatnonzero((best != NONE).any(axis=0))
        ranks = np.argsort(-agreed[:, rows], axis=0, kind="stable")
        return rows, np.take_along_axis(best[:, rows], ranks, axis=0)


def _keys(sketches: NDArray[np.uint8], band: int) -> NDArray[np.uint64]:
    words = sketches.view("<u4")
    return words[:, band].astype(np.uint64) << 32 | words[:, (band + 1) % BANDS]


def _neighbours(keys: NDArray[np.uint64], sources: int) -> Iterator[tuple[Codes, Codes]]:
    """Pairs each row with the nearest source on either side, and with its bucket's earliest."""
    order = np.argsort(keys)
    buckets = keys[order] >> BUCKET_SHIFT
    same = buckets[1:] == buckets[:-1]
    crowded = np.append(same, False) | np.append(False, same)
    order, buckets = order[crowded], buckets[crowded]
    if not len(order):
        return
    places, is_source = np.arange(len(order)), order < sources
    before = np.maximum.accumulate(np.where(is_source, places, 0))
    after = np.minimum.accumulate(np.where(is_source, places, places[-1])[::-1])[::-1]
    limit = np.minimum(order, sources)
    for near in (np.append(0, before[:-1]), np.append(after[1:], places[-1])):
        usable = np.flatnonzero((order[near] < limit) & (buckets[near] == buckets))
        yield order[usable], order[near[usable]]
    starts = np.flatnonzero(np.append(True, buckets[1:] != buckets[:-1]))
    earliest = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
    usable = np.flatnonzero(earliest < limit)
    yield order[usable], earliest[usable]


def _agreement(sketches: NDArray[np.uint8], own: Codes, other: Codes) -> NDArray[np.uint8]:
    """How many bytes of its two sketches each pair shares."""
    counts = np.empty(len(own), np.uint8)
    for start in range(0, len(own), BATCH_PAIRS):
        batch = slice(start, start + BATCH_PAIRS)
        equal = sketches.take(own[batch], axis=0) == sketches.take(other[batch], axis=0)
        counts[batch] = np.bitwise_count(np.packbits(equal).view(np.uint64))
    return counts
