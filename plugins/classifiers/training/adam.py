"""Adam (Kingma and Ba 2015), in place, on all of an array or on the rows that a batch touched.

`mlp` needs it to run without torch. `ablstm` uses it too: torch's fused Adam with SparseAdam took
2.3 times as long a step, and 1.2 s more to import.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
FLOOR = 1e-15
"""Added to gradients, so that no moment decays to a denormal number, which is slow."""


class Adam:
    def __init__(self, values: NDArray[Any], learning_rate: float) -> None:
        self.values, self.learning_rate = values, learning_rate
        self.first, self.second = np.zeros_like(values), np.zeros_like(values)
        """The moving averages of the gradient and of its square."""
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
        correction = (1 - BETA2**steps) ** 0.5
        work = gradient + FLOOR
        work *= 1 - BETA1
        first *= BETA1
        first += work
        work *= work
        work *= (1 - BETA2) / (1 - BETA1) ** 2
        second *= BETA2
        second += work
        np.sqrt(second, out=work)
        work += EPSILON * correction
        np.divide(first, work, out=work)
        work *= self.learning_rate * correction / (1 - BETA1**steps)
        values -= work
