"""What a classifier is, for the cache: all that can change its answers but seed and data."""

import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from .dataset import Dataset
from .digests import digest, source_digest
from .references import Reference
from .registry import Registry
from .study import Candidate

# The parts of the core that shape a cached answer.
CORE_FILES = (
    *("execution/work.py", "execution/records.py", "execution/weights.py"),
    *("labels.py", "preprocessing.py"),
)


@cache
def library_version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None


def identity(candidate: Candidate, dataset: Dataset, registry: Registry) -> str | None:
    """None where it runs code whose imports and files the suite has not declared."""
    entry, traits, common = candidate.entry, candidate.traits, candidate.entry.common
    own_code = any(isinstance(step, Reference) for step in common.preprocess)
    if (traits.fingerprint is None or own_code) and common.depends_on is None:
        return None
    builder = sys.modules.get(getattr(entry.plugin.build, "__module__", ""))
    sources = {str(registry.source("classifiers", entry.plugin.name))}
    sources.update(filter(None, [getattr(builder, "__file__", None)]))
    return digest(
        [Path(__file__).parent / name for name in CORE_FILES],
        (entry.plugin.name, sorted(map(source_digest, sources)), traits.fingerprint),
        [library_version(name) for name in ("numpy", *traits.libraries)],
        (candidate.options, common.preprocess, common.depends_on),
        (dataset.labels, dataset.positive, candidate.aliases),
    )
