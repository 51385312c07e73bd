"""The user's own data: one file to divide, or a file for each split."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field, model_validator

import harness
from harness import reading

from .dividing import DividingOptions, divided


class FilesOptions(DividingOptions, reading.FileSettings, reading.SplitSources):
    path: reading.Source | None = Field(
        default=None,
        description="One file or folder with all rows, in place of a file for each split. Like "
        'those, it may be `{ text = "texts.txt", labels = "labels.txt" }` or a DataFrame.',
    )

    @model_validator(mode="after")
    def _one_way_to_split(self) -> "FilesOptions":
        if self.path is None and not self.sources():
            raise ValueError('give `path` for one file, or a file a split: train = "train.csv".')
        if self.path is None and (self.folds or self.split is not None):
            raise ValueError("`folds` and `split` divide one file: give it as `path`.")
        given = {"train", "dev", "test"}.intersection(self.sources())
        if self.path is not None and given and self.split is None:
            raise ValueError(
                f"`path` is divided into train, dev and test, so {min(given)} cannot be given "
                "too. Write `train` in place of `path`."
            )
        return self


def load(options: FilesOptions) -> harness.Dataset:
    whole = options.path is not None
    sources = {"path": options.path} if whole else {}
    sources |= options.sources()
    read = reading.read_splits(sources, options, options, by_column=whole)
    data = read.dataset
    if not data.labels:
        raise reading.no_labels_error(next(iter(read.tables.values())))
    names = [Path(table.source).name for table in read.tables.values() if table.format != "table"]
    about = harness.About(description=f"Read from {', '.join(names) or 'a DataFrame'}.")
    return divided(replace(data, about=about, submission=_submission(read)), "path", options)


def _submission(read: reading.Reading) -> harness.Submission:
    """In the files' own terms. Row numbers are not headed `id` beside a column of that name."""
    chosen = next(iter(read.columns.values())).id
    other = any(table.find("id") for table in read.tables.values())
    values = {name: value for value, name in read.dataset.aliases.items()}
    return harness.Submission(chosen or ("row" if other else "id"), values=values)


@harness.hookimpl
def harness_datasets() -> list[harness.DatasetPlugin]:
    summary = "Your own files: CSV, TSV, JSON, Parquet, xlsx, lines of text, folders and more."
    return [harness.DatasetPlugin("files", summary, load, FilesOptions)]
