"""When a worker process may fork, and how a fork ends as a program would."""

import atexit
import os
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

from ..support.sources import is_library

_user_exit_handlers: list[Callable[..., Any]] = []


def watch_exit_handlers() -> None:
    """Note those of the user's code. Python does not list the handlers that it holds."""
    register = atexit.register

    def noting(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        if not is_library(Path(sys._getframe(1).f_code.co_filename)):
            _user_exit_handlers.append(function)
        return register(function, *arguments, **keywords)

    atexit.register = noting


def can_fork(own_threads: int) -> bool:
    """Whether a fork would behave as this process does.

    It would not on macOS, nor beside a library's threads, such as those of CUDA or OpenMP. Forks
    share their place in an open file, and an exit handler would not see what a fork has done.
    """
    process = psutil.Process()
    alone = process.num_threads() == own_threads and not process.children()
    return sys.platform == "linux" and alone and not _user_exit_handlers and not _holds_files()


def _holds_files() -> bool:
    """Files or sockets, other than the standard streams."""
    process = psutil.Process()
    files, sockets = process.open_files(), process.net_connections("all")
    return any(file.fd > 2 for file in files) or any(socket.fd > 2 for socket in sockets)


def disown_exit_handlers() -> None:
    """In a new fork: what its parent made, such as a temporary folder, is the parent's to clear."""
    atexit._clear()
    finalize: Any = weakref.finalize
    for finalizer in list(finalize._registry):
        finalizer.atexit = False
    finalize._registered_with_atexit = False


def end(status: int) -> NoReturn:
    """Python's own exit is slow once large libraries are loaded, so it is left to flush files."""
    atexit._run_exitfuncs()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    if _holds_files():
        sys.exit(status)
    sys.stderr.flush()
    os._exit(status)
