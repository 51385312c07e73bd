"""A job: one fit and the predictions wanted of it. It holds all that a worker needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..contract.dataset import Split
from ..contract.labels import LabelMap
from ..contract.options import Options
from ..contract.plugin import ClassifierPlugin, Traits
from ..contract.references import Reference, references_in
from ..results.classifier import Failure
from ..support.cache import Cache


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


@dataclass(frozen=True)
class Job:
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

    def remaining(self) -> "Job | None":
        """What the cache lacks of this job, if anything."""
        shards = [shard for shard in self.shards if not self.cache.get("predictions", shard.key)]
        finished = not shards and self.cache.get("fits", self.key)
        self.cache.touch("models", self.key)
        exported = self.train is not None and self.recipe.traits.exports
        if finished and (not exported or self.cache.get("models", self.key)):
            return None
        return replace(self, shards=shards)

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
