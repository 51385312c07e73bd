"""The time, command, library versions and hardware of a run."""

import os
import platform
from collections.abc import Sequence
from datetime import UTC, datetime

import psutil

from .. import __version__
from ..results import Provenance
from ..suite.experiment import Experiment
from ..support.versions import library_version


def provenance(experiments: Sequence[Experiment], command: str) -> Provenance:
    libraries = {"numpy", "scipy"}
    for experiment in experiments:
        for trials in experiment.candidates.values():
            libraries.update(name for trial in trials for name in trial.traits.libraries)
    versions = {name: found for name in sorted(libraries) if (found := library_version(name))}
    system = f"{platform.system()} {platform.machine()}"
    memory = psutil.virtual_memory().total / 2**30
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command=command,
        versions={"harness": __version__, "python": platform.python_version(), **versions},
        hardware=f"{system}, {os.cpu_count()} cores, {memory:.0f} GiB",
    )
