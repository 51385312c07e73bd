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
    """The rows of one split, as parallel lists."""

    texts: list[str]
    labels: list[str] | None = None
    """None for an unlabelled split."""
    ids: list[str] = field(default_factory=list)
    """Unique within the split. Default: the row numbers, from 0."""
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
        """A split of some of the rows.

        Args:
            rows: Their positions, in the order wanted.
        """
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
        """A hash of the split's content."""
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
    """The file format in which a leaderboard takes predictions for an unlabelled split."""

    id_column: str = "id"
    prediction_column: str = "prediction"
    separator: str = ","
    values: Mapping[str, str] = field(default_factory=dict)
    """Maps a label name to the value written, where they differ."""


@dataclass(frozen=True)
class Dataset:
    """Named splits. Where there is `train` but no `dev`, harness holds one out."""

    splits: Mapping[str, Split]
    labels: tuple[str, ...] = ()
    """The classes in the order shown. Default: the splits' labels, sorted."""
    positive: str | None = None
    """The positive class of a binary task. Default: one named like `yes`, else the rarer."""
    about: About = About()
    notes: tuple[str, ...] = ()
    """Sentences for the report: what was skipped, merged or held out."""
    made: tuple[str, ...] = ()
    """The splits that harness made, as opposed to those that came with the data."""
    folds: NDArray[np.int64] | None = None
    """For cross-validation: the fold of each row of `test`, which is the only labelled split."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Maps a value in the source files to its label name, where they differ."""
    submission: Submission = Submission()
    rival_ids: str | None = None
    """A column of the source files that an outside system could have mistaken for the ids."""
    text_columns: tuple[str, ...] = ()
    """The columns of the source files that make a text. Other files of texts are read by them."""
    positive_is_arbitrary: bool = False
    """harness chose `positive` as the rarer of two classes that are nearly equal in size."""
    task: Task = SINGLE_LABEL
    """How many labels a row has."""
    encoding: str | None = None
    """The encoding that the suite sets for the source files, and so for other files of texts."""
    split_seed: int = 0
    """The seed with which a dev split is held out of train, where there is none."""
    inferred: Mapping[str, str] = field(default_factory=dict)
    """What was inferred and not configured, as in `{"label column": "'queue'"}`. A run prints
    it on one line."""
    unsampled: "Dataset | None" = None
    """Where a suite's `sample` has narrowed the held-out splits, the dataset before it did."""
