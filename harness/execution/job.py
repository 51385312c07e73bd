"""A job: one fit and the predictions wanted of it. It holds all that a worker needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..contract.account import Ledger
from ..contract.dataset import Split
from ..contract.labels import LabelMap
from ..contract.options import Options
from ..contract.plugin import ClassifierPlugin, Traits
from ..contract.references import Reference, references_in
from ..results.classifier import Failure
from ..support.cache import Cache, files_of_entry
from ..support.digests import digest

SourceFile = tuple[str, str, Path | list[Path]]
"""A module of the user's: its name, its digest, and its file or the folders to import it from."""


@dataclass(frozen=True)
class Owner:
    """Whose job it is. When one of an owner's jobs fails, the rest are dropped."""

    classifier: str
    dataset: str | None = None
    """Given where the suite has several."""
    trial: int | None = None
    """From 1, in a sweep."""

    def __str__(self) -> str:
        name = self.classifier if self.dataset is None else f"{self.classifier} on {self.dataset}"
        return name if self.trial is None else f"{name}, trial {self.trial}"


@dataclass(frozen=True)
class Recipe:
    """How to build a classifier, and how to put its answers in the corpus's labels."""

    plugin: ClassifierPlugin
    options: Options
    traits: Traits
    labels: LabelMap
    positive: str | None
    aliases: Mapping[str, str]
    preprocess: list[str | Reference]
    depends_on: list[Path]
    plugin_files: dict[str, Path]
    """The files of the suite's `plugins` that define it, by the names of their modules."""
    sources: list[SourceFile]

    @property
    def references(self) -> list[Reference]:
        return references_in([self.options, self.preprocess])

    @property
    def shares_process(self) -> bool:
        """Whether it may run in a process that other such classifiers have used."""
        return self.traits.stateless and not self.plugin_files and not self.references


@dataclass(frozen=True)
class Shard:
    """Texts to predict. Their answers are one entry of the cache."""

    key: str
    split: str
    texts: list[str]
    ids: list[str] | None = None
    """Only for a classifier that looks its answers up."""
    explain: int = 0
    """How many rows to explain: the first in `order` whose answer is not `truth`."""
    order: NDArray[np.int64] | None = None
    truth: NDArray[np.int64] | None = None
    """For choosing those rows. The classifier is shown the rows, once it has answered them."""
    picked: NDArray[np.int64] | None = None
    """Where `ids` are those of a whole split and `texts` its sample: the sample's rows."""

    def entry(self, fit: str) -> tuple[str, str]:
        """The kind and the key under which this fit's answers to it are cached."""
        return "predictions", f"{self.key}-{fit}"


@dataclass(frozen=True)
class Job:
    """Two fits under one key may differ, so each has a name, under which its answers are cached."""

    key: str
    owner: Owner
    recipe: Recipe
    cache: Cache
    keep: bool
    """False if `cache` is a scratch one that goes when the run ends."""
    seed: int
    train: Split | None
    dev: Split | None
    shards: list[Shard]
    timeout: float | None = None
    fit: str | None = None
    """The saved fit to predict with, where that has been chosen."""
    only_preprocess: bool = False
    """No model is built: the result of a shard is its texts, preprocessed."""
    incremental: bool = False
    """Its answers are also kept text by text, and no text is asked about twice."""
    ledger: Ledger | None = None
    """For a paid classifier, its spending in this run."""
    requests: Cache | None = None
    """Where its paid answers are stored: they are kept even if `cache` is a scratch one."""
    quote_to: Path | None = None
    """Nothing is predicted: the classifier's quote for the missing shards goes to this file."""

    def fits(self) -> list[str]:
        """Those that the cache has a record of, oldest first."""
        names = sorted(path.name for path in self.cache.path("fits", self.key).glob("*"))
        return [fit for fit in names if self.cache.get(*self.record_entry(fit))]

    def finished_fit(self) -> str | None:
        """A fit of which the cache holds all that this job is for."""
        exported = self.train is not None and self.recipe.traits.exports
        for fit in [self.key] if self.only_preprocess else self.fits():
            if not self.missing_shards(fit) and (not exported or self.cache.get("models", fit)):
                self.cache.touch("models", fit)
                return fit
        return None

    def usable_fit(self) -> str | None:
        """A fit that can answer further shards: a saved one, or the only one of a fixed model."""
        if self.train is None:
            return self.fit or self.key
        return next(filter(self.saved_model, self.fits()), None)

    def saved_model(self, fit: str) -> Path | None:
        folder = self.cache.get("models", fit)
        return folder if folder and files_of_entry(folder) else None

    def missing_shards(self, fit: str) -> list[Shard]:
        return [shard for shard in self.shards if not self.cache.get(*shard.entry(fit))]

    def record_entry(self, fit: str) -> tuple[str, str]:
        return "fits", f"{self.key}/{fit}"

    def fit_entries(self, fit: str) -> list[tuple[str, str]]:
        return [("models", fit), self.record_entry(fit)]

    def memory_prefix(self, fit: str) -> tuple[str, str]:
        """The kind, and the start of the keys, of this fit's answers text by text."""
        return "predictions", f"texts-{digest(fit, self.recipe.labels)}/"

    def memory_entries(self, fit: str) -> list[tuple[str, str]]:
        kind, prefix = self.memory_prefix(fit)
        return sorted((kind, prefix + p.name) for p in self.cache.path(kind, prefix).glob("*"))

    @property
    def steps(self) -> int:
        return 1 + len(self.shards)


class Listener(Protocol):
    def say(self, job: Job, message: str) -> None: ...

    def advance(self, job: Job, steps: int) -> None: ...


class Executor(Protocol):
    def run(self, jobs: list[Job], listener: Listener) -> dict[Owner, Failure]:
        """Put each job's results in its cache, and return the failures by owner."""

    def close(self) -> None: ...
