"""One dataset with its validated classifiers, metrics, splits and behavioural tests."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from ..contract.dataset import Dataset
from ..contract.metric import BoundMetric
from ..contract.options import Options
from ..contract.plugin import ClassifierPlugin, Traits
from ..contract.truth import Truth
from ..support.errors import UnknownLabel, UserError, calling_plugin, require_known, under
from .datasets import load_datasets
from .loading import ClassifierEntry, Suite
from .probes import Probe, plan_probes
from .registry import Registry
from .schema import Settings
from .validation import bind_metrics, validate_on_dataset, validate_references

DEFAULT_SEEDS = (0, 1, 2)
FindTraits = Callable[[ClassifierEntry, Options, Dataset], Traits]
"""Calls `traits_of` in a process where the user's code may run."""


@dataclass(frozen=True)
class Candidate:
    """A classifier with one set of options, as it would run on one dataset."""

    entry: ClassifierEntry = field(compare=False)
    options: Options = field(compare=False)
    traits: Traits
    seeds: tuple[int, ...] = (0,)
    aliases: Mapping[str, str] = field(default_factory=dict)
    trained_on: Sequence[str] | None = None
    """The texts of the suite's `trained_on` files; None where the suite does not say."""
    shown_options: Mapping[str, Any] = field(default_factory=dict)
    """Its options as plain values, for the results."""
    stores_unsampled: bool = False
    """Its stored predictions are for whole splits, of which a sample is scored."""


@dataclass(frozen=True)
class Experiment:
    name: str
    plugin: str
    dataset: Dataset
    settings: Settings
    registry: Registry
    candidates: Mapping[str, list[Candidate]] = field(default_factory=dict)
    """By classifier: one candidate, or one for each trial of a sweep."""

    @cached_property
    def splits(self) -> list[str]:
        """The splits to predict."""
        wanted = self.settings.splits or self.dataset.splits
        return [split for split in self.dataset.splits if split in wanted]

    @cached_property
    def scored(self) -> list[str]:
        """The labelled splits to score: the headline first and train last."""
        place = {"test": 0, "dev": 1, "train": 3}
        labelled = [name for name in self.splits if self.dataset.splits[name].labels]
        return sorted(labelled, key=lambda name: place.get(name, 2))

    @property
    def headline(self) -> str | None:
        """The split of the leaderboard: `test` where it has labels, else `dev`."""
        return next(iter(self.scored), None)

    @cached_property
    def truths(self) -> dict[str, Truth]:
        """For every labelled split, scored or not."""
        labelled = [name for name, split in self.dataset.splits.items() if split.labels is not None]
        return {name: Truth.of(self.dataset, name) for name in labelled}

    @cached_property
    def metrics(self) -> list[BoundMetric]:
        """The suite's metrics. The first is the primary metric, which ranks the classifiers."""
        return bind_metrics(self.settings.metrics, self.registry.metrics, self.dataset)

    @cached_property
    def probes(self) -> list[Probe]:
        return plan_probes(self.settings, self.name, self.dataset, self.headline, self.registry)

    def metric(self, name: str) -> BoundMetric:
        return bind_metrics([name], self.registry.metrics, self.dataset)[0]


def load_experiments(suite: Suite, find_traits: FindTraits) -> list[Experiment]:
    """An experiment for each dataset that a classifier runs on. All datasets are validated."""
    settings, datasets = suite.settings, load_datasets(suite)
    known = [split for dataset in datasets.values() for split in dataset.splits]
    require_known(settings.splits, known, "splits: there is no split")
    validate_references(settings)
    experiments = [
        _experiment(suite, name, dataset, find_traits) for name, dataset in datasets.items()
    ]
    for each in experiments:
        if each.candidates and not each.splits:
            splits = ", ".join(each.dataset.splits)
            raise UserError(f"splits: {each.name} has none of them, only {splits}.")
        validate_on_dataset(settings, each.name, each.dataset, each.probes, suite.registry.metrics)
    return [each for each in experiments if each.candidates]


def _experiment(suite: Suite, name: str, dataset: Dataset, find_traits: FindTraits) -> Experiment:
    settings, registry = suite.settings, suite.registry
    try:
        if suite.classifiers_for(name):
            bind_metrics(settings.metrics, registry.metrics, dataset)
    except UserError as error:
        raise UserError(f"metrics, for {name}: {error}{registry.broken_note()}") from None
    candidates, notes = {}, list(dataset.notes)
    where = f", on {name}" if len(suite.datasets) > 1 else ""
    for entry in suite.classifiers_for(name):
        with under(f"classifiers.{entry.name}{where}"):
            dataset.task.require(entry.plugin.tasks, f"The plugin {entry.plugin.name!r}")
            trained_on = _texts_of(entry.common.trained_on, dataset, notes)
            candidates[entry.name] = [
                _candidate_under_sampling(suite, entry, options, dataset, trained_on, find_traits)
                for options in entry.trials
            ]
    dataset = replace(dataset, notes=tuple(dict.fromkeys(notes)))
    plugin = suite.datasets[name].plugin.name
    return Experiment(name, plugin, dataset, settings, registry, candidates)


def _texts_of(sources: list[Any] | None, dataset: Dataset, notes: list[str]) -> list[str] | None:
    if not sources:
        return sources
    from ..reading import read_texts

    columns, encoding = dataset.text_columns, dataset.encoding
    return [text for s in sources for text in read_texts(s, columns, notes.append, encoding)]


def traits_of(plugin: ClassifierPlugin, options: Options, dataset: Dataset) -> Traits:
    """The plugin's traits. A function that computes them sees no held-out labels."""
    if isinstance(plugin.traits, Traits):
        return plugin.traits
    splits = {
        name: split if name == "train" else replace(split, labels=None)
        for name, split in dataset.splits.items()
    }
    with calling_plugin(plugin.name):
        return plugin.traits(options, replace(dataset, splits=splits, unsampled=None))


def _candidate_under_sampling(
    suite: Suite,
    entry: ClassifierEntry,
    options: Options,
    dataset: Dataset,
    trained_on: list[str] | None,
    find_traits: FindTraits,
) -> Candidate:
    """Stored predictions may be for the whole splits, or for just the rows of their samples."""
    on = partial(_candidate, suite, entry, options, trained_on=trained_on, find_traits=find_traits)
    if dataset.unsampled is None:
        return on(dataset)
    try:
        candidate = on(dataset.unsampled)
    except UserError:
        with suppress(UserError):
            if (candidate := on(replace(dataset, unsampled=None))).traits.stored:
                return candidate
        raise
    return replace(candidate, stores_unsampled=candidate.traits.stored)


def _candidate(
    suite: Suite,
    entry: ClassifierEntry,
    options: Options,
    dataset: Dataset,
    trained_on: list[str] | None,
    find_traits: FindTraits,
) -> Candidate:
    common, aliases = entry.common, {**dataset.aliases, **entry.common.labels}
    if common.labels:
        # The suite has said what the model's labels mean; the corpus's own values must not.
        dataset = replace(dataset, aliases={})
    traits = find_traits(entry, options, dataset)
    common.label_map(dataset).predicted_codes(traits.labels or ())
    if entry.plugin.validate:
        try:
            with calling_plugin(entry.plugin.name):
                entry.plugin.validate(options, replace(dataset, aliases=aliases))
        except UnknownLabel as error:
            if common.unknown != "wrong":
                raise UserError(f'{error} To score it as wrong, set unknown = "wrong".') from None
    if traits.trains and dataset.folds is None:
        _require_training_rows(dataset)
    dev = dataset.splits.get("dev")
    if common.sweep and (dev is None or dev.labels is None):
        raise UserError(
            "A sweep is chosen on a labelled dev split, and this dataset has none. "
            "Give it one or, in place of cross-validation, set `folds = 0`."
        )
    if common.seeds and traits.fingerprint is None:
        # harness cannot see whether the user's own model draws at random, but its table says so.
        traits = replace(traits, random=True)
    default = (0,) if traits.costly else DEFAULT_SEEDS
    seeds = tuple(common.seeds or suite.settings.seeds or default) if traits.random else (0,)
    given = {key: value for key, value in common if key in common.model_fields_set}
    shown = suite.plain(dict(options) | given | {"plugin": entry.plugin.name})
    return Candidate(entry, options, traits, seeds, dataset.aliases, trained_on, shown)


def _require_training_rows(dataset: Dataset) -> None:
    train = dataset.splits.get("train")
    if train is None or train.labels is None:
        raise UserError("It trains, but the dataset has no labelled split named `train`.")
    if len(set(train.labels)) < 2:
        raise UserError(
            f"It trains, but every row of train is {train.labels[0]!r}. Add rows of other classes."
        )
