"""What a dataset plugin returns. Labels are names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..support.digests import digest
from .task import SINGLE_LABEL, Task

T = TypeVar("T")


@dataclass(frozen=True)
class Split:
    """Rows, as parallel lists."""

    texts: list[str]
    labels: list[str] | None = None
    """None for an unlabelled split."""
    ids: list[str] = field(default_factory=list)
    """Unique within the split. Left out, they are the rows' numbers from 0."""
    groups: list[str] | None = None
    """Rows of one group stay on one side of any split made, and are resampled together."""
    columns: Mapping[str, list[str]] = field(default_factory=dict)
    """Further columns that the suite asked to keep, for slices."""

    def __post_init__(self) -> None:
        if not self.ids:
            object.__setattr__(self, "ids", list(map(str, range(len(self.texts)))))
        parts = {"labels": self.labels, "ids": self.ids, "groups": self.groups, **self.columns}
        for name, values in parts.items():
            if values is not None and len(values) != len(self.texts):
                raise ValueError(f"A split has {len(self.texts)} texts but {len(values)} {name}.")

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Split":
        """The rows at these positions, in this order."""
        positions = np.asarray(rows, dtype=np.int64).tolist()

        def pick(values: list[T]) -> list[T]:
            return [values[position] for position in positions]

        return Split(
            pick(self.texts),
            None if self.labels is None else pick(self.labels),
            pick(self.ids),
            None if self.groups is None else pick(self.groups),
            {name: pick(values) for name, values in self.columns.items()},
        )

    @cached_property
    def digest(self) -> str:
        return digest(self)


@dataclass(frozen=True)
class About:
    """Where the data come from, for the report and the model cards."""

    title: str = ""
    description: str = ""
    terms: str = ""
    citation: str = ""
    url: str = ""


@dataclass(frozen=True)
class Submission:
    """The form in which a leaderboard takes predictions for an unlabelled split."""

    id_column: str = "id"
    prediction_column: str = "prediction"
    separator: str = ","
    values: Mapping[str, str] = field(default_factory=dict)
    """Label name to the value written, where they differ."""


@dataclass(frozen=True)
class Dataset:
    """Named splits. Where there is `train` but no `dev`, the harness holds one out."""

    splits: Mapping[str, Split]
    labels: tuple[str, ...] = ()
    """The classes in the order shown. Left out, they are the splits' labels, sorted."""
    positive: str | None = None
    """The class that `f1` is about. Left out, it is the rarer of two."""
    about: About = About()
    notes: tuple[str, ...] = ()
    """Sentences for the report: what was skipped, merged or held out."""
    made: tuple[str, ...] = ()
    """The splits that the harness made, as against those that were given or published."""
    folds: NDArray[np.int64] | None = None
    """For cross-validation: the fold of each row of `test`, then the only labelled split."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """A value in the source files to its label name, where they differ."""
    submission: Submission = Submission()
    rival_ids: str | None = None
    """A column of the source files that an outside system could have taken for the ids."""
    text_columns: tuple[str, ...] = ()
    """The columns of the source files that make a text. Other files of texts are read by them."""
    task: Task = SINGLE_LABEL
    """How many labels a row has."""
