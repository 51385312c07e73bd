"""Datasets of the Hugging Face Hub, or saved by the `datasets` library."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

import harness
from harness import reading

from .dividing import DividingOptions, divided


class HuggingFaceOptions(DividingOptions):
    path: harness.NameOrPath = Field(
        description="A name on the Hub, or a folder: from `save_to_disk`, or of data files."
    )
    config: str | None = Field(
        default=None, description="The configuration, where there are several."
    )
    revision: str | None = Field(default=None, description="A commit, branch or tag on the Hub.")
    splits: dict[str, str] = Field(
        default={},
        description='The splits to use, as in `{ train = "train", dev = "validation_matched" }`. '
        "Default: all, with `validation` as `dev`.",
    )


def load(options: HuggingFaceOptions) -> harness.Dataset:
    found, info = _fetch(options)
    splits = _chosen(found, options)
    lone = list(splits) == ["train"]
    if options.split is not None and not lone:
        raise harness.UserError(f"split: {options.path} has splits already. Remove `split`.")
    sources = {name: s if isinstance(s, Path) else _arrow(s) for name, s in splits.items()}
    read = reading.read_splits(sources, options, by_column=lone)
    on_hub = isinstance(options.path, str)
    about = harness.About(
        title=str(options.path) if on_hub else Path(options.path).name,
        description=info.description,
        terms=info.license,
        citation=info.citation,
        url=f"https://huggingface.co/datasets/{options.path}" if on_hub else info.homepage,
    )
    whole = lone and read.columns["train"].split is None
    return divided(replace(read.dataset, about=about), "train" if whole else "", options)


def _fetch(options: HuggingFaceOptions) -> tuple[dict[str, Any], Any]:
    """Each split, as a `datasets.Dataset` or a file's path, and their `DatasetInfo`."""
    try:
        import datasets
    except ImportError:
        raise harness.UserError(
            "This plugin needs `datasets`: install harness's `huggingface` extra."
        ) from None
    path = options.path
    saved = isinstance(path, Path) and any(
        (path / name).is_file() for name in ("dataset_dict.json", "state.json")
    )
    if isinstance(path, Path) and not path.is_dir():
        raise harness.UserError(f'path: {path} is a file. Read it with plugin = "files".')
    if isinstance(path, Path) and options.revision:
        raise harness.UserError(f"revision: {path} is a folder, which has none. Remove it.")
    if saved and options.config:
        raise harness.UserError(f"config: {path} is a saved dataset, which has none. Remove it.")
    try:
        if saved:
            found = datasets.load_from_disk(str(path))
        elif isinstance(path, Path) and (files := _plain_files(datasets, path, options.config)):
            return files, datasets.DatasetInfo()
        else:
            found = _load_dataset(datasets, options)
    except Exception as error:
        raise harness.UserError(
            f"Cannot load {path}: {error}\nCheck `path` and `config`. With no network, give a "
            "folder written by `save_to_disk`."
        ) from error
    splits = {str(k): v for k, v in found.items()} if isinstance(found, dict) else {"train": found}
    return splits, next(iter(splits.values())).info


def _plain_files(datasets: Any, folder: Path, config: str | None) -> dict[str, Path]:
    """A CSV or JSON file for each split, if no dataset card says how to read them."""
    if config or (folder / "README.md").exists():
        return {}
    builder = datasets.load_dataset_builder(str(folder))
    files = builder.config.data_files
    if builder.name not in ("csv", "json") or any(len(paths) > 1 for paths in files.values()):
        return {}
    return {str(split): Path(paths[0]) for split, paths in files.items()}


def _load_dataset(datasets: Any, options: HuggingFaceOptions) -> Any:
    arguments = (str(options.path), options.config)
    found = datasets.load_dataset(*arguments, revision=options.revision)
    if next(iter(found.values())).info.builder_name != "csv":
        return found
    # By default pandas takes the class `None` for a missing value, and the label `01` for 1.
    exact: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}
    if not datasets.load_dataset_builder(
        *arguments, revision=options.revision, **exact
    ).info.features:
        names = next(iter(found.values())).column_names
        exact["features"] = datasets.Features(dict.fromkeys(names, datasets.Value("string")))
    return datasets.load_dataset(*arguments, revision=options.revision, **exact)


def _chosen(found: dict[str, Any], options: HuggingFaceOptions) -> dict[str, Any]:
    """The splits under the suite's names, train first: it is where columns are inferred."""
    for theirs in options.splits.values():
        if theirs not in found:
            hint = harness.nearest(theirs, found)
            raise harness.UserError(f"splits: {options.path} has no split {theirs!r}. {hint}")
    names = dict(options.splits)
    for theirs in () if names else found:
        ours = reading.split_name(theirs)
        names[theirs if ours in names or ours in found else ours] = theirs
    return {ours: found[names[ours]] for ours in sorted(names, key=lambda name: name != "train")}


def _arrow(split: Any) -> Any:
    """The rows as an Arrow table, whose metadata holds the `ClassLabel` names."""
    metadata = split.features.arrow_schema.metadata
    return split.with_format("arrow")[:].replace_schema_metadata(metadata)


@harness.hookimpl
def harness_datasets() -> list[harness.DatasetPlugin]:
    summary = "A Hugging Face dataset, by its name on the Hub or from a folder."
    return [harness.DatasetPlugin("huggingface", summary, load, HuggingFaceOptions)]
