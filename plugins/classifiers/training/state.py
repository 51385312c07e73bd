"""Arrays and a JSON record in one file, with no pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray


def write_state(path: Path, arrays: Mapping[str, NDArray[Any]], record: Any = None) -> None:
    """Atomic: it leaves the earlier file, or the whole new one."""
    unfinished = path.with_suffix(".unfinished")
    contents: dict[str, Any] = {**arrays, "record": np.array(json.dumps(record))}
    with unfinished.open("wb") as file:
        np.savez(file, **contents)
    unfinished.replace(path)


def read_state(path: Path) -> tuple[dict[str, NDArray[Any]], Any]:
    with path.open("rb") as file:
        arrays = dict(np.load(file))
    record = json.loads(str(arrays.pop("record")))
    return arrays, record


def read_checkpoint(path: Path) -> tuple[dict[str, NDArray[Any]], Any]:
    """As `read_state`, but with no arrays and no history where the file is missing or damaged."""
    try:
        return read_state(path)
    except (OSError, ValueError, EOFError, BadZipFile):
        return {}, []
