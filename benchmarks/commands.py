"""Runs the `harness` command in a folder with a cache of its own, and watches its memory."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import harness


class Workspace:
    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self._temporary.name)
        self.cache = self.folder / "cache"
        self.out = self.folder / "out"
        self.peak = 0
        """The most memory that the last command and its workers held at once."""
        # Downloaded corpora are not part of what is timed.
        self.environment = {"HARNESS_DATA_DIR": str(harness.cache_dir() / "corpora")} | os.environ
        self.environment["HARNESS_CACHE_DIR"] = str(self.cache)

    def command(self, *arguments: object) -> None:
        self.python("-m", "harness", *arguments)

    def python(self, *arguments: object) -> None:
        with tempfile.TemporaryFile() as log:
            process = psutil.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
            self.peak, started = 0, time.perf_counter()
            while process.poll() is None:
                with suppress(psutil.Error):
                    tree = [process, *process.children(recursive=True)]
                    self.peak = max(self.peak, sum(p.memory_info().rss for p in tree))
                time.sleep(min(0.1, 0.002 + (time.perf_counter() - started) / 100))
            log.seek(0)
            assert process.returncode == 0, log.read().decode()

    def run(self, suite: object, *options: object) -> None:
        self.command("run", suite, "--out", self.out, *options)
