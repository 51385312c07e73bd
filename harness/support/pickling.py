"""Pickles values for a worker process."""

import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from .sources import loaded_own_modules

# cloudpickle's list of the modules to pickle by value is global.
_lock = threading.RLock()


def dumps(value: Any) -> bytes:
    import cloudpickle

    with _lock:
        return bytes(cloudpickle.dumps(value))


def dumps_as_it_stands(value: Any) -> bytes:
    """With what it uses of the caller's own modules, which the caller may have changed.

    Those are the modules below the working folder and the script's. If they hold something that
    cannot be pickled, they are only named, and will be imported afresh.
    """
    import cloudpickle

    script = getattr(sys.modules["__main__"], "__file__", None)
    folders = [Path.cwd(), *([Path(script).resolve().parent] if script else [])]
    with _lock, suppress(Exception), ExitStack() as undo:
        listed = cloudpickle.list_registry_pickle_by_value()
        for name, file in loaded_own_modules().items():
            if name not in listed and any(map(file.is_relative_to, folders)):
                cloudpickle.register_pickle_by_value(sys.modules[name])
                undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return dumps(value)
    return dumps(value)
