"""What a classifier is, for the cache: all that can change its answers but seed and data."""

import os

from ..contract.dataset import Dataset
from ..contract.references import Reference, paths_in
from ..suite.experiment import Candidate
from ..suite.registry import Registry
from ..support.digests import digest, source_digest
from .code import code_of


def identity(candidate: Candidate, dataset: Dataset, registry: Registry) -> str | None:
    """None where it runs code whose imports and files the suite has not declared."""
    plugin, common, traits = candidate.entry.plugin, candidate.entry.common, candidate.traits
    own_code = any(isinstance(step, Reference) for step in common.preprocess)
    if (traits.fingerprint is None or own_code) and common.depends_on is None:
        return None
    # Two copies of one file answer differently if they import different neighbours.
    named = paths_in([candidate.options, common.preprocess])
    places = [os.path.relpath(path, base) for base in common.depends_on or () for path in named]
    return digest(
        (code_of(plugin, traits), source_digest(registry.source("classifiers", plugin.name))),
        (traits.fingerprint, candidate.options, common.preprocess, common.depends_on, places),
        (dataset.labels, dataset.positive, candidate.aliases),
    )
