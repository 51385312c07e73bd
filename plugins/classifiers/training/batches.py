"""The order in which an epoch takes its rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def in_batches(rows: NDArray[Any], size: int) -> list[NDArray[Any]]:
    return np.split(rows, range(size, len(rows), size))


def bucketed_batches(
    lengths: NDArray[Any], size: int, bucket: int, random: np.random.Generator
) -> list[NDArray[Any]]:
    """Shuffled batches with little padding: each `bucket` of them has its rows sorted by length."""
    order = random.permutation(len(lengths))
    order = order[np.lexsort((lengths[order], np.arange(len(order)) // (size * bucket)))]
    batches = in_batches(order, size)
    return [batches[place] for place in random.permutation(len(batches))]


def batch_size_for(rows: int, largest: int, scale: float) -> int:
    """It grows as the root of `rows`, so that a small training set still gets enough steps."""
    return int(np.clip(scale * rows**0.5, 2, largest))
