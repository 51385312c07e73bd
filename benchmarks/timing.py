"""What a benchmark is: our code and a peer's on the same work, timed in the same run."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    """The work and its size."""
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    """By what each is. Empty where nothing else does the job."""
    compare: Callable[[Any, Any], str] = lambda ours, theirs: ""
    """From both results to a few words on how they agree. Raises if they do not."""
    repeats: int = 1
    """The best of this many is kept."""


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The shortest wall time of `work`, and its result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result
