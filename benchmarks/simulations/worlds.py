"""Made-up rows and models, of any size, for timings and for tests that need no corpus."""

from dataclasses import dataclass

import numpy as np

from harness.contract.predicted import Predicted
from harness.contract.truth import Truth

SHARED = 0.6
"""The part of a row's noise that all models have in common."""
SHARPNESS = 1.3
"""1 would be calibrated; more is over-confident."""


@dataclass(frozen=True)
class World:
    """A model sees `skill` on the true class, plus normal noise on every class."""

    shares: tuple[float, ...]
    skill: float

    def draw(self, rows: int, fits: int = 1, seed: int = 0) -> tuple[Truth, list[Predicted]]:
        """A split, and on it so many fits of equal skill."""
        random, classes = np.random.default_rng(seed), len(self.shares)
        codes = random.choice(classes, rows, p=self.shares)
        common, drawn = random.standard_normal((rows, classes), np.float32), []
        for _ in range(fits):
            own = random.standard_normal((rows, classes), np.float32)
            seen = SHARED**0.5 * common + (1 - SHARED) ** 0.5 * own
            seen[np.arange(rows), codes] += self.skill
            weights = np.exp(SHARPNESS * (self.skill * seen + np.log(self.shares)))
            drawn.append(Predicted(weights.argmax(axis=1), weights / weights.sum(axis=1)[:, None]))
        return Truth(tuple(map(str, range(classes))), codes), drawn


BALANCED = World((0.5, 0.5), 1.8)
RARE = World((0.9, 0.1), 2.2)
THREE = World((0.63, 0.21, 0.16), 1.8)
MANY = World(tuple(np.linspace(1, 2, 77) / 115.5), 3.5)
