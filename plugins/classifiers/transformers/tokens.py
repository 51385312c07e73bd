"""Texts as token ids, and their division into batches."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The tokenizer's own records are many times the size of the ids that we keep.
CHUNK = 2048


@dataclass(frozen=True, slots=True)
class Row:
    ids: NDArray[np.int32]
    types: NDArray[np.int32] | None
    truncated: bool
    spans: list[tuple[int, int]] | None = None
    """Each token's character offsets; empty for a special token or one of the second text."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def key(self) -> bytes:
        return self.ids.tobytes() + (b"" if self.types is None else self.types.tobytes())


@dataclass(frozen=True)
class Reader:
    tokenizer: Any
    limit: int
    vocabulary: int | None = None
    """The rows of the embedding table. A special token past them is read as unknown."""

    def rows(
        self, texts: Sequence[str], seconds: Sequence[str] | None = None, spans: bool = False
    ) -> list[Row]:
        """A row for each text, or each pair. Of a pair, only the first text is truncated."""
        rows: list[Row] = []
        for start in range(0, len(texts), CHUNK):
            # The tokenizer refuses half of a surrogate pair, which JSON files can hold.
            sides = [
                [text.encode("utf-8", "replace").decode() for text in side[start : start + CHUNK]]
                for side in (texts, seconds)
                if side is not None
            ]
            # One token too many tells a text that was truncated from one that just fits.
            chunk = self._encode(sides, self.limit + 1, spans)
            if long := [at for at, row in enumerate(chunk) if len(row) > self.limit]:
                cut = self._encode([[side[at] for at in long] for side in sides], self.limit, spans)
                for at, row in zip(long, cut, strict=True):
                    chunk[at] = row
            rows += chunk
        return rows

    def _encode(self, sides: list[list[str]], length: int, spans: bool) -> list[Row]:
        encoded = self.tokenizer(
            *sides, truncation="only_first", max_length=length, return_attention_mask=False
        )
        types = encoded.get("token_type_ids")
        # A tokenizer that adds no special tokens leaves an empty text with nothing to read.
        filler = [self.tokenizer.eos_token_id or 0]
        if self.vocabulary and len(self.tokenizer) > self.vocabulary:
            unknown = self.tokenizer.unk_token_id or 0
            for ids in encoded["input_ids"]:
                ids[:] = [token if token < self.vocabulary else unknown for token in ids]
        return [
            Row(
                np.array(ids or filler, np.int32),
                None if types is None else np.array(types[at] or [0], np.int32),
                truncated=length == self.limit,
                spans=_spans(encoded.encodings[at]) if spans else None,
            )
            for at, ids in enumerate(encoded["input_ids"])
        ]


def _spans(encoding: Any) -> list[tuple[int, int]]:
    sides = zip(encoding.offsets, encoding.sequence_ids, strict=True)
    return [span if side == 0 else (0, 0) for span, side in sides] or [(0, 0)]


def batches(
    lengths: Sequence[int], kinds: Sequence[Hashable], budget: int, padded: bool
) -> Iterator[list[int]]:
    """Positions, longest first, in batches of one kind and at most `budget` tokens (or one row)."""
    by_kind: dict[Hashable, list[int]] = {}
    for at in sorted(range(len(lengths)), key=lambda at: -lengths[at]):
        by_kind.setdefault(kinds[at], []).append(at)
    for members in by_kind.values():
        batch: list[int] = []
        used = 0
        for at in members:
            if batch and used + lengths[batch[0] if padded else at] > budget:
                yield batch
                batch, used = [], 0
            batch.append(at)
            used += lengths[batch[0] if padded else at]
        yield batch
