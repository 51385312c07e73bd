"""What goes into a job's cache key: everything that can change its answers."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..contract.dataset import Dataset
from ..contract.plugin import ClassifierPlugin, Traits
from ..contract.references import Reference, paths_in, references_in
from ..support.digests import digest, file_digest, source_digest
from ..support.sources import find_module, own_sources
from ..support.versions import library_version
from .job import SourceFile

# A worker process imports this module, and needs nothing of a suite.
if TYPE_CHECKING:
    from ..suite.experiment import Candidate
    from ..suite.registry import Registry

# The parts of the core that shape a cached answer. A test holds the list to a job's imports.
CORE_FILES = (
    "contract/account.py",
    "contract/classifier.py",
    "contract/context.py",
    "contract/dataset.py",
    "contract/hookspecs.py",
    "contract/imports.py",
    "contract/labels.py",
    "contract/predicted.py",
    "contract/preprocessing.py",
    "contract/references.py",
    "contract/task.py",
    "execution/job.py",
    "execution/records.py",
    "execution/reuse.py",
    "execution/seeding.py",
    "execution/user_code.py",
    "execution/weights.py",
    "execution/work.py",
    "splitting.py",
)


def code_of(plugin: ClassifierPlugin, traits: Traits) -> dict[str, str | None]:
    """A version or a digest for each part. A plugin that this process did not import has none."""
    found = {"harness": digest([Path(__file__).parents[1] / name for name in CORE_FILES])}
    module = getattr(plugin.build, "__module__", "__main__")
    file = getattr(sys.modules.get(module), "__file__", None)
    if file and module != "__main__":
        found[f"the plugin {plugin.name}"] = source_digest(file)
    # A build's suffix, such as `+cpu`, differs among machines that compute alike.
    libraries = {name: library_version(name) for name in ("numpy", *traits.libraries)}
    return found | {name: built and built.partition("+")[0] for name, built in libraries.items()}


def user_sources(candidate: "Candidate") -> list[SourceFile]:
    """Its plugin files and referenced objects, with the user's modules that those import."""
    entry = candidate.entry
    references = references_in([candidate.options, entry.common.preprocess])
    files = entry.plugin_files.values()
    found = [(own_sources(file, [file.parent]), file, [file.parent]) for file in files]
    return [
        (name, file_digest(file), file if file == start else folders)
        for sources, start, folders in found
        + [(r.sources(), r.source, r.folders) for r in references]
        for name, file in sources.items()
    ]


def changed_sources(sources: list[SourceFile]) -> list[str]:
    """The modules for which this process would import other code."""
    changed = []
    for name, expected, place in sources:
        spec = None if isinstance(place, Path) else find_module(name, place)
        file = spec.origin if spec and spec.has_location else place
        # One that is absent fails where it is imported, if it ever is.
        if isinstance(file, str | Path) and file_digest(Path(file)) != expected:
            changed.append(name)
    return list(dict.fromkeys(changed))


def classifier_key(
    candidate: "Candidate", own: list[SourceFile], dataset: Dataset, registry: "Registry"
) -> str | None:
    """All but the seed and the rows. None where it runs code whose files are not declared."""
    plugin, common, traits = candidate.entry.plugin, candidate.entry.common, candidate.traits
    sources = registry.sources("classifiers", plugin.name)
    own_code = any(isinstance(step, Reference) for step in common.preprocess)
    undeclared = (traits.fingerprint is None or own_code) and common.depends_on is None
    if undeclared or sources is None:
        return None
    # Two copies of one file answer differently if they import different neighbours.
    named = paths_in([candidate.options, common.preprocess])
    places = [os.path.relpath(path, base) for base in common.depends_on or () for path in named]
    return digest(
        (code_of(plugin, traits), list(map(source_digest, sources))),
        (traits.fingerprint, candidate.options, common.preprocess, common.depends_on, places),
        [(name, content) for name, content, _ in own],
        (dataset.labels, dataset.positive, dataset.task.name, candidate.aliases),
    )
