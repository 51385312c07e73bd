"""The program of a worker process: it calls the functions that it is sent, and forks when asked.

A forked child takes the pipes over until it is told to leave, and its parent is then as it was.
The pickles on the pipes pass between a process and its own child, and are never stored.
"""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from contextlib import suppress
from typing import IO, Any

from ..results.classifier import Failure
from ..support.errors import UserError
from . import forking

LEFT = 113
"""The exit status of a child that was told to leave."""
SIGNALLED = 128
"""Added to the signal that stopped a child, as in a shell."""

_outbox: IO[bytes]
_forking = False


def send(kind: str, value: Any = None) -> None:
    _outbox.write(pickle.dumps((kind, value)))
    _outbox.flush()


def _call(inbox: IO[bytes]) -> None:
    pickles = pickle.load(inbox)
    send("working")
    try:
        function, *arguments = map(pickle.loads, pickles)
        del pickles
        send("returned", function(*arguments))
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
        send("returned", Failure(message=f"{kind}{error}", traceback=traceback.format_exc()))


def _fork() -> None:
    global _forking
    _forking = True
    # Python warns of any other thread, but the watchdog holds no lock.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    _forking = False
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != LEFT:
            os._exit(status if status >= 0 else SIGNALLED - status)
    else:
        forking.disown_exit_handlers()
    send("returned", True)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def serve(parent: int) -> None:
    global _outbox
    # The pipes move aside, so that a classifier's `print` goes to stderr.
    inbox, _outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    # A helper that a classifier forks must not hold the pipe open when this process is gone.
    os.register_at_fork(after_in_child=lambda: _forking or os.dup2(nothing, _outbox.fileno()))
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    watchdog = threading.Thread(target=_die_with, args=(parent,), daemon=True)
    watchdog.start()
    forking.watch_exit_handlers()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            match pickle.load(inbox):
                case "call":
                    _call(inbox)
                case "leave":
                    send("working")
                    forking.end(LEFT)
                case "fork" if forking.can_fork(own_threads=1 + watchdog.is_alive()):
                    _fork()
                case _:
                    send("returned", False)
    os.killpg(0, signal.SIGKILL)
