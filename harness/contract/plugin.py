"""The lightweight descriptors that the hooks return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from .options import Options

if TYPE_CHECKING:
    from ..results import Results, RunComparison
    from ..support.cache import Cache
    from .classifier import Classifier
    from .context import Context
    from .dataset import Dataset


@dataclass(frozen=True)
class DatasetPlugin:
    """A corpus or a data reader, as `harness_datasets` returns it."""

    name: str
    summary: str
    load: Callable[[Any], Dataset]
    """Takes the validated options and returns the data."""
    options: type[Options] = Options


@dataclass(frozen=True)
class Traits:
    """What harness must know about a classifier before it runs."""

    trains: bool = True
    """`fit` learns from labels. Otherwise it is never called."""
    random: bool = False
    """The seed changes the fit, so each of the suite's seeds is run."""
    costly: bool = False
    """One seed by default, smaller shards, and all of the machine's cores."""
    paid: bool = False
    """Its answers cost money, which it spends through `Context.account` and estimates in `quote`.
    It then has a `budget`, and skips train unless the suite's `splits` names it."""
    uses_dev: bool = False
    """`fit` is given the dev split, whose scores are then marked as tuned."""
    pretrained: bool = False
    """It was trained elsewhere on labelled data, which may include the rows being scored."""
    tuned_on: tuple[str, ...] = ()
    """`dataset_plugin/split` for each published split that its author used for model selection."""
    stored: bool = False
    """Its predictions come from `lookup`, so it cannot label new text."""
    gpu: bool = False
    """It uses a GPU where there is one."""
    exports: bool = False
    """What `save` writes is usable outside harness, and is copied to the run's `models` folder."""
    labels: tuple[str, ...] | None = None
    """Its own label names, if known in advance: a mismatch then stops the run at the start."""
    fingerprint: str | None = None
    """Whatever can change its predictions besides its options, source and `libraries`, such as
    the weights' revision. An empty string means nothing can; None turns caching off."""
    libraries: tuple[str, ...] = ()
    """Distributions whose versions can change its predictions."""
    stateless: bool = False
    """It neither reads nor leaves state in modules, so its jobs may share a worker process with
    others that say the same. Otherwise each fit has a fresh process."""


@dataclass(frozen=True)
class ClassifierPlugin:
    """A model family, as `harness_classifiers` returns it."""

    name: str
    summary: str
    build: Callable[[Any, Context], Classifier[Any]]
    """A `Classifier` subclass, or a function that imports and builds one."""
    options: type[Options] = Options
    traits: Traits | Callable[[Any, Dataset], Traits] = Traits()
    """The traits, or a quick function of the options and the data that may raise `UserError`."""
    baseline: bool = False
    """`harness init` puts it in a new suite."""
    tasks: tuple[str, ...] = ("single_label",)
    """The tasks that it supports. A suite that gives it another is refused before the run."""
    validate: Callable[[Any, Dataset], None] | None = None
    """Takes the options and the dataset with all its labels, which `traits` never sees, and
    raises a `UserError` if they do not go together. It runs in the main process, so it must not
    import the user's code."""


@dataclass(frozen=True)
class Perturbation:
    """A label-preserving change to a text, as `harness_perturbations` returns it."""

    name: str
    summary: str
    apply: Callable[[str, Random], str]
    """Takes a text and a seeded generator. Returns the text unchanged where it does not apply."""


@dataclass(frozen=True)
class Destination:
    """Where a reporter writes."""

    folder: Path
    """An empty staging folder, whose files replace the earlier run's when all are written."""
    cache: Cache

    def remember(self, key: str, compute: Callable[[], bytes]) -> bytes:
        """The result of `compute()`, cached across runs.

        Args:
            key: A digest of all the code and data that the result depends on.
            compute: Returns the content, such as a rendered chart. It is called only on a cache
                miss.
        """
        return self.cache.remember("figures", key, compute)


@dataclass(frozen=True)
class Reporter:
    """A writer of results, as `harness_reporters` returns it."""

    name: str
    summary: str
    write: Callable[[Results, Destination], None]
    write_comparison: Callable[[RunComparison, Destination], None] | None = None
    default: bool = False
    """It runs where a suite names no reporters."""
    prints: bool = False
    """It writes to the terminal: it runs last, in the final folder, and from the CLI alone."""
