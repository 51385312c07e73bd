"""Turns a study into jobs, each under a key that covers all that can change its answers."""

import math
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..contract.dataset import Split
from ..contract.labels import LabelMap
from ..splitting import hold_out, nested_subsets
from ..suite.datasets import DEV_SHARE
from ..suite.experiment import Candidate, Study
from ..suite.loading import Suite
from ..suite.sampling import EXPLAINED, EXPLAINED_CHARACTERS, EXPLAINED_IN_TRAIN, sampling_order
from ..support.cache import Cache
from ..support.digests import digest
from ..support.errors import UserError
from .job import Job, Recipe, Shard
from .keys import identity

SHARD_ROWS = 100_000
COSTLY_SHARD_ROWS = 2_048
PASSING = "this run:"

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Target:
    """Texts to predict: a split, a fold of one, or a behavioural test's."""

    name: str
    split: Split
    rows: Rows | None = None
    """For a fold: where its rows are in the whole split."""
    truth: Rows | None = None
    probe: bool = False


@dataclass(frozen=True)
class Part:
    """A job, and where its answers belong."""

    job: Job
    train_size: int | None
    places: list[tuple[Target, slice]]
    """For each of the job's shards."""


@dataclass
class Round:
    """Rows to fit on, and the targets of that fit: one round, or one for each fold."""

    train: Split | None
    dev: Split | None
    targets: list[Target]
    subsets: dict[int, Split] = field(default_factory=dict)


def _round(rows: Split, uses_dev: bool, targets: list[Target]) -> Round:
    """Under cross-validation, only a model that needs dev rows gives up training rows for them."""
    train, dev = hold_out(rows, DEV_SHARE, 0) if uses_dev else (rows, None)
    return Round(train, dev or None, targets)


@dataclass
class Planner:
    study: Study
    suite: Suite
    cache: Cache | None
    scratch: Cache
    probes: Mapping[str, list[str]] = field(default_factory=dict)
    _identities: dict[int, str] = field(default_factory=dict)
    _rounds: dict[bool, list[Round]] = field(default_factory=dict)

    def check(self) -> None:
        """Raises now what would otherwise be raised after a sweep had run."""
        for candidates in self.study.candidates.values():
            for candidate in filter(lambda candidate: candidate.traits.trains, candidates):
                self._training_rounds(candidate.traits.uses_dev)

    def parts(self, candidate: Candidate, owner: str) -> list[Part]:
        """Every fit of a candidate: each seed, train size and fold."""
        traits = candidate.traits
        rounds = self._training_rounds(traits.uses_dev) if traits.trains else [self._whole(False)]
        probes = [] if traits.stored else self._probes
        parts = []
        for seed in candidate.seeds:
            first = seed == candidate.seeds[0]
            for round_ in rounds:
                targets = round_.targets + (probes if first and round_ is rounds[0] else [])
                fit = (candidate, owner, seed)
                parts.append(self._part(*fit, round_.train, round_.dev, targets, explain=first))
                held_out = [t for t in round_.targets if t.name != "train" and t.truth is not None]
                parts += [
                    self._part(*fit, subset, round_.dev, held_out, size=size)
                    for size, subset in (round_.subsets if traits.trains else {}).items()
                ]
        if traits.exports and traits.trains and self.study.dataset.folds is not None:
            parts.append(self.single(candidate, owner, [], candidate.seeds[0]))
        return parts

    def single(self, candidate: Candidate, owner: str, targets: list[Target], seed: int) -> Part:
        """One fit on all the training rows."""
        whole = self._whole(candidate.traits.uses_dev)
        fit = (candidate, owner, seed)
        return self._part(*fit, whole.train, whole.dev, targets)

    def target(self, name: str) -> Target:
        truth = self.study.truths.get(name)
        return Target(name, self.study.dataset.splits[name], truth=truth.codes if truth else None)

    @cached_property
    def _plugin_folders(self) -> dict[str, Path]:
        registry, named = self.suite.registry, self.suite.settings.plugins
        sources = {name: registry.source("classifiers", name) for name in registry.classifiers}
        return {name: file.parent for name, file in sources.items() if file in named}

    @cached_property
    def _probes(self) -> list[Target]:
        return [
            Target(name, Split(texts), probe=True) for name, texts in self.probes.items() if texts
        ]

    def _whole(self, uses_dev: bool) -> Round:
        """All the training rows, which under cross-validation are all the labelled ones."""
        splits = self.study.dataset.splits
        targets = [self.target(name) for name in self.study.splits]
        if self.study.dataset.folds is not None:
            return _round(splits["test"], uses_dev, targets)
        dev = splits["dev"] if "dev" in self.study.truths else None
        return Round(splits.get("train"), dev, targets)

    def _training_rounds(self, uses_dev: bool) -> list[Round]:
        folds = self.study.dataset.folds
        uses_dev = uses_dev and folds is not None
        if uses_dev not in self._rounds:
            whole = self._whole(uses_dev)
            rounds = [whole]
            if folds is not None:
                rounds = [self._fold(folds, fold, uses_dev) for fold in np.unique(folds)]
            for round_ in rounds:
                assert round_.train is not None
                round_.subsets = self._subsets(round_.train)
            if folds is not None and (others := [t for t in whole.targets if t.name != "test"]):
                rounds.append(Round(whole.train, whole.dev, others))
            self._rounds[uses_dev] = rounds
        return self._rounds[uses_dev]

    def _fold(self, folds: Rows, fold: int, uses_dev: bool) -> Round:
        pool, rows = self.study.dataset.splits["test"], np.flatnonzero(folds == fold)
        rest = pool.take(np.flatnonzero(folds != fold))
        if len(set(rest.labels or ())) < 2:
            raise UserError(f"datasets.{self.study.name}: a fold has only one class to train on.")
        target = Target("test", pool.take(rows), rows, self.study.truths["test"].codes[rows])
        return _round(rest, uses_dev, [target] if "test" in self.study.splits else [])

    def _subsets(self, train: Split) -> dict[int, Split]:
        sizes = self.study.train_sizes
        if sizes and sizes[-1] > len(train):
            raise UserError(
                f"train_sizes: {sizes[-1]:,} is more than the {len(train):,} rows that "
                f"{self.study.name} has to train on. List smaller sizes; all rows are always run."
            )
        sizes = [size for size in sizes if size < len(train)]
        rows = nested_subsets(train, sizes, 0) if sizes else {}
        subsets = {size: train.take(rows[size]) for size in sizes}
        for size, subset in subsets.items():
            if len(set(subset.labels or ())) < 2:
                raise UserError(f"train_sizes: {size} rows hold only one class. Take more.")
        return subsets

    def _identity(self, candidate: Candidate) -> str:
        """Without a cache key, a name that lasts for this run."""
        if id(candidate) not in self._identities:
            lasting = self.cache and identity(candidate, self.study.dataset, self.suite.registry)
            self._identities[id(candidate)] = lasting or f"{PASSING}{uuid.uuid4().hex}"
        return self._identities[id(candidate)]

    def _part(
        self,
        candidate: Candidate,
        owner: str,
        seed: int,
        train: Split | None,
        dev: Split | None,
        targets: list[Target],
        size: int | None = None,
        explain: bool = False,
    ) -> Part:
        traits, common, dataset = candidate.traits, candidate.entry.common, self.study.dataset
        train = train if traits.trains else None
        dev = dev if traits.trains and traits.uses_dev else None
        known_as = self._identity(candidate)
        key = digest(known_as, seed, train and train.digest, dev and dev.digest)
        recipe = Recipe(
            candidate.entry.plugin,
            candidate.options,
            traits,
            LabelMap(dataset.labels, common.labels),
            dataset.positive,
            candidate.aliases,
            common.preprocess,
            common.depends_on or [],
            self._plugin_folders.get(candidate.entry.plugin.name),
        )
        step = COSTLY_SHARD_ROWS if traits.costly else SHARD_ROWS
        places = [
            (target, slice(start, start + step))
            for target in targets
            for start in range(0, len(target.split), step)
        ]
        if traits.stored:
            places = [(target, slice(0, len(target.split))) for target in targets]
        shards = [self._shard(key, recipe, target, span, explain) for target, span in places]
        keep = not known_as.startswith(PASSING)
        store = self.cache if keep and self.cache else self.scratch
        job = Job(key, owner, recipe, store, keep, seed, train, dev, shards, common.timeout)
        return Part(job, size, places)

    def _shard(self, key: str, recipe: Recipe, target: Target, span: slice, explain: bool) -> Shard:
        texts, stored = target.split.texts[span], recipe.traits.stored
        quota, order, truth = 0, None, None
        if explain and target.truth is not None and not stored:
            turns = self._turns[target.name]
            wanted = EXPLAINED_IN_TRAIN if target.name == "train" else EXPLAINED
            wanted = min(wanted, EXPLAINED_CHARACTERS * len(texts) // (sum(map(len, texts)) + 1))
            quota = math.ceil(wanted * len(texts) / len(turns))
            order = np.argsort((turns if target.rows is None else turns[target.rows])[span])
            truth = target.truth[span]
        place = (target.name if stored else None, target.split.digest, span.start, span.stop)
        key = digest(key, recipe.labels.renames, place, quota)
        ids = target.split.ids[span] if stored else None
        return Shard(key, target.name, texts, ids, quota, order, truth)

    @cached_property
    def _turns(self) -> dict[str, Rows]:
        return {name: sampling_order(len(truth.codes)) for name, truth in self.study.truths.items()}
