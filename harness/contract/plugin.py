"""The light descriptors that the hooks return."""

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
    name: str
    summary: str
    load: Callable[[Any], Dataset]
    """From the validated options to the data."""
    options: type[Options] = Options


@dataclass(frozen=True)
class Traits:
    """What the harness must know of a classifier before it runs."""

    trains: bool = True
    """`fit` learns from labels. Otherwise it is never called."""
    random: bool = False
    """The seed changes the fit, so each of the suite's seeds is run."""
    costly: bool = False
    """One seed by default, smaller shards, and all of the machine's cores."""
    uses_dev: bool = False
    """`fit` is given the dev split, whose scores are then marked as tuned."""
    pretrained: bool = False
    """It came trained on labelled data that the harness did not choose."""
    tuned_on: tuple[str, ...] = ()
    """`dataset_plugin/split` for each published split that its author chose things on."""
    stored: bool = False
    """It answers by `lookup`, so it cannot label new text."""
    gpu: bool = False
    """It uses a GPU where there is one."""
    exports: bool = False
    """What `save` writes is of use elsewhere, and is copied to the run's `models` folder."""
    labels: tuple[str, ...] | None = None
    """Its own label names, if they are known now: a mismatch then stops the run at the start."""
    fingerprint: str | None = None
    """All that can change its answers beyond its options, source and `libraries`, such as the
    weights' revision. An empty string says there is nothing; None means it is never cached."""
    libraries: tuple[str, ...] = ()
    """Distributions whose versions can change its answers."""


@dataclass(frozen=True)
class ClassifierPlugin:
    name: str
    summary: str
    build: Callable[[Any, Context], Classifier[Any]]
    """A `Classifier` subclass, or a function that imports and builds one."""
    options: type[Options] = Options
    traits: Traits | Callable[[Any, Dataset], Traits] = Traits()
    """Or a quick function of the options and the data, which may refuse with a `UserError`."""
    baseline: bool = False
    """`harness init` puts it in a new suite."""
    tasks: tuple[str, ...] = ("single_label",)
    """The tasks that it supports. A suite that gives it another is refused before the run."""


@dataclass(frozen=True)
class Perturbation:
    name: str
    summary: str
    apply: Callable[[str, Random], str]
    """Returns the text as it is where the change does not apply."""


@dataclass(frozen=True)
class Destination:
    """Where a reporter writes."""

    folder: Path
    """An empty staging folder, whose files replace the earlier run's when all are written."""
    cache: Cache

    def remember(self, key: str, compute: Callable[[], bytes]) -> bytes:
        """`compute()`, or its result in an earlier run. `key` must cover the code and the data."""
        return self.cache.remember("figures", key, compute)


@dataclass(frozen=True)
class Reporter:
    name: str
    summary: str
    write: Callable[[Results, Destination], None]
    write_comparison: Callable[[RunComparison, Destination], None] | None = None
    default: bool = False
    """It runs where a suite names no reporters."""
    prints: bool = False
    """It writes to the terminal: it runs last, in the final folder, and from the CLI alone."""
