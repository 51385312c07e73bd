"""A worker process, so that a classifier that crashes or hangs fails alone.

It is a plain subprocess because a Dask worker, being a daemon, may not start a process pool.
The pickles on its pipes pass between a parent and its own child, and are never stored.
"""

import errno
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import cloudpickle
import psutil

from ..contract.imports import modules_of
from ..results.classifier import Failure
from ..support.cache import CacheFull, says_disk_is_full
from ..support.errors import UserError
from .job import Job, Listener

THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "RAYON")
LOW_DISK = 2 << 30


class Worker:
    """Runs jobs one after another, keeping its imports. It starts again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._homes: list[Path] = []
        """Of the first job of its process."""

    def run(
        self, job: Job, threads: int, listener: Listener, stop_when_saved: bool = False
    ) -> Failure | None:
        process = self._started(job.recipe.homes)
        assert process.stdin and process.stdout
        try:
            payload = cloudpickle.dumps(job)
        except Exception as error:
            return Failure(message=f"It cannot be sent to a worker process: {error!r}")
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process)

        timer = threading.Timer(job.timeout or 0, expire)
        try:
            pickle.dump((payload, job.recipe.homes, threads, stop_when_saved), process.stdin)
            process.stdin.flush()
            del payload
            return _listen(process.stdout, job, listener, timer)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _kill(process)
            if expired.is_set():
                return Failure(message=f"It passed its timeout of {job.timeout:g} s.")
            return Failure(message=_cause_of_death(process.returncode))
        finally:
            timer.cancel()

    def _started(self, homes: list[Path]) -> subprocess.Popen[bytes]:
        if self._closed:
            raise InterruptedError
        # The user's code must not meet the modules, or the child processes, of other code.
        foreign = homes and homes != self._homes
        if self._process is None or self._process.poll() is not None or foreign:
            self._release()
            self._homes = homes
            path = os.pathsep.join(entry or os.curdir for entry in sys.path)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-X", "faulthandler", "-m", __name__, str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _thread_limits(1) | {"PYTHONPATH": path},
                # Ctrl-C is for the parent, which then stops its workers.
                start_new_session=True,
            )
        return self._process

    def close(self) -> None:
        self._closed = True
        self._release()

    def _release(self) -> None:
        if (process := self._process) is not None:
            _kill(process)
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()


def _listen(pipe: IO[bytes], job: Job, listener: Listener, timer: threading.Timer) -> Any:
    while True:
        kind, value = pickle.load(pipe)
        if kind == "started" and job.timeout:
            timer.start()
        elif kind == "say":
            listener.say(job, value)
        elif kind == "advance":
            listener.advance(job, 1)
        elif kind == "disk full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(job.cache.root))
        elif kind == "ended":
            return value


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With all that it started. Until it is waited for, its number is still its own."""
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"Its process ended with status {status}."
    name = signal.Signals(-status).name
    hint = ", as the system does when memory runs out" if name == "SIGKILL" else ""
    return f"Its process was stopped by {name}{hint}."


def _thread_limits(threads: int) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(threads) for library in THREAD_VARIABLES}


def _limit_threads(threads: int) -> None:
    """The variables hold the libraries that are yet to load; the calls, those that have."""
    from threadpoolctl import threadpool_limits

    os.environ.update(_thread_limits(threads))
    threadpool_limits(threads)
    for module, setter in (("torch", "set_num_threads"), ("pyarrow", "set_cpu_count")):
        if module in sys.modules:
            getattr(sys.modules[module], setter)(threads)


def _die_with(parent: int) -> None:
    with suppress(psutil.Error):
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def _out_of_room(error: BaseException, job: Job) -> bool:
    """In the cache: for an entry, or for a checkpoint in a job's workspace."""
    return isinstance(error, CacheFull) or (
        says_disk_is_full(error) and shutil.disk_usage(job.cache.root).free < LOW_DISK
    )


def _attempt(inbox: IO[bytes], send: Callable[..., None]) -> None:
    from .work import execute

    payload, homes, threads, stop_when_saved = pickle.load(inbox)
    send("started")
    job = None
    try:
        with modules_of(homes):
            job = pickle.loads(payload)
            del payload
            _limit_threads(threads)
            execute(job, threads, partial(send, "say"), partial(send, "advance"), stop_when_saved)
    except (Exception, SystemExit) as error:
        if job and _out_of_room(error, job):
            send("disk full")
        else:
            kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
            send("ended", Failure(message=f"{kind}{error}", traceback=traceback.format_exc()))
    else:
        send("ended")


def serve() -> None:
    # The pipes move aside, so that a classifier's `print` goes to stderr.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    # A helper that a classifier forks must not hold the pipe open when this process is gone.
    os.register_at_fork(after_in_child=lambda: os.dup2(nothing, outbox.fileno()))
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    threading.Thread(target=_die_with, args=(int(sys.argv[1]),), daemon=True).start()

    def send(kind: str, value: Any = None) -> None:
        outbox.write(pickle.dumps((kind, value)))
        outbox.flush()

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            _attempt(inbox, send)
    os._exit(0)


if __name__ == "__main__":
    serve()
