"""The code that a job runs, for its cache key and for holding a cluster's workers to it."""

import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ..contract.plugin import ClassifierPlugin, Traits
from ..support.digests import digest, source_digest

# The parts of the core that shape a cached answer. A test holds the list to a job's imports.
CORE_FILES = (
    "contract/classifier.py",
    "contract/context.py",
    "contract/dataset.py",
    "contract/imports.py",
    "contract/labels.py",
    "contract/predicted.py",
    "contract/preprocessing.py",
    "contract/references.py",
    "contract/task.py",
    "execution/job.py",
    "execution/records.py",
    "execution/weights.py",
    "execution/work.py",
    "splitting.py",
)


@cache
def library_version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None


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
