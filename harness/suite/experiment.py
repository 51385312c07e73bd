"""A suite's question about one dataset, checked in full before any model runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..contract.dataset import Dataset, Split
from ..contract.labels import LabelMap
from ..contract.metric import BoundMetric, bind
from ..contract.options import Options
from ..contract.plugin import ClassifierPlugin, Traits
from ..contract.truth import Truth
from ..support.errors import UserError, under
from .datasets import load_datasets
from .loading import ClassifierEntry, Suite, require_known
from .validation import validate_settings

CHEAP_SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Candidate:
    """A classifier with one set of options, as it would run on one dataset."""

    entry: ClassifierEntry
    options: Options
    traits: Traits
    seeds: tuple[int, ...]
    aliases: Mapping[str, str]


@dataclass(frozen=True)
class Study:
    name: str
    plugin: str
    dataset: Dataset
    splits: list[str]
    """Those to predict."""
    train_sizes: list[int]
    metrics: list[BoundMetric]
    candidates: dict[str, list[Candidate]]
    """By classifier: one, or each of a sweep's."""
    trained_on: dict[str, list[str]]

    @cached_property
    def truths(self) -> dict[str, Truth]:
        """For every labelled split, scored or not."""
        labelled = [name for name, split in self.dataset.splits.items() if split.labels is not None]
        return {name: Truth.of(self.dataset, name) for name in labelled}

    @cached_property
    def scored(self) -> list[str]:
        """The labelled splits to score: the headline first and train last."""
        place = {"test": 0, "dev": 1, "train": 3}
        labelled = [name for name in self.splits if self.dataset.splits[name].labels is not None]
        return sorted(labelled, key=lambda name: place.get(name, 2))

    @property
    def headline(self) -> str | None:
        return self.scored[0] if self.scored else None


def load_studies(suite: Suite) -> list[Study]:
    datasets = load_datasets(suite)
    known = dict.fromkeys(split for dataset in datasets.values() for split in dataset.splits)
    require_known(suite.settings.splits or [], known, "splits: there is no split")
    tables = suite.settings.classifiers
    runs_on = {name: table.get("datasets") or list(datasets) for name, table in tables.items()}
    validate_settings(suite.settings, datasets, runs_on, suite.registry)
    return [
        _study(suite, name, dataset)
        for name, dataset in datasets.items()
        if suite.classifiers_for(name)
    ]


def _study(suite: Suite, name: str, dataset: Dataset) -> Study:
    settings, registry = suite.settings, suite.registry
    try:
        metrics = bind(settings.metrics, registry.metrics, dataset.labels, dataset.positive)
    except UserError as error:
        raise UserError(f"metrics, for {name}: {error}{registry.broken_note()}") from None
    splits = [split for split in dataset.splits if split in (settings.splits or [split])]
    if not splits:
        raise UserError(f"splits: {name} has none of them, only {', '.join(dataset.splits)}.")
    candidates, trained_on = {}, {}
    notes = list(dataset.notes)
    for entry in suite.classifiers_for(name):
        with under(f"classifiers.{entry.name}" + (f", on {name}" * (len(suite.datasets) > 1))):
            candidates[entry.name] = [
                _candidate(entry, options, dataset, settings.seeds) for options in entry.trials
            ]
            if entry.common.trained_on is not None:
                trained_on[entry.name] = _texts_of(entry.common.trained_on, dataset, notes)
    plugin = suite.datasets[name].plugin.name
    sizes = sorted(settings.train_sizes or [])
    dataset = replace(dataset, notes=tuple(dict.fromkeys(notes)))
    return Study(name, plugin, dataset, splits, sizes, metrics, candidates, trained_on)


def _texts_of(sources: list[Any], dataset: Dataset, notes: list[str]) -> list[str]:
    if not sources:
        return []
    from ..reading import read_texts

    return [text for s in sources for text in read_texts(s, dataset.text_columns, notes.append)]


def traits_of(plugin: ClassifierPlugin, options: Options, dataset: Dataset) -> Traits:
    if isinstance(plugin.traits, Traits):
        return plugin.traits
    try:
        return plugin.traits(options, replace(dataset, splits=_without_held_out_labels(dataset)))
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"The plugin {plugin.name!r} failed: {error!r}") from error


def _without_held_out_labels(dataset: Dataset) -> dict[str, Split]:
    return {n: s if n == "train" else replace(s, labels=None) for n, s in dataset.splits.items()}


def _candidate(
    entry: ClassifierEntry, options: Options, dataset: Dataset, suite_seeds: list[int] | None
) -> Candidate:
    if entry.common.labels:
        # The suite has said what the model's labels mean; the corpus's own values must not.
        dataset = replace(dataset, aliases={})
    traits = traits_of(entry.plugin, options, dataset)
    LabelMap(dataset.labels, entry.common.labels).codes(traits.labels or ())
    if traits.trains and dataset.folds is None:
        _require_training_rows(dataset)
    dev = dataset.splits.get("dev")
    if entry.common.sweep and (dev is None or dev.labels is None):
        raise UserError(
            "A sweep is chosen on a labelled dev split, and this dataset has none. "
            "Give it one or, in place of cross-validation, set `folds = 0`."
        )
    default = CHEAP_SEEDS[:1] if traits.costly else CHEAP_SEEDS
    seeds = tuple(entry.common.seeds or suite_seeds or default) if traits.random else (0,)
    return Candidate(entry, options, traits, seeds, dataset.aliases)


def _require_training_rows(dataset: Dataset) -> None:
    train = dataset.splits.get("train")
    if train is None or train.labels is None:
        raise UserError("It trains, but the dataset has no labelled split named `train`.")
    if len(set(train.labels)) < 2:
        raise UserError(
            f"It trains, but every row of train is {train.labels[0]!r}. Add rows of other classes."
        )
