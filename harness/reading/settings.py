"""The options that say where rows are and how to read them."""

import codecs
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..contract.options import Options, SuitePath, existing_path

Format = Literal[
    "csv",
    "tsv",
    "json",
    "jsonl",
    "parquet",
    "feather",
    "xlsx",
    "pipes",
    "prefixed",
    "fasttext",
    "lines",
]
Column = str | PositiveInt
SPLIT_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# Keys that people write when they mean `path`, and so never a split's name.
NOT_SPLITS = {"csv", "data", "dataset", "file", "filename", "files", "folder", "input", "source"}


def split_name(name: str) -> str:
    """The standard name of a split: `dev` for `Validation` and the like.

    Args:
        name: As a file spells it. A name other than those of train, dev and test stays.
    """
    return SPLIT_SPELLINGS.get(name.strip().casefold(), name.strip())


class PairedFiles(Options):
    text: SuitePath = Field(description="A file of one text a line.")
    labels: SuitePath = Field(description="A file of one label a line, in the same order.")


def _is_frame(value: Any) -> bool:
    return hasattr(value, "__arrow_c_stream__")


def _parse_source(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | Path):
        return existing_path(Path(value), info)
    if isinstance(value, Mapping) and set(value) == {"text", "labels"}:
        return PairedFiles.model_validate(value, context=info.context)
    if isinstance(value, PairedFiles) or _is_frame(value):
        return value
    raise ValueError(
        'expected a path, { text = "texts.txt", labels = "labels.txt" } or a DataFrame, '
        f"not {value!r:.60}."
    )


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


# A file, a folder, `PairedFiles`, or a pandas, Polars or Arrow table.
Source = Annotated[Path | PairedFiles | Any, PlainValidator(_parse_source)]
Several = Annotated[tuple[Column, ...], BeforeValidator(_listed)]


class SplitSources(Options):
    """A key for each split."""

    train: Source | None = Field(default=None, description="The file for the train split.")
    dev: Source | None = Field(default=None, description="The file for the dev split.")
    test: Source | None = Field(default=None, description="The file for the test split.")
    splits: dict[str, Source] = Field(
        default={},
        description='Files for splits of other names. `ood = "ood.csv"` is short for '
        '`splits = { ood = "ood.csv" }`.',
    )

    @model_validator(mode="before")
    @classmethod
    def _gather_other_splits(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or not isinstance(values.get("splits", {}), Mapping):
            return values
        others = {key: value for key, value in values.items() if cls._names_a_split(key, value)}
        rest = {key: value for key, value in values.items() if key not in others}
        return {**rest, "splits": {**values.get("splits", {}), **others}} if others else values

    @classmethod
    def _names_a_split(cls, key: str, value: Any) -> bool:
        """A misspelt option must stay an unknown key, and not become a split."""
        if key in cls.model_fields or key in NOT_SPLITS:
            return False
        alike = get_close_matches(key, cls.model_fields, n=1, cutoff=0.75)
        if alike and not (alike[0] in SPLIT_SPELLINGS and key.startswith(alike[0])):
            return False
        if isinstance(value, str):
            return "." in value or "/" in value
        return isinstance(value, Path | Mapping | PairedFiles) or _is_frame(value)

    def sources(self) -> dict[str, Any]:
        usual = {"train": self.train, "dev": self.dev, "test": self.test}
        found = {name: source for name, source in usual.items() if source is not None}
        for name, source in self.splits.items():
            taken = split_name(name) in found or split_name(name) in self.splits
            found[name if taken else split_name(name)] = source
        return found

    @model_validator(mode="after")
    def _no_split_twice(self) -> "SplitSources":
        for name in ("train", "dev", "test"):
            if name in self.splits and getattr(self, name) is not None:
                raise ValueError(f"{name} is given twice, once under splits. Remove one.")
        return self


class FileSettings(Options):
    """How bytes become a table. Each is detected from the file where it is left out."""

    format: Format | None = Field(
        default=None,
        description="The format, where the file's name and content mislead. `pipes` is "
        "`label ||| text` lines, `prefixed` is a label, a space and the text, and `lines` is "
        "one text a line.",
    )
    separator: str | None = Field(
        default=None,
        description="The character between fields. Default: comma, tab, `;` or `|`, detected.",
    )
    quote: str | None = Field(
        default=None, description='The character around fields, or "" for none. Default: detected.'
    )
    encoding: str | None = Field(
        default=None,
        description="Such as `utf-8` or `shift_jis`. Default: detected.",
    )
    header: bool | None = Field(
        default=None, description="Whether a row of column names comes first. Default: detected."
    )
    sheet: str | None = Field(
        default=None,
        description="The sheet of a workbook. Default: the only one that holds a table.",
    )

    @field_validator("separator", "quote")
    @classmethod
    def _one_character(cls, value: str | None, info: ValidationInfo) -> str | None:
        if value is None or (value == "" and info.field_name == "quote"):
            return value
        value = "\t" if value in ("\\t", "tab") else value
        if len(value) != 1 or not value.isascii() or value in "\r\n":
            raise ValueError(f"expected one ASCII character, not {value!r}.")
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            "".encode(value or "utf-8")
        except LookupError:
            raise ValueError(f"{value!r} is not an encoding that Python knows.") from None
        return value and codecs.lookup(value).name


class RowSettings(Options):
    """How a table becomes rows. A column is its name, or its number from 1."""

    text: Several = Field(
        default=(),
        description="The text column, or several to join with a space: by name, or by number "
        "from 1. Default: inferred where unambiguous.",
    )
    label: Column | None = Field(
        default=None, description="The label column. Default: inferred where unambiguous."
    )
    labels: dict[str, str] = Field(
        default={},
        description='Value in the file to label name, as in `{ 0 = "negative" }`. Values given '
        'one name are merged, and rows whose value is given "" are left out.',
    )
    positive: str | None = Field(
        default=None, description="In a binary task, the class that `f1` is about."
    )
    id: Column | None = Field(
        default=None,
        description="A column of unique ids. Default: the row's number in its file, from 0.",
    )
    group: Column | None = Field(
        default=None,
        description="A column, such as the customer, whose rows stay on one side of any split "
        "made and are resampled together.",
    )
    split: Column | None = Field(
        default=None,
        description="In a single file, the column that names each row's split. Default: a "
        "column called `split` that names `train` or `test`.",
    )
    columns: Several = Field(default=(), description="Further columns to keep, for slices.")

    @field_validator("label", mode="before")
    @classmethod
    def _one_label(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            raise ValueError("multi-label data are not supported. Name one column of classes.")
        return value

    @field_validator("labels", "positive", mode="before")
    @classmethod
    def _numbers_as_names(cls, value: Any) -> Any:
        def name(item: Any) -> Any:
            return str(item) if isinstance(item, int | float) else item

        if isinstance(value, Mapping):
            return {name(key): name(item) for key, item in value.items()}
        return name(value)

    def named(self) -> list[Column]:
        """Every column that the options mention."""
        single = (self.label, self.id, self.group, self.split)
        return [*self.text, *filter(None, single), *self.columns]
