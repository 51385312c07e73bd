"""Texts as sets of character 5-grams: their MinHash sketches and exact Jaccard similarity.

Case, spacing and punctuation are left out, so `Doesn't` and `does n't` are alike in any script.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

NGRAM_SIZE = 5
BINS = 64
# A batch's arrays should stay in the processor's cache.
BATCH_CHARACTERS = 1 << 17
_PADDING = "\0" * (NGRAM_SIZE - 1)
_NO_GRAM = np.uint32(0xFFFFFFFF)


def sketch(texts: Sequence[str]) -> NDArray[np.uint8]:
    """A MinHash signature of `BINS` bytes for each text; zeros for a blank one.

    The share of equal bytes in two signatures estimates the texts' Jaccard similarity. This is
    one-permutation hashing (Li, Owen and Zhang, 2012): each n-gram is hashed only once.
    """
    sketches = np.zeros((len(texts), BINS), np.uint8)
    for batch in _batches(_lengths(texts)):
        hashes, owners, blank = _grams(texts[batch])
        lowest = np.full((BINS, len(blank)), _NO_GRAM)
        cells = (hashes >> 26).astype(np.intp) * len(blank) + owners
        np.minimum.at(lowest.reshape(-1), cells, hashes)
        values = np.maximum(lowest.astype(np.uint8), 1) * (lowest != _NO_GRAM)
        sketches[batch] = (_fill_empty_bins(values) * ~blank).T
    return sketches


def similarity(first: Sequence[str], second: Sequence[str]) -> NDArray[np.float64]:
    """The Jaccard similarity of each text in `first` with its counterpart in `second`."""
    result = np.zeros(len(first))
    for batch in _batches(_lengths(first) + _lengths(second)):
        size = batch.stop - batch.start
        grams = np.sort(np.concatenate([_gram_set(first[batch]), _gram_set(second[batch])]))
        pairs = grams >> 32
        shared = np.bincount(pairs[1:][grams[1:] == grams[:-1]], minlength=size)
        result[batch] = shared / (np.bincount(pairs, minlength=size) - shared)
    return result


def _lengths(texts: Sequence[str]) -> NDArray[np.int64]:
    return np.fromiter(map(len, texts), np.int64, len(texts)) + len(_PADDING)


def _batches(lengths: NDArray[np.int64]) -> Iterator[slice]:
    starts = np.flatnonzero(np.diff(np.cumsum(lengths) // BATCH_CHARACTERS, prepend=-1))
    return (slice(*ends) for ends in pairwise([*starts.tolist(), len(lengths)]))


def _gram_set(texts: Sequence[str]) -> NDArray[np.int64]:
    """Each text's distinct grams, with the text's position in the high bits."""
    hashes, owners, _ = _grams(texts)
    grams = np.sort(owners << 32 | hashes)
    return grams[np.diff(grams, prepend=-1) != 0]


def _grams(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.intp], NDArray[np.bool]]:
    """Every gram's hash and its text's position, and which texts are blank."""
    codes = _code_points(texts)
    count = len(codes) - len(_PADDING)
    hashes = np.zeros(count, np.uint32)
    for offset in range(NGRAM_SIZE):
        hashes += codes[offset : offset + count]
        hashes *= np.uint32(0x9E3779B1)
    hashes ^= hashes >> 15
    hashes *= np.uint32(0x85EBCA6B)
    hashes ^= hashes >> 13
    sizes = np.diff(np.flatnonzero(codes == 0)[:: len(_PADDING)])
    return hashes, np.repeat(np.arange(len(texts)), sizes), sizes == len(_PADDING)


def _code_points(texts: Sequence[str]) -> NDArray[np.uint32]:
    """The normalised code points, with padding around each text so that no n-gram spans two."""
    joined = _PADDING.join(["", *(text.replace("\0", "") for text in texts), ""])
    folded = unicodedata.normalize("NFKC", joined).casefold()
    codes = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes.compress(_is_kept().take(codes, mode="clip"))


@cache
def _is_kept() -> NDArray[np.bool]:
    """Whether each code point is kept. The last entry stands for all later ones, such as emoji."""
    kinds = (unicodedata.category(chr(code))[0] for code in range(1, 0x10000))
    return np.array([True, *(kind in "LMNS" for kind in kinds), True])


@cache
def _donors() -> NDArray[Any]:
    return np.random.default_rng(0).permuted(np.tile(np.arange(BINS), (BINS, 1)), axis=1)


def _fill_empty_bins(values: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Densification: an empty bin copies another, in an order that is the same for every text."""
    for donors in _donors():
        if values.all():
            break
        values += values[donors] * (values == 0)
    return values
