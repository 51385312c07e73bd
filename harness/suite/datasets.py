"""Loads a dataset through its plugin, validates it, and fills in the defaults."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..contract.dataset import Dataset
from ..contract.labels import label_key
from ..splitting import hold_out
from ..support.errors import UserError, calling_plugin, listing, nearest, under
from ..wording import series
from .loading import DatasetEntry, Suite, dataset_entry
from .registry import Registry
from .sampling import sampled_rows

DEV_SHARE = 0.1
AFFIRMATIVE = {"positive", "pos", "1", "+1", "true", "yes"}
USUAL_ORDER = {"train": 0, "dev": 1, "test": 2}


def load_dataset(plugin: str, **options: Any) -> Dataset:
    """The dataset that a table with this plugin and these options would give a suite."""
    return _prepare(dataset_entry(plugin, options, Registry.load(), Path.cwd()))


def load_datasets(suite: Suite) -> dict[str, Dataset]:
    datasets = {}
    for name, entry in suite.datasets.items():
        with under(f"datasets.{name}"):
            datasets[name] = _prepare(entry)
    return datasets


def _prepare(entry: DatasetEntry) -> Dataset:
    with calling_plugin(entry.plugin.name):
        dataset = entry.plugin.load(entry.options)
    if not isinstance(dataset, Dataset) or not dataset.splits:
        raise UserError(f"The plugin {entry.plugin.name!r} must return a Dataset with a split.")
    dataset = _with_dev(_with_positive(_with_labels(dataset)))
    names = sorted(dataset.splits, key=lambda name: USUAL_ORDER.get(name, len(USUAL_ORDER)))
    dataset = replace(dataset, splits={name: dataset.splits[name] for name in names})
    return _sampled(dataset, entry.common.sample) if entry.common.sample else dataset


def _sampled(dataset: Dataset, size: int) -> Dataset:
    """An unlabelled split is not scored, and a submission needs all its rows, so it stays whole."""
    rows = {
        name: sampled_rows(split, size, dataset.split_seed)
        for name, split in dataset.splits.items()
        if name != "train" and split.labels is not None and len(split) > size
    }
    if not rows:
        return dataset
    sizes = series([f"{name}'s {len(dataset.splits[name]):,}" for name in rows])
    return replace(
        dataset,
        splits={n: s.take(rows[n]) if n in rows else s for n, s in dataset.splits.items()},
        folds=None if dataset.folds is None else dataset.folds[rows.get("test", slice(None))],
        notes=(*dataset.notes, f"Scores are on a seeded sample of {size:,} of {sizes} rows."),
        unsampled=dataset,
    )


def _with_labels(dataset: Dataset) -> Dataset:
    found: set[str] = set()
    for name, split in dataset.splits.items():
        if not len(split):
            raise UserError(f"The split {name!r} has no rows.")
        if len(set(split.ids)) < len(split):
            repeated = Counter(split.ids).most_common(1)[0][0]
            raise UserError(f"The id {repeated!r} is on several rows of {name!r}.")
        found.update(split.labels or ())
    if not all(isinstance(label, str) for label in found):
        raise UserError("Labels must be strings: their names.")
    labels = tuple(dataset.labels or sorted(found))
    if unknown := sorted(found.difference(labels)):
        raise UserError(f"Rows have the labels {listing(unknown)}, not among {listing(labels)}.")
    if len(labels) < 2:
        raise UserError(f"A dataset needs two or more classes; this has {listing(labels) or 0}.")
    return replace(dataset, labels=labels)


def _task_classes(dataset: Dataset) -> tuple[str, ...]:
    """The classes, less those found only in an extra split, which leave a binary task binary."""
    if len(dataset.labels) == 2:
        return dataset.labels
    usual: set[str] = set()
    extra: set[str] = set()
    for name, split in dataset.splits.items():
        found = usual if name in USUAL_ORDER else extra
        found.update(split.labels or ())
    kept = tuple(label for label in dataset.labels if label not in extra - usual)
    return kept if len(kept) >= 2 else dataset.labels


def _with_positive(dataset: Dataset) -> Dataset:
    if dataset.positive is not None and dataset.positive not in dataset.labels:
        hint = nearest(dataset.positive, dataset.labels)
        raise UserError(f"positive: there is no label {dataset.positive!r}. {hint}")
    classes = _task_classes(dataset)
    if dataset.positive is not None and len(classes) > 2:
        note = (
            f"With {len(classes)} classes `positive` is not used, and `f1` and the like are means "
            f"over all. `f1:{dataset.positive}` is one class's."
        )
        return replace(dataset, positive=None, notes=(*dataset.notes, note))
    if dataset.positive is not None or len(classes) != 2:
        return dataset
    named = [label for label in classes if label_key(label) in AFFIRMATIVE]
    arbitrary = False
    if len(named) == 1:
        positive = named[0]
    else:
        counts = Counter(label for split in dataset.splits.values() for label in split.labels or ())
        positive = min(reversed(classes), key=counts.__getitem__)
        arbitrary = _near_equal(*sorted(counts[label] for label in classes))
    note = f"The positive class is taken to be {positive!r}; the option `positive` sets another."
    inferred = {**dataset.inferred, "positive class": repr(positive)}
    return replace(
        dataset,
        positive=positive,
        positive_is_arbitrary=arbitrary,
        notes=(*dataset.notes, note),
        inferred=inferred,
    )


def _near_equal(fewer: int, more: int) -> bool:
    """Whether another sample, or an edit of the data, could well make the other class the rarer."""
    standard_error = (more + fewer) ** 0.5  # Of their difference, as in a sign test.
    return more - fewer < 3 * standard_error or fewer > 0.4 * (more + fewer)


def _with_dev(dataset: Dataset) -> Dataset:
    train = dataset.splits.get("train")
    if train is None or train.labels is None or "dev" in dataset.splits:
        return dataset
    rest, dev = hold_out(train, DEV_SHARE, dataset.split_seed, dataset.task)
    if not len(dev) or len(set(rest.labels or ())) < 2:
        return dataset
    note = f"There is no dev split, so {len(dev):,} of train's {len(train):,} rows were held out."
    return replace(
        dataset,
        splits={**dataset.splits, "train": rest, "dev": dev},
        made=(*dataset.made, "dev"),
        notes=(*dataset.notes, note),
    )
