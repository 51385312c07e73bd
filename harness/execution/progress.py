"""Progress on stderr: a bar for each classifier in a terminal, and occasional lines in a log."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars

from ..support.escaping import log_safe, printable
from .job import Job, Owner

# Some CI services stop a job that has printed nothing for ten minutes.
QUIET_SECONDS = 60


class Progress:
    def __init__(self, shown: bool) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False)
        self._bars = Bars(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[message]}", markup=False, style="dim"),
            console=self._console,
            transient=True,
            disable=not (shown and self._console.is_terminal),
        )
        self._tasks: dict[Owner, TaskID] = {}
        self._left: Counter[Owner] = Counter()
        self._started: dict[Owner, float] = {}
        self._last_line = time.perf_counter()

    def note(self, message: str) -> None:
        self._last_line = time.perf_counter()
        self._console.print(log_safe(printable(message)), style="dim", soft_wrap=True, emoji=False)

    @contextmanager
    def watching(self, jobs: list[Job]) -> Iterator[None]:
        self._left, self._started = Counter(), {}
        for job in jobs:
            self._left[job.owner] += job.steps
        self._tasks = {
            owner: self._bars.add_task(printable(str(owner)), start=False, total=steps, message="")
            for owner, steps in self._left.items()
        }
        with self._bars:
            yield
        for task in self._tasks.values():
            self._bars.remove_task(task)

    def say(self, job: Job, message: str) -> None:
        self._started.setdefault(job.owner, time.perf_counter())
        self._bars.start_task(self._tasks[job.owner])
        self._bars.update(self._tasks[job.owner], message=printable(message))
        if self._bars.disable and time.perf_counter() - self._last_line >= QUIET_SECONDS:
            self.note(f"{job.owner}: {message}")

    def advance(self, job: Job, steps: int) -> None:
        self._bars.advance(self._tasks[job.owner], steps)
        self._left[job.owner] -= steps
        if steps and self._left[job.owner] == 0:
            self._bars.update(self._tasks[job.owner], visible=False)
            self.note(
                f"{job.owner}: done in {time.perf_counter() - self._started[job.owner]:.1f} s"
            )
