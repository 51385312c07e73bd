"""The embedding: lexicon files read into six numbers an entry, and texts matched against them."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .inflection import FORMS

ROLES = ("positive", "negative", "negator", "intensifier", "contrast", "hedge")
UNLISTED = 0

Entry = tuple[str, ...]
Vector = tuple[float, ...]


def parse(files: Iterable[str]) -> dict[Entry, Vector]:
    """Every entry in the given file contents. A listed entry outranks a generated form."""
    listed: dict[Entry, Vector] = {}
    generated: dict[Entry, Vector] = {}
    for content in files:
        for kind, entry, vector in listings(content):
            if listed.setdefault(entry, vector) != vector:
                raise ValueError(f"'{' '.join(entry)}' is listed with two different weights")
            for form in FORMS[kind](entry[-1]):
                generated.setdefault((*entry[:-1], form), vector)
    return generated | listed


def listings(content: str) -> Iterator[tuple[str, Entry, Vector]]:
    """The part of speech, words and weights of each entry written in one file."""
    vector = _vector("neutral")
    for line in content.splitlines():
        if line.startswith("["):
            vector = _vector(line.strip("[]"))
        elif line and not line.startswith("#"):
            kind, *patterns = line.split()
            for pattern in patterns:
                for entry in _expand(pattern):
                    yield kind.removesuffix(":"), entry, vector


def _vector(heading: str) -> Vector:
    vector = [0.0] * len(ROLES)
    if heading != "neutral":
        for role, strength in map(str.split, heading.split(",")):
            vector[ROLES.index(role)] = float(strength)
    return tuple(vector)


def _expand(pattern: str) -> Iterator[Entry]:
    """`{fall|falls}_flat` stands for `fall flat` and `falls flat`."""
    choices = (piece.split("|") for piece in re.split("[{}]", pattern))
    for pieces in itertools.product(*choices):
        yield tuple("".join(pieces).replace("_", " ").split())


@dataclass(slots=True)
class _Node:
    row: int = UNLISTED
    following: dict[str, "_Node"] = field(default_factory=dict)


class Lexicon:
    """An embedding table, and a trie that finds its entries in a list of words."""

    def __init__(self, entries: Mapping[Entry, Vector]) -> None:
        self.table: NDArray[np.float64] = np.array([_vector("neutral"), *entries.values()])
        self._root = _Node()
        for row, entry in enumerate(entries, start=UNLISTED + 1):
            node = self._root
            for word in entry:
                node = node.following.setdefault(word, _Node())
            node.row = row

    def match(self, words: list[str]) -> tuple[list[int], list[int]]:
        """Each token's table row and the index of the word after it; the longest entry wins."""
        rows, ends = [], []
        first, count, start = self._root.following, len(words), 0
        while start < count:
            node = first.get(words[start])
            row = UNLISTED
            start = reach = start + 1
            while node is not None:
                if node.row != UNLISTED:
                    row, start = node.row, reach
                node = node.following.get(words[reach]) if reach < count else None
                reach += 1
            rows.append(row)
            ends.append(start)
        return rows, ends
