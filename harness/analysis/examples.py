"""Which rows are shown as examples, and how much of their text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.dataset import Dataset
from ..results import RowRef
from ..wording import shorten

EXAMPLES = 5
MAX_CHARACTERS = 300


def excerpt(text: str, start: int = 0) -> str:
    """`text`, truncated so that the character at `start` is still shown."""
    if len(text) > MAX_CHARACTERS and start > MAX_CHARACTERS // 2:
        text = "…" + text[start - MAX_CHARACTERS // 4 :]
    return shorten(text, MAX_CHARACTERS)


def some(rows: NDArray[Any], limit: int = EXAMPLES) -> list[int]:
    """A seeded sample of `rows`, in order."""
    if len(rows) > limit:
        rows = np.sort(np.random.default_rng(0).choice(rows, limit, replace=False))
    return rows.tolist()


def row_ref(dataset: Dataset, split: str, row: int) -> RowRef:
    rows = dataset.splits[split]
    label = None if rows.labels is None else rows.labels[row]
    return RowRef(split=split, id=rows.ids[row], text=excerpt(rows.texts[row]), label=label)
