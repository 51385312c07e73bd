"""The slices that the search tries: unigrams, bigrams, column values and extreme lengths."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...contract.dataset import Split
from ...contract.predicted import Codes
from ...suite.slices import BLANK, Selection, column_values, length_tails, rows_matching, where
from ..examples import excerpt

MIN_ROWS = 10
MAX_NGRAMS = 5000
# Scripts without spaces give a token for each character, as punctuation and emoji do.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_STANDS_ALONE = rf"[^\pL\pM\pN\s'’]|[{_UNSPACED}]"
SHAPES = {
    "digits": ("texts with a digit", r"\pN"),
    "links": ("texts with a link", r"https?://|www\."),
    "capitals": ("texts with a word in capitals", r"\p{Lu}{3}"),
    "non-ASCII": ("texts with a character beyond ASCII", r"[^\x00-\x7f]"),
}


def candidate_slices(split: Split) -> list[Selection]:
    """They depend only on the texts and columns, so choosing them cannot bias the tests."""
    texts = pa.array(split.texts, pa.large_string())
    candidates = [*_columns(split), *_ngrams(texts)]
    for name, (description, pattern) in SHAPES.items():
        candidates.append((name, description, rows_matching(texts, pattern)))
    for share in (0.02, 0.1):
        tails = length_tails(split.texts, share)
        candidates += [(f"{name}est {share:.0%}", words, rows) for name, words, rows in tails]
    return [
        Selection(excerpt(name), excerpt(description), "found", rows)
        for name, description, rows in candidates
        if MIN_ROWS <= len(rows) <= len(split) - MIN_ROWS
    ]


def _columns(split: Split) -> Iterator[tuple[str, str, Codes]]:
    for column in split.columns:
        for value, rows in column_values(split, column):
            if len(rows) >= MIN_ROWS:
                yield f"{column} = {value or BLANK}", f"texts {where(column, [value])}", rows


def _ngrams(texts: pa.Array) -> Iterator[tuple[str, str, Codes]]:
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), _STANDS_ALONE, r" \0 ")
    lists = pc.utf8_split_whitespace(spaced)
    tokens = pc.list_flatten(lists)
    filled = pc.not_equal(tokens, "")
    encoded = tokens.filter(filled).dictionary_encode()
    words, codes = encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)
    rows = pc.list_parent_indices(lists).filter(filled).to_numpy()
    for code, members in _most_frequent(codes, rows, len(texts)):
        yield _ngram_slice([words[code].as_py()], members)

    common = np.bincount(codes)[codes] >= MIN_ROWS
    paired = np.flatnonzero((rows[1:] == rows[:-1]) & common[1:] & common[:-1])
    pairs, codes = np.unique(codes[paired] * len(words) + codes[paired + 1], return_inverse=True)
    for code, members in _most_frequent(codes, rows[paired], len(texts)):
        yield _ngram_slice(
            [words[part].as_py() for part in divmod(pairs[code], len(words))], members
        )


def _ngram_slice(tokens: list[str], rows: Codes) -> tuple[str, str, Codes]:
    # From Thai on, single characters are those of scripts written without spaces.
    unspaced = all(len(token) == 1 and token >= "\u0e00" for token in tokens)
    separator = "" if unspaced else " "
    quoted = f"“{separator.join(tokens)}”"
    return quoted, f"texts with {quoted}", rows


def _most_frequent(codes: Codes, rows: Codes, row_count: int) -> Iterator[tuple[int, Codes]]:
    """The n-grams with the highest document frequency, each with its rows."""
    cells = np.sort(codes * row_count + rows)
    codes, rows = np.divmod(cells[np.diff(cells, prepend=-1) != 0], row_count)
    counts = np.bincount(codes)
    ends = np.cumsum(counts)
    frequent = np.flatnonzero(counts >= MIN_ROWS)
    for code in frequent[np.argsort(-counts[frequent], kind="stable")[:MAX_NGRAMS]]:
        yield code, rows[ends[code] - counts[code] : ends[code]]
