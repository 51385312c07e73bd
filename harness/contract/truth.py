"""A split's true labels as arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset
from .predicted import Codes, Predicted, encode
from .task import SINGLE_LABEL, Task


@dataclass(frozen=True)
class Truth:
    """The true labels of a split, encoded by its task."""

    labels: tuple[str, ...]
    codes: Codes
    groups: Codes | None = None
    """Numbered from 0 without gaps."""
    positive: int | None = None
    task: Task = SINGLE_LABEL

    @classmethod
    def of(cls, dataset: Dataset, split: str) -> "Truth":
        rows = dataset.splits[split]
        assert rows.labels is not None
        return cls(
            dataset.labels,
            dataset.task.encode(rows.labels, dataset.labels),
            None if rows.groups is None else encode(rows.groups, list(dict.fromkeys(rows.groups))),
            None if dataset.positive is None else dataset.labels.index(dataset.positive),
            dataset.task,
        )

    def take(self, rows: NDArray[Any]) -> "Truth":
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]
        return replace(self, codes=self.codes[rows], groups=groups)

    def correct(self, predicted: Predicted) -> NDArray[np.bool]:
        """Whether each row's prediction is correct."""
        return self.task.correct(self.codes, predicted.codes)
