"""Turns an experiment into jobs, each under a key that covers all that can change its answers."""

import math
import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ..contract.account import Ledger
from ..contract.dataset import Dataset, Split
from ..contract.predicted import encode
from ..contract.references import references_in
from ..splitting import hold_out, nested_subsets
from ..suite.datasets import DEV_SHARE
from ..suite.experiment import Candidate, Experiment
from ..suite.loading import Suite
from ..suite.sampling import EXPLAINED, EXPLAINED_CHARACTERS, EXPLAINED_IN_TRAIN, sampling_order
from ..support.cache import Cache
from ..support.digests import digest
from ..support.errors import UserError
from .job import Job, Owner, Recipe, Shard, SourceFile
from .keys import classifier_key, user_sources

SHARD_ROWS = 100_000
COSTLY_SHARD_ROWS = 2_048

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
    """Its texts are not rows of the dataset."""


@dataclass(frozen=True)
class PlannedJob:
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


@dataclass
class Planner:
    experiment: Experiment
    suite: Suite
    cache: Cache | None
    scratch: Cache
    _keys: dict[int, tuple[str, bool, list[SourceFile]]] = field(default_factory=dict)
    _rounds: dict[bool, list[Round]] = field(default_factory=dict)

    def check(self) -> None:
        """Raises now what would otherwise be raised after a sweep had run."""
        for candidates in self.experiment.candidates.values():
            for candidate in filter(lambda candidate: candidate.traits.trains, candidates):
                self._training_rounds(candidate.traits.uses_dev)

    def plan(self, candidate: Candidate) -> list[PlannedJob]:
        """Every fit of a candidate: each seed, train size and fold."""
        traits = candidate.traits
        rounds = self._training_rounds(traits.uses_dev) if traits.trains else [self._whole(False)]
        probes = [] if traits.stored else self._probes
        predicts_train = not traits.paid or self.experiment.settings.splits is not None
        owner, jobs = self.owner(candidate), []
        for seed in candidate.seeds:
            first = seed == candidate.seeds[0]
            for round_ in rounds:
                plan_fit = partial(self._job, candidate, owner, seed, dev=round_.dev)
                targets = [t for t in round_.targets if t.name != "train" or predicts_train]
                targets += probes if first and round_ is rounds[0] else []
                jobs.append(plan_fit(train=round_.train, targets=targets, explain=first))
                held_out = [t for t in round_.targets if t.name != "train" and t.truth is not None]
                jobs += [
                    plan_fit(train=subset, targets=held_out, size=size)
                    for size, subset in round_.subsets.items()
                ]
        if traits.exports and traits.trains and self.experiment.dataset.folds is not None:
            jobs.append(self.single(candidate, [], candidate.seeds[0]))
        return jobs

    def single(
        self, candidate: Candidate, targets: list[Target], seed: int, trial: int | None = None
    ) -> PlannedJob:
        """One fit on all the training rows."""
        whole, owner = self._whole(candidate.traits.uses_dev), self.owner(candidate, trial)
        return self._job(candidate, owner, seed, whole.train, whole.dev, targets)

    def preprocessing(self, candidate: Candidate) -> PlannedJob | None:
        """Where a step is the user's own: a job that preprocesses every text, for the audit."""
        if not references_in(candidate.entry.common.preprocess):
            return None
        targets = [Target(name, split) for name, split in self.experiment.dataset.splits.items()]
        targets.append(Target("trained_on", Split(list(candidate.trained_on or ())), probe=True))
        job = self._job(candidate, self.owner(candidate), 0, None, None, []).job
        key, places = digest(job.key, "preprocessing"), _places(targets, SHARD_ROWS)
        texts = [(target.name, target.split.texts[span]) for target, span in places]
        shards = [Shard(digest(part), name, part) for name, part in texts]
        traits = replace(candidate.traits, costly=False, paid=False, gpu=False)
        recipe = replace(job.recipe, traits=traits)
        job = replace(job, key=key, recipe=recipe, shards=shards, only_preprocess=True)
        return PlannedJob(job, None, places)

    def owner(self, candidate: Candidate, trial: int | None = None) -> Owner:
        dataset = self.experiment.name if len(self.suite.datasets) > 1 else None
        return Owner(candidate.entry.name, dataset, trial)

    def ledger(self, candidate: Candidate) -> Ledger:
        """One for all of a classifier's datasets, trials and jobs."""
        file = self.scratch.root / f"{digest(candidate.entry.name)}.sqlite"
        return Ledger(file, candidate.entry.common.budget, self.experiment.name)

    def target(self, name: str) -> Target:
        truth = self.experiment.truths.get(name)
        return Target(
            name, self.experiment.dataset.splits[name], truth=truth.codes if truth else None
        )

    @property
    def _unsampled(self) -> Dataset:
        """`sample` narrows what is scored, and never what is trained on."""
        return self.experiment.dataset.unsampled or self.experiment.dataset

    @cached_property
    def _probes(self) -> list[Target]:
        probes = self.experiment.probes
        return [
            Target(probe.name, Split(probe.texts), probe=True) for probe in probes if probe.texts
        ]

    def _round(self, rows: Split, uses_dev: bool, targets: list[Target]) -> Round:
        """Under cross-validation, only a model that needs dev rows gives up train rows for them."""
        if not uses_dev:
            return Round(rows, None, targets)
        train, dev = hold_out(rows, DEV_SHARE, 0, self.experiment.dataset.task)
        return Round(train, dev or None, targets)

    def _whole(self, uses_dev: bool) -> Round:
        """All the training rows, which under cross-validation are all the labelled ones."""
        splits = self._unsampled.splits
        targets = [self.target(name) for name in self.experiment.splits]
        if self.experiment.dataset.folds is not None:
            return self._round(splits["test"], uses_dev, targets)
        dev = splits["dev"] if "dev" in self.experiment.truths else None
        return Round(splits.get("train"), dev, targets)

    def _training_rounds(self, uses_dev: bool) -> list[Round]:
        folds = self.experiment.dataset.folds
        uses_dev = uses_dev and folds is not None
        if uses_dev not in self._rounds:
            whole = self._whole(uses_dev)
            rounds = [whole]
            if folds is not None:
                rounds = [self._fold(folds, fold, uses_dev) for fold in np.unique(folds)]
            sizes = self._train_sizes(min(len(round_.train or ()) for round_ in rounds))
            for round_ in rounds:
                assert round_.train is not None
                round_.subsets = self._subsets(round_.train, sizes)
            if folds is not None and (others := [t for t in whole.targets if t.name != "test"]):
                rounds.append(Round(whole.train, whole.dev, others))
            self._rounds[uses_dev] = rounds
        return self._rounds[uses_dev]

    def _fold(self, folds: Rows, fold: int, uses_dev: bool) -> Round:
        pool, rows = self.experiment.dataset.splits["test"], np.flatnonzero(folds == fold)
        rest = self._unsampled.splits["test"].take(np.flatnonzero(self._unsampled.folds != fold))
        if len(set(rest.labels or ())) < 2:
            raise UserError(
                f"datasets.{self.experiment.name}: a fold has only one class to train on."
            )
        target = Target("test", pool.take(rows), rows, self.experiment.truths["test"].codes[rows])
        return self._round(rest, uses_dev, [target] if "test" in self.experiment.splits else [])

    def _train_sizes(self, rows: int) -> list[int]:
        """Those below `rows`, the least that a fold trains on: every fold must have each size."""
        sizes = sorted(self.experiment.settings.train_sizes or [])
        if sizes and sizes[-1] > rows:
            raise UserError(
                f"train_sizes: {sizes[-1]:,} is more than the {rows:,} rows that "
                f"{self.experiment.name} has to train on. List smaller sizes; all rows are always "
                "run."
            )
        return [size for size in sizes if size < rows]

    def _subsets(self, train: Split, sizes: list[int]) -> dict[int, Split]:
        rows = nested_subsets(train, sizes, 0, self.experiment.dataset.task) if sizes else {}
        subsets = {size: train.take(rows[size]) for size in sizes}
        for size, subset in subsets.items():
            if len(set(subset.labels or ())) < 2:
                raise UserError(f"train_sizes: {size} rows hold only one class. Take more.")
        return subsets

    def _key(self, candidate: Candidate) -> tuple[str, bool, list[SourceFile]]:
        """Its key, whether that outlasts the run, and the user's modules that it covers."""
        if id(candidate) not in self._keys:
            dataset, registry = self.experiment.dataset, self.suite.registry
            sources = user_sources(candidate)
            lasting = self.cache and classifier_key(candidate, sources, dataset, registry)
            self._keys[id(candidate)] = lasting or uuid.uuid4().hex, bool(lasting), sources
        return self._keys[id(candidate)]

    def _job(
        self,
        candidate: Candidate,
        owner: Owner,
        seed: int,
        train: Split | None,
        dev: Split | None,
        targets: list[Target],
        size: int | None = None,
        explain: bool = False,
    ) -> PlannedJob:
        traits, common, dataset = candidate.traits, candidate.entry.common, self.experiment.dataset
        train = train if traits.trains else None
        dev = dev if traits.trains and traits.uses_dev else None
        known_as, keep, sources = self._key(candidate)
        key = digest(known_as, seed, train and train.digest, dev and dev.digest)
        recipe = Recipe(
            candidate.entry.plugin,
            candidate.options,
            traits,
            common.label_map(dataset),
            dataset.positive,
            candidate.aliases,
            common.preprocess,
            common.depends_on or [],
            candidate.entry.plugin_files,
            sources,
        )
        places = _places(targets, COSTLY_SHARD_ROWS if traits.costly else SHARD_ROWS)
        if traits.stored:
            places = [(target, slice(0, len(target.split))) for target in targets]
        shards = [self._shard(key, recipe, target, span, explain) for target, span in places]
        if candidate.stores_unsampled:
            shards = list(map(self._picking, shards))
        store = self.cache if keep and self.cache else self.scratch
        job = Job(key, owner, recipe, store, keep, seed, train, dev, shards, common.timeout)
        if traits.paid:
            # It stores its own answers, one by one as they arrive.
            job = replace(job, ledger=self.ledger(candidate), requests=self.cache or self.scratch)
        elif traits.costly or common.depends_on is not None:
            job = replace(job, incremental=True)
        return PlannedJob(job, size, places)

    def _picking(self, shard: Shard) -> Shard:
        """Stored predictions may be in the whole split's order, with no ids of their own."""
        whole = self._unsampled.splits[shard.split]
        picked = encode(shard.ids or [], whole.ids)
        return replace(shard, key=digest(shard.key, whole.digest), ids=whole.ids, picked=picked)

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
        key = digest(key, recipe.labels, place, quota)
        ids = target.split.ids[span] if stored else None
        return Shard(key, target.name, texts, ids, quota, order, truth)

    @cached_property
    def _turns(self) -> dict[str, Rows]:
        return {
            name: sampling_order(len(truth.codes)) for name, truth in self.experiment.truths.items()
        }


def _places(targets: list[Target], rows: int) -> list[tuple[Target, slice]]:
    return [
        (target, slice(start, start + rows))
        for target in targets
        for start in range(0, len(target.split), rows)
    ]
