"""N-grams of any symbols. Each is numbered by its prefix's number and its last symbol."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from .tokens import UNKNOWN, Array, Runs, Vocabulary, distinct, offsets_of, positions_in, top_k


@dataclass(frozen=True)
class NGrams:
    symbols: Vocabulary
    keys: list[Array]
    """For each length from 2: `prefix * len(symbols) + last symbol` of each n-gram."""
    shortest: int

    @classmethod
    def learn(
        cls,
        runs: Runs,
        lengths: tuple[int, int],
        min_count: int,
        limit: int,
        run_counts: Array | None = None,
    ) -> tuple["NGrams", list[Array]]:
        """The n-grams of `runs`, and where they are, as `find` would say."""
        times = None if run_counts is None else np.repeat(run_counts, runs.lengths)
        ngrams = cls(Vocabulary.learn(runs, min_count, limit, times), [], lengths[0])
        found = [ngrams.symbols.encode(runs)]
        for _ in range(1, lengths[1]):
            whole, keys = ngrams._extend(found, runs)
            keys, inverse = distinct(keys)
            counts = np.bincount(inverse, None if times is None else times[whole])
            kept = top_k(counts, min_count, limit)
            numbers = np.full(len(keys), UNKNOWN, np.int32)
            numbers[kept] = np.arange(len(kept))
            ngrams.keys.append(keys[kept])
            found.append(_placed(numbers[inverse], whole))
            del keys, inverse
            pa.default_memory_pool().release_unused()
        return ngrams, found

    def find(self, runs: Runs) -> list[Array]:
        """For each length from 1, the number of the n-gram that starts at each position."""
        found = [self.symbols.encode(runs)]
        for known in self.keys:
            whole, keys = self._extend(found, runs)
            found.append(_placed(positions_in(pa.array(known), keys), whole))
        return found

    def _extend(self, found: list[Array], runs: Runs) -> tuple[Array, Array]:
        """Where a known n-gram goes on to a known symbol in its run, and the longer one's key."""
        length = len(found)
        following = found[0].copy()
        following[runs.offsets[:-1][runs.lengths > 0]] = UNKNOWN
        whole = found[-1] != UNKNOWN
        whole[:-length] &= following[length:] != UNKNOWN
        whole[-length:] = False
        keys = found[-1][whole].astype(np.int64)
        keys *= len(self.symbols)
        keys += following[length:][whole[:-length]]
        return whole, keys

    def __len__(self) -> int:
        return int(self._first_columns()[-1])

    def _first_columns(self) -> Array:
        return offsets_of([len(self.symbols), *map(len, self.keys)][self.shortest - 1 :])

    def columns(self, found: list[Array]) -> Iterator[tuple[int, Array]]:
        """Each length that is a feature, with the column that starts at each position."""
        for length, first in enumerate(self._first_columns()[:-1].tolist(), self.shortest):
            numbers = found[length - 1]
            yield length, np.where(numbers == UNKNOWN, numbers, numbers + first)

    def count(self, found: list[Array], runs: Runs) -> csr_array:
        """How often each run has each n-gram."""
        table = np.stack([columns for _, columns in self.columns(found)], axis=1)
        known = table != UNKNOWN
        offsets = offsets_of(reduce(np.add, known.T.view(np.uint8)))[runs.offsets]
        return tally(table[known], offsets, len(self))

    def spell(self, column: int) -> list[str]:
        firsts = self._first_columns()
        level = int(np.searchsorted(firsts, column, side="right")) - 1
        number, ending = column - int(firsts[level]), list[int]()
        for keys in reversed(self.keys[: self.shortest + level - 1]):
            number, last = divmod(int(keys[number]), len(self.symbols))
            ending.insert(0, last)
        return [self.symbols.names[symbol] for symbol in (number, *ending)]


def tally(columns: Array, offsets: Array, width: int) -> csr_array:
    """A matrix of how often each run of `columns` has each. It takes `columns` over."""
    if offsets[-1] <= np.iinfo(np.int32).max:
        offsets = offsets.astype(np.int32)  # Or SciPy would widen the columns to match.
    ones = np.ones(len(columns), np.float32)
    counts = csr_array((ones, columns, offsets), shape=(len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts


def _placed(numbers: Array, where: Array) -> Array:
    placed = np.full(len(where), UNKNOWN, np.int32)
    placed[where] = numbers
    return placed
