"""Texts as runs of integers. Arrow cuts them at spaces; Python sees each distinct word once."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from .options import TokenOptions, TokenRule

Array = NDArray[Any]
UNKNOWN = -1

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# Unlike `re`, `regex` takes combining marks as part of a word, which Indic scripts need.
_LETTERS = rf"[\w--[{_UNSPACED}]]+"
PATTERNS: dict[TokenRule, Any] = {
    "words": regex.compile(rf"({_LETTERS}(?:['’]{_LETTERS})*|\X)", regex.VERSION1),
    "sklearn": re.compile(r"(\w\w+)"),
    "spaces": re.compile(r"(.+)"),
}


@dataclass(frozen=True)
class Runs:
    """Sequences of symbols, end to end: run `i` is `ids[offsets[i] : offsets[i + 1]]`."""

    names: list[str]
    ids: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def take(self, rows: Array) -> "Runs":
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        places = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        places += np.arange(len(places))
        return Runs(self.names, self.ids[places], offsets)

    def spelt(self) -> list[list[str]]:
        parts = np.split(self.ids, self.offsets[1:-1])
        return [[self.names[symbol] for symbol in part.tolist()] for part in parts]


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def split_words(texts: Sequence[str], separator: str | None = None) -> Runs:
    """Each text, cut at `separator` or else at white space. The ends may give empty words."""
    strings = _to_arrow(texts)
    lists = pc.split_pattern(strings, separator) if separator else pc.utf8_split_whitespace(strings)
    words = _encoded(lists.values, lists.offsets.to_numpy().astype(np.int64))
    del strings, lists
    pa.default_memory_pool().release_unused()
    return words


def lowercased(words: Sequence[str], options: TokenOptions) -> Sequence[str]:
    return [word.lower() for word in words] if options.lowercase else words


def split_tokens(words: Runs, options: TokenOptions) -> Runs:
    """Each text's tokens, from its words."""
    found = list(map(PATTERNS[options.tokens].findall, lowercased(words.names, options)))
    flat = _to_arrow(list(chain.from_iterable(found)))
    tokens = _encoded(flat, offsets_of(list(map(len, found)))).take(words.ids)
    return Runs(tokens.names, tokens.ids, tokens.offsets[words.offsets])


def split_characters(words: Sequence[str]) -> Runs:
    """Each word's characters, with a space at either end to mark its edges."""
    padded = [f" {word} " if word else "" for word in words]
    points, ids = distinct(np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32))
    return Runs(list(map(chr, points.tolist())), ids, offsets_of(list(map(len, padded))))


def distinct(values: Array) -> tuple[Array, Array]:
    """As `np.unique` with its inverse, but by hashing, and in order of appearance."""
    encoded = pc.dictionary_encode(values)
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


def positions_in(known: Any, values: Any) -> Array:
    return pc.index_in(values, value_set=known).fill_null(UNKNOWN).to_numpy()


def top_k(counts: Array, min_count: int, limit: int) -> Array:
    """Positions of the highest counts, highest first, so that busy weights lie together."""
    frequent = np.flatnonzero(counts >= min_count)
    return frequent[np.argsort(-counts[frequent], kind="stable")[:limit]]


@dataclass(frozen=True)
class Vocabulary:
    names: list[str]

    @classmethod
    def learn(
        cls, runs: Runs, min_count: int, limit: int, times: Array | None = None
    ) -> "Vocabulary":
        """`times` says how often each position of `runs` counts, if not once."""
        counts = np.bincount(runs.ids, times, len(runs.names))
        return cls([runs.names[symbol] for symbol in top_k(counts, min_count, limit).tolist()])

    @classmethod
    def from_array(cls, array: Array) -> "Vocabulary":
        return cls(json.loads(array.tobytes()))

    def to_array(self) -> Array:
        # An array of strings would pad every name to the length of the longest.
        return np.frombuffer(json.dumps(self.names).encode(), np.uint8)

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, runs: Runs) -> Array:
        """This vocabulary's number for each position of `runs`, or `UNKNOWN`."""
        return positions_in(self._strings, _to_arrow(runs.names))[runs.ids]

    @cached_property
    def _strings(self) -> Any:
        return _to_arrow(self.names)


def _encoded(strings: Any, offsets: Array) -> Runs:
    encoded = pc.dictionary_encode(strings)
    return Runs(encoded.dictionary.to_pylist(), encoded.indices.to_numpy(), offsets)


def _to_arrow(texts: Sequence[str]) -> Any:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # Half of a surrogate pair, as in a tweet cut short.
        return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())
