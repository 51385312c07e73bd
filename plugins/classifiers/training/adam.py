"""Adam (Kingma and Ba 2015), in place, on all of an array or on the rows that a batch touched."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FIRST_DECAY, SECOND_DECAY, EPSILON = 0.9, 0.999, 1e-8
FLOOR = 1e-15
"""Added to gradients, so that no moment decays to a denormal number, which is slow."""


class Adam:
    def __init__(self, values: NDArray[Any], rate: float) -> None:
        self.values, self.rate = values, rate
        self.first, self.second = np.zeros_like(values), np.zeros_like(values)
        self.steps = np.zeros((), np.int64)

    def state(self, name: str) -> dict[str, NDArray[Any]]:
        """The live arrays, to be saved or to be filled from a checkpoint."""
        parts = ("values", "first", "second", "steps")
        return {f"{name}_{part}": getattr(self, part) for part in parts}

    def step(self, gradient: NDArray[Any], rows: NDArray[Any] | None = None) -> None:
        """`rows` must be distinct. The other rows, and their moments, stay as they are."""
        if rows is None:
            self._update(self.values, self.first, self.second, gradient)
            return
        wholes = (self.values, self.first, self.second)
        values, first, second = parts = [whole.take(rows, axis=0) for whole in wholes]
        self._update(values, first, second, gradient)
        for whole, part in zip(wholes, parts, strict=True):
            whole[rows] = part

    def _update(
        self, values: NDArray[Any], first: NDArray[Any], second: NDArray[Any], gradient: Any
    ) -> None:
        self.steps += 1
        steps = int(self.steps)
        correction = (1 - SECOND_DECAY**steps) ** 0.5
        work = gradient + FLOOR
        work *= 1 - FIRST_DECAY
        first *= FIRST_DECAY
        first += work
        work *= work
        work *= (1 - SECOND_DECAY) / (1 - FIRST_DECAY) ** 2
        second *= SECOND_DECAY
        second += work
        np.sqrt(second, out=work)
        work += EPSILON * correction
        np.divide(first, work, out=work)
        work *= self.rate * correction / (1 - FIRST_DECAY**steps)
        values -= work
