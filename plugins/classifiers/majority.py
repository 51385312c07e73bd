"""The majority-class baseline, which any model should beat."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness


class Majority(harness.Classifier[harness.Options]):
    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        assert train.labels is not None
        self.shares = np.array([train.labels.count(label) for label in self.labels]) / len(train)

    def predict(self, texts: list[str]) -> NDArray[Any]:
        return np.tile(self.shares, (len(texts), 1))

    def facts(self) -> harness.Facts:
        return harness.Facts(parameters=int(np.count_nonzero(self.shares)))

    def save(self, folder: Path) -> None:
        np.save(folder / "shares.npy", self.shares)

    def load(self, folder: Path) -> None:
        self.shares = np.load(folder / "shares.npy")


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    return [
        harness.ClassifierPlugin(
            "majority",
            "Always the most frequent training label, with the class priors as probabilities.",
            Majority,
            traits=harness.Traits(stateless=True, fingerprint=""),
            baseline=True,
        )
    ]
