"""From texts to weighted word and character n-grams, computed once for all who need the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, vstack

import harness

from .matrix import Block, Matrix, squared
from .ngrams import NGrams, tally
from .options import FeatureOptions
from .tokens import Array, Runs, Vocabulary, lowercased, split_characters, split_tokens, split_words

Arrays = dict[str, Array]
Kind = Literal["word", "char"]

MIN_TEXTS_CACHED = 2_000
"""Fewer are quicker to compute again than to store and read."""


@dataclass(frozen=True)
class Features:
    """The vocabulary and IDF of one kind of n-gram."""

    kind: Kind
    ngrams: NGrams
    idf: Array
    key: str
    """Stands for the code, options and texts that it was learnt from."""

    def name(self, column: int) -> str:
        symbols = self.ngrams.spell(column)
        if self.kind == "word":
            return " ".join(symbols)
        return f"[{''.join(symbols).replace(' ', '_')}]"

    def to_arrays(self) -> Arrays:
        arrays = {
            "symbols": self.ngrams.symbols.to_array(),
            "idf": self.idf,
            "key": np.array(self.key),
            **{f"keys{length}": keys for length, keys in enumerate(self.ngrams.keys, 2)},
        }
        return {f"{self.kind}_{name}": array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, kind: Kind, lengths: tuple[int, int]) -> "Features":
        keys = [arrays[f"{kind}_keys{length}"] for length in range(2, lengths[1] + 1)]
        ngrams = NGrams(Vocabulary.from_array(arrays[f"{kind}_symbols"]), keys, lengths[0])
        return cls(kind, ngrams, arrays[f"{kind}_idf"], str(arrays[f"{kind}_key"]))


class Vectoriser:
    def __init__(self, options: FeatureOptions, context: harness.Context) -> None:
        self.options = options
        self.context = context
        self.features: list[Features] = []
        asked: dict[Kind, Any] = {"word": options.word_ngrams, "char": options.char_ngrams}
        self._lengths = {kind: lengths for kind, lengths in asked.items() if lengths}

    def fit_transform(self, texts: Sequence[str]) -> Matrix:
        words, data = cache(lambda: split_words(texts)), harness.digest(texts)
        settings = self.options.model_dump(
            include=FeatureOptions.model_fields.keys() - {"word_ngrams", "char_ngrams"}
        )
        code = harness.source_digest(__file__)
        self.features, blocks = [], []
        for kind, lengths in self._lengths.items():
            key = harness.digest(code, kind, lengths, settings, data)
            arrays = self.context.shared(key, partial(self._learn, kind, words, key))
            self.features.append(Features.from_arrays(arrays, kind, lengths))
            blocks.append(Block.from_arrays(arrays))
        matrix = Matrix(blocks)
        if not matrix.width:
            raise harness.UserError(
                "The training texts give no features. Check that the text column is the right "
                "one, or relax `tokens`, `min_count` or the n-gram lengths."
            )
        return matrix

    def transform(self, texts: Sequence[str]) -> Matrix:
        words = cache(lambda: split_words(texts))
        data = harness.digest(texts) if len(texts) >= MIN_TEXTS_CACHED else None
        blocks = []
        for features in self.features:
            compute = partial(self._apply, features, words)
            key = harness.digest(features.key, data)
            blocks.append(
                Block.from_arrays(self.context.shared(key, compute) if data else compute())
            )
        return Matrix(blocks)

    def names(self) -> Sequence[str]:
        return _Names(self.features)

    def to_arrays(self) -> Arrays:
        return {name: array for f in self.features for name, array in f.to_arrays().items()}

    def restore(self, arrays: Arrays) -> None:
        self.features = [Features.from_arrays(arrays, *item) for item in self._lengths.items()]

    def _learn(self, kind: Kind, words: Callable[[], Runs], key: str) -> Arrays:
        runs, options = self._runs(kind, words()), self.options
        run_counts = np.bincount(words().ids) if kind == "char" else None
        ngrams, found = NGrams.learn(
            runs, self._lengths[kind], options.min_count, options.max_ngrams, run_counts
        )
        block = _block(kind, ngrams.count(found, runs), words())
        del found, runs
        idf = _idf(block) if options.weighting == "tfidf" else np.empty(0, np.float32)
        return Features(kind, ngrams, idf, key).to_arrays() | self._weighted(block, idf).to_arrays()

    def _apply(self, features: Features, words: Callable[[], Runs]) -> Arrays:
        runs = self._runs(features.kind, words())
        counts = features.ngrams.count(features.ngrams.find(runs), runs)
        return self._weighted(_block(features.kind, counts, words()), features.idf).to_arrays()

    def _runs(self, kind: Kind, words: Runs) -> Runs:
        if kind == "word":
            return split_tokens(words, self.options)
        return split_characters(lowercased(words.names, self.options))

    def _weighted(self, block: Block, idf: Array) -> Block:
        """Changes `block` in place, since it may be most of the memory in use."""
        if self.options.weighting == "binary":
            if block.spelling is not None:
                block = Block(vstack(list(block.chunks()), format="csr"))
            block.rows.data[:] = 1
        elif self.options.weighting == "tfidf":
            if self.options.sublinear:
                np.log(block.rows.data, out=block.rows.data)
                block.rows.data += 1
            by_feature = block.rows if block.spelling is None else block.spelling
            by_feature.data *= idf[by_feature.indices]
            norms = np.sqrt(np.concatenate([squared(part).sum(axis=1) for part in block.chunks()]))
            block.rows.data /= np.repeat(np.where(norms, norms, 1), np.diff(block.rows.indptr))
        return block


def _block(kind: Kind, counts: csr_array, words: Runs) -> Block:
    if kind == "word":
        return Block(counts)
    return Block(tally(words.ids.copy(), words.offsets, len(words.names)), counts)


def _idf(block: Block) -> Array:
    """Smoothed, as scikit-learn's is."""
    frequencies = sum(np.bincount(chunk.indices, minlength=block.width) for chunk in block.chunks())
    return (np.log((1 + block.rows.shape[0]) / (1 + frequencies)) + 1).astype(np.float32)


class _Names(Sequence[str]):
    """Spells a feature only when asked: a report shows a few of up to a million."""

    def __init__(self, features: list[Features]) -> None:
        self.features = features
        self.sizes = [len(part.ngrams) for part in features]

    def __len__(self) -> int:
        return sum(self.sizes)

    def __getitem__(self, index: Any) -> Any:
        column = range(len(self))[index]
        if isinstance(column, range):
            return [self[each] for each in column]
        if column < self.sizes[0]:
            return self.features[0].name(column)
        return self.features[1].name(column - self.sizes[0])
