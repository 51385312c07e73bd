"""Texts as token ids, in batches of similar length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..features.tokens import Array, Runs, Vocabulary

UNKNOWN_ROW = 0
MAX_BATCH_TOKENS = 4_096


@dataclass(frozen=True)
class Encoded:
    ids: Array
    """Rows of the embedding table, end to end."""
    starts: Array
    lengths: Array
    """The tokens that are read. An empty text is read as one unknown token."""
    truncated: Array

    @classmethod
    def of(cls, tokens: Runs, vocabulary: Vocabulary, max_tokens: int) -> "Encoded":
        ids = np.append(vocabulary.encode(tokens) + 1, np.int32(UNKNOWN_ROW))
        starts = np.where(tokens.lengths, tokens.offsets[:-1], len(ids) - 1)
        return cls(ids, starts, tokens.lengths.clip(1, max_tokens), tokens.lengths > max_tokens)

    def padded(self, rows: Array) -> Array:
        """(position, text). A text's last token pads it, so that no other row is touched."""
        lengths = self.lengths[rows]
        positions = np.arange(lengths.max())[:, None]
        return self.ids[self.starts[rows] + np.minimum(positions, lengths - 1)]

    def longest_first(self) -> Iterator[Array]:
        order = np.argsort(-self.lengths, kind="stable")
        while len(order):
            size = max(1, MAX_BATCH_TOKENS // self.lengths[order[0]])
            yield order[:size]
            order = order[size:]
