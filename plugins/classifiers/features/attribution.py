"""Shares each feature's contribution among the tokens that it spans."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

import harness

from .ngrams import NGrams
from .options import TokenOptions
from .tokens import (
    PATTERNS,
    UNKNOWN,
    Array,
    Runs,
    lowercased,
    offsets_of,
    split_characters,
    split_tokens,
    split_words,
)
from .vectoriser import Vectoriser


@dataclass(frozen=True)
class Pieces:
    """Texts as they are shown: their tokens, and whatever else stands between the spaces."""

    shown: list[str]
    is_token: Array
    widths: Array
    """In characters once the case is lowered, with the space at either end of a word."""
    offsets: Array
    """Where each text's pieces start."""

    @classmethod
    def of(cls, words: Runs, options: TokenOptions) -> "Pieces":
        cut = [
            _cut(word, lowered, options)
            for word, lowered in zip(words.names, lowercased(words.names, options), strict=True)
        ]
        by_word = [cut[word] for word in words.ids.tolist()]
        pieces = [piece for word in by_word for piece in word]
        return cls(
            [piece[0] for piece in pieces],
            np.array([piece[1] for piece in pieces], bool),
            np.array([piece[2] for piece in pieces], np.int64),
            offsets_of(list(map(len, by_word)))[words.offsets],
        )

    def explanations(self, method: str, scores: Array) -> list[harness.Explanation]:
        return [
            harness.Explanation(method, self.shown[start:end], scores[start:end].tolist())
            for start, end in zip(self.offsets[:-1], self.offsets[1:], strict=True)
        ]


def _cut(word: str, lowered: str, options: TokenOptions) -> list[tuple[str, bool, int]]:
    source = word if len(word) == len(lowered) else lowered
    pieces, start = [], 0
    for place, part in enumerate(PATTERNS[options.tokens].split(lowered)):
        if part:
            end = start + len(part)
            width = len(part) + (start == 0) + (end == len(lowered))
            pieces.append((source[start:end], place % 2 == 1, width))
            start = end
    return pieces


def explain(
    vectoriser: Vectoriser, texts: list[str], contributions: csr_array, method: str
) -> list[harness.Explanation]:
    """From a contribution for each text and feature to one for each token, with the same sum."""
    words, options = split_words(texts), vectoriser.options
    pieces = Pieces.of(words, options)
    scores, first = np.zeros(len(pieces.shown)), 0
    for features in vectoriser.features:
        own = contributions[:, first : first + len(features.ngrams)]
        first += len(features.ngrams)
        if features.kind == "word":
            tokens = split_tokens(words, options)
            scores[pieces.is_token] += _spread(features.ngrams, tokens, tokens.offsets, own)
        else:
            letters = split_characters(lowercased(words.names, options)).take(words.ids)
            shares = _spread(features.ngrams, letters, letters.offsets[words.offsets], own)
            owners = np.repeat(np.arange(len(scores)), pieces.widths)
            scores += np.bincount(owners, shares, len(scores))
    return pieces.explanations(method, scores)


def _spread(ngrams: NGrams, runs: Runs, text_offsets: Array, contributions: csr_array) -> Array:
    """An equal share for each occurrence of a feature in a text, and for each of its symbols."""
    contributions.sort_indices()
    texts = np.repeat(np.arange(len(text_offsets) - 1), np.diff(text_offsets))
    shares = np.zeros(len(texts))
    for length, columns in ngrams.columns(ngrams.find(runs)):
        starts = np.flatnonzero(columns != UNKNOWN)
        if len(starts):
            cells = texts[starts] * len(ngrams) + columns[starts]
            _, inverse, repeats = np.unique(cells, return_inverse=True, return_counts=True)
            each = contributions[texts[starts], columns[starts]] / (repeats[inverse] * length)
            for step in range(length):
                shares[starts + step] += each
    return shares
