"""A feature matrix that need not be multiplied out.

A text has some ten times as many character n-grams as words. Keeping them as the product
(texts x words) (words x n-grams) saves that factor in memory and in every pass of a solver.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from .tokens import Array, offsets_of

MAX_CHUNK_ENTRIES = 250_000


@dataclass(frozen=True)
class Block:
    """The features of one kind: `rows @ spelling`, or just `rows`."""

    rows: csr_array
    spelling: csr_array | None = None
    """The count of each character n-gram in each distinct word."""

    @property
    def width(self) -> int:
        return (self.rows if self.spelling is None else self.spelling).shape[1]

    def times(self, weights: Array) -> Array:
        return self.rows @ (weights if self.spelling is None else self.spelling @ weights)

    def transposed_times(self, values: Array) -> Array:
        totals = self.rows.T @ values
        return totals if self.spelling is None else self.spelling.T @ totals

    def take(self, rows: Array | slice) -> csr_array:
        return self.rows[rows] if self.spelling is None else self.rows[rows] @ self.spelling

    def squared(self) -> "Block":
        """Each factor's entries squared: the product's too, but where words share an n-gram."""
        return Block(squared(self.rows), None if self.spelling is None else squared(self.spelling))

    def chunks(self) -> Iterator[csr_array]:
        """All rows, multiplied out a few at a time."""
        return map(self.take, _slices(self.rows.indptr))

    def to_arrays(self) -> dict[str, Array]:
        return {
            f"{name}_{part}": np.asarray(getattr(matrix, part))
            for name, matrix in (("rows", self.rows), ("spelling", self.spelling))
            if matrix is not None
            for part in ("data", "indices", "indptr", "shape")
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Block":
        def read(name: str) -> csr_array:
            parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
            return csr_array(parts, shape=tuple(arrays[f"{name}_shape"]))

        return cls(read("rows"), read("spelling") if "spelling_data" in arrays else None)


@dataclass(frozen=True)
class Matrix:
    """Blocks side by side: a row for each text, a column for each feature."""

    blocks: list[Block]

    def __len__(self) -> int:
        return self.blocks[0].rows.shape[0]

    @property
    def width(self) -> int:
        return sum(block.width for block in self.blocks)

    def by_block(self, values: Array) -> list[Array]:
        """`values`, which has a row for each feature, cut into each block's."""
        return np.split(values, offsets_of([block.width for block in self.blocks])[1:-1])

    def times(self, weights: Array) -> Array:
        first, *others = map(Block.times, self.blocks, self.by_block(weights))
        return sum(others, first)

    def transposed_times(self, values: Array) -> Array:
        return np.concatenate([block.transposed_times(values) for block in self.blocks])

    def take(self, rows: Array | slice) -> csr_array:
        """These rows, multiplied out."""
        parts = [block.take(rows) for block in self.blocks]
        return parts[0] if len(parts) == 1 else hstack(parts, format="csr")

    def in_order(self, order: Array) -> Iterator[tuple[Array, csr_array]]:
        """The rows at `order`, multiplied out a few at a time, each chunk with its positions."""
        sizes = np.sum([np.diff(block.rows.indptr)[order] for block in self.blocks], axis=0)
        for part in _slices(offsets_of(sizes)):
            yield order[part], self.take(order[part])


def squared(matrix: csr_array) -> csr_array:
    """Unlike SciPy's `power`, this neither sorts nor copies the indices."""
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)


def _slices(offsets: Array) -> Iterator[slice]:
    """Ranges of rows with about equal numbers of entries."""
    marks = np.linspace(0, offsets[-1], int(offsets[-1]) // MAX_CHUNK_ENTRIES + 2)[1:-1]
    edges = np.unique([0, *np.searchsorted(offsets, marks), len(offsets) - 1]).tolist()
    return map(slice, edges[:-1], edges[1:])
