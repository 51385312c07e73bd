"""A process that calls functions for this one, so that code that crashes or hangs fails alone.

It is a plain subprocess because a Dask worker, being a daemon, may not start a process pool.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..results.classifier import Failure
from ..support.pickling import dumps
from .server import SIGNALLED

Relay = Callable[[str, Any], None]
EXIT_SECONDS = 30
"""What a classifier's exit handlers may take."""
THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "RAYON")
ENVIRONMENT = {
    # The order of a set of strings must not differ between runs.
    "PYTHONHASHSEED": "0",
    # Arrow's allocator would start a thread on import, after which the process could not fork.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}


class CallFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(frozen=True)
class Pickled:
    """A value that only the process which is called unpickles."""

    content: bytes


def pickled(value: Any) -> Pickled:
    try:
        return value if isinstance(value, Pickled) else Pickled(dumps(value))
    except Exception as error:
        failure = Failure(message=f"It cannot be sent to a worker process: {error!r}")
        raise CallFailed(failure) from None


def thread_limits(threads: int) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(threads) for library in THREAD_VARIABLES}


class Process:
    """Runs a module that calls `server.serve`."""

    def __init__(self, module: str) -> None:
        path = os.pathsep.join(entry or os.curdir for entry in sys.path)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-X", "faulthandler", "-m", module, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | thread_limits(1) | ENVIRONMENT | {"PYTHONPATH": path},
            # Ctrl-C is for the parent, which then stops its workers.
            start_new_session=True,
        )
        self._forks: list[bool] = []
        """For each `fork` that has not been left, whether it could be made."""

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    def fork(self) -> None:
        """Whatever the calls that follow do to the process, `leave_to` undoes."""
        self._forks.append(self._request(["fork"]))

    def leave_to(self, depth: int) -> None:
        """End the forks past this many or, if one of them could not be made, the process."""
        undone = all(self._forks[depth:])
        with suppress(CallFailed):
            while self.is_running and len(self._forks) > depth:
                if self._forks.pop() or len(self._forks) == depth:
                    self._request(["leave"], EXIT_SECONDS)
        if not undone:
            self.stop()

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        timeout: float | None = None,
        relay: Relay | None = None,
    ) -> Any:
        """Raises `CallFailed`. `relay` is given what the function passes to `server.send`."""
        messages = ["call", [pickled(value).content for value in (function, *arguments)]]
        result = self._request(messages, timeout, relay)
        if isinstance(result, Failure):
            raise CallFailed(result)
        return result

    def kill(self) -> None:
        """With all that it started. Until it is waited for, its number is still its own."""
        if self._child.returncode is None:
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()

    def stop(self) -> None:
        self.kill()
        for pipe in filter(None, (self._child.stdin, self._child.stdout)):
            with suppress(OSError):
                pipe.close()

    def _request(
        self, messages: list[Any], timeout: float | None = None, relay: Relay | None = None
    ) -> Any:
        assert self._child.stdin and self._child.stdout
        timer = _Timer(timeout, self.kill)
        try:
            while messages:
                pickle.dump(messages.pop(0), self._child.stdin)
            self._child.stdin.flush()
            while True:
                kind, value = pickle.load(self._child.stdout)
                if kind == "returned":
                    return value
                if kind == "working":
                    timer.start()
                elif kind == "waiting":
                    timer.pause()
                elif relay:
                    relay(kind, value)
        # A pipe that another thread has closed raises ValueError.
        except (EOFError, BrokenPipeError, ValueError, pickle.UnpicklingError):
            self.stop()
            cause = _cause_of_death(self._child.returncode)
            if timer.expired:
                cause = f"It passed its timeout of {timeout:g} s."
            raise CallFailed(Failure(message=cause)) from None
        except BaseException:
            self.stop()
            raise
        finally:
            timer.pause()


class _Timer:
    """Calls a function once it has run for so many seconds. Pauses are not counted."""

    def __init__(self, seconds: float | None, action: Callable[[], None]) -> None:
        self.expired = False
        self._left, self._action = seconds, action
        self._running: tuple[threading.Timer, float] | None = None

    def start(self) -> None:
        if self._left is not None:
            self._running = threading.Timer(self._left, self._expire), time.monotonic()
            self._running[0].start()

    def pause(self) -> None:
        if self._running and self._left is not None:
            self._running[0].cancel()
            self._left -= time.monotonic() - self._running[1]
            self._running = None

    def _expire(self) -> None:
        self.expired = True
        self._action()


def _cause_of_death(status: int) -> str:
    number = -status if status < 0 else status - SIGNALLED
    if number not in list(signal.Signals):
        return f"Its process ended with status {status}."
    name = signal.Signals(number).name
    hint = ", as the system does when memory runs out" if name == "SIGKILL" else ""
    return f"Its process was stopped by {name}{hint}."
