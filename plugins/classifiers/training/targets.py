"""Training labels as numbers. A class that training lacks is left out, and never predicted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from .options import ClassWeight, by_label


@dataclass(frozen=True)
class Targets:
    labels: tuple[str, ...]
    classes: NDArray[Any]
    """The positions in `labels` of the classes in the training rows."""
    codes: NDArray[Any]
    """Each row's position in `classes`."""

    @classmethod
    def of(cls, train: harness.Split, labels: Sequence[str]) -> "Targets":
        present = set(train.labels or ())
        classes = np.flatnonzero([label in present for label in labels])
        if len(classes) < 2:
            raise harness.UserError(
                f"Training needs rows of at least two classes, but has only "
                f"{harness.listing(present) or 'unlabelled ones'}. Add rows of another class."
            )
        return cls(
            tuple(labels), classes, _codes(train, [label for label in labels if label in present])
        )

    def encode(self, split: harness.Split) -> NDArray[Any]:
        """The codes of another split's rows; -1 for a class that training lacks."""
        return _codes(split, [self.labels[place] for place in self.classes])

    def class_weights(self, class_weight: ClassWeight) -> NDArray[Any]:
        if class_weight == "balanced":
            weights = len(self.codes) / (len(self.classes) * np.bincount(self.codes))
        else:
            table = class_weight if isinstance(class_weight, dict) else {}
            given = by_label("class_weight", table, self.labels)
            weights = np.array([given.get(self.labels[place], 1.0) for place in self.classes])
        return weights.astype(np.float32)


def _codes(split: harness.Split, names: list[str]) -> NDArray[Any]:
    code = {name: position for position, name in enumerate(names)}
    return np.array([code.get(label, -1) for label in split.labels or ()], np.int64)


def widened(columns: NDArray[Any], classes: NDArray[Any], labels: Sequence[str]) -> NDArray[Any]:
    """From a column for each training class to one for each label, with zeros for the others."""
    if len(classes) == len(labels):
        return columns
    wide = np.zeros((len(columns), len(labels)), columns.dtype)
    wide[:, classes] = columns
    return wide
