"""The hooks that a plugin may implement. Each returns a list of lightweight descriptors.

A hook may be called more than once, so it must be quick and free of side effects.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .metric import Metric
    from .plugin import ClassifierPlugin, DatasetPlugin, Perturbation, Reporter

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")


@hookspec
def harness_datasets() -> list[DatasetPlugin] | None:
    """Corpora, and readers of the user's own data."""


@hookspec
def harness_classifiers() -> list[ClassifierPlugin] | None:
    """Model families."""


@hookspec
def harness_metrics() -> list[Metric] | None:
    """Scores of a classifier's predictions on a split."""


@hookspec
def harness_perturbations() -> list[Perturbation] | None:
    """Changes to a text that should not change its label, for invariance tests."""


@hookspec
def harness_reporters() -> list[Reporter] | None:
    """Writers of finished results."""
