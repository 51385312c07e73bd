"""Runs jobs one after another, so that none meets the state that another has left.

A worker's process holds only harness's own modules. A fork of it imports one classifier's code,
and a fork of that does one job. Where forking is not safe, the process is replaced after the job.
Classifiers that declare themselves stateless, and name no code of the user's, share one fork.
"""

import errno
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..contract.dataset import Dataset
from ..contract.options import Options
from ..contract.plugin import ClassifierPlugin, Traits
from ..results.classifier import Failure
from ..support.errors import UserError
from .calls import Site, do_job, load_recipe
from .job import Job, Owner
from .process import CallFailed, Pickled, Process, pickled
from .server import serve
from .user_code import find_traits, load_plugins, search_path

SHARED = Owner("")
"""Stands for all the classifiers that may share a process."""


def process_owner(job: Job) -> Owner:
    return SHARED if job.recipe.shares_process else job.owner


@dataclass(frozen=True)
class Parcel:
    """A job on its way to a worker process. No process in between imports the user's code."""

    owner: Owner
    folders: list[Path]
    plugin_files: Mapping[str, Path]
    recipe: Pickled
    job: Pickled
    timeout: float | None

    @classmethod
    def of(cls, job: Job) -> "Parcel":
        recipe = job.recipe
        folders = search_path(recipe.plugin_files, recipe.options)
        contents = pickled(recipe), pickled(job)
        return cls(process_owner(job), folders, recipe.plugin_files, *contents, job.timeout)

    def at(self, site: Site) -> "Parcel":
        folders, files = site.moved((self.folders, self.plugin_files))
        return replace(self, folders=folders, plugin_files=files)


class Worker:
    def __init__(self) -> None:
        self.owner: Owner | None = None
        """Whose code it has imported."""
        self._process: Process | None = None
        self._closed = False

    def run(
        self,
        parcel: Parcel,
        threads: int,
        report: Callable[[str, Any], None],
        site: Site | None = None,
    ) -> Failure | None:
        """`report` is given ("say", a message), and ("advance", its cache entries) after a step."""

        def relay(kind: str, value: Any) -> None:
            if kind == "disk full":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), value)
            report(kind, value)

        timeout, process = parcel.timeout, self._started()
        report("say", "loading")
        try:
            if parcel.owner != self.owner:
                process = self._load(parcel.folders, parcel.plugin_files, timeout)
                self.owner = parcel.owner
                process.call(load_recipe, parcel.recipe, site, timeout=timeout)
            if parcel.owner != SHARED:
                process.fork()
            gpu = process.call(do_job, parcel.job, threads, site, timeout=timeout, relay=relay)
        except CallFailed as error:
            self.unload()
            return error.failure
        process.leave_to(1)
        if gpu:
            self.unload()  # Only a process's end frees all that it holds there.
        return None

    def traits(
        self,
        plugin: ClassifierPlugin,
        plugin_files: Mapping[str, Path],
        timeout: float | None,
        options: Options,
        dataset: Dataset,
    ) -> Traits:
        """What the plugin's function of the options and the data gives, in a process of its own."""
        try:
            process = self._load(search_path(plugin_files, options), plugin_files, timeout)
            return process.call(find_traits, plugin, options, dataset, timeout=timeout)
        except CallFailed as error:
            raise UserError(error.failure.message) from Exception(error.failure.traceback)
        finally:
            self.unload()

    def close(self) -> None:
        """It may be called from another thread, whose job then fails."""
        self._closed = True
        if self._process:
            self._process.stop()

    def _load(
        self, folders: list[Path], plugin_files: Mapping[str, Path], timeout: float | None
    ) -> Process:
        self.unload()
        process = self._started()
        process.fork()
        process.call(load_plugins, folders, plugin_files, timeout=timeout)
        return process

    def unload(self) -> None:
        """End its classifier's process in good order. No job may be running."""
        self.owner = None
        if self._process:
            self._process.leave_to(0)

    def _started(self) -> Process:
        if self._process is None or not self._process.is_running:
            if self._process:
                self._process.stop()
            self.owner, self._process = None, Process("harness.execution.worker")
        if self._closed:
            self._process.stop()
            raise InterruptedError
        return self._process


if __name__ == "__main__":
    serve(int(sys.argv[1]))
