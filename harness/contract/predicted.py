"""A fit's predictions as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int64]
NO_ANSWER = -1
"""The code of a row that got no answer: wrong for its true class, and a false positive for none."""


@dataclass(frozen=True)
class Predicted:
    """One fit's predictions on one split, in the corpus's labels and their order."""

    codes: Codes
    probabilities: NDArray[np.floating[Any]] | None = None

    def take(self, rows: NDArray[Any]) -> "Predicted":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predicted(self.codes[rows], probabilities)


def encode(values: Sequence[str], names: Sequence[str]) -> Codes:
    """The position in `names` of each value."""
    position = {name: code for code, name in enumerate(names)}
    return np.fromiter(map(position.__getitem__, values), np.int64, len(values))
