"""The two weight sets, read from the package's data files."""

import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import harness

from .lexicon import Entry, Lexicon, Vector, parse

WeightSet = Literal["revised", "blind"]

# Each folder is laid over the ones before it.
_FOLDERS = {"blind": ("blind",), "revised": ("blind", "revised")}


@dataclass(frozen=True)
class Cell:
    """The scalars of the recurrent cell."""

    contrast_keep: float
    negation_decay: float
    intensity_decay: float
    hedge_cancel: float
    hedge_damping: float
    positive_to_negative: float
    negative_to_positive: float
    memory_decay: float


@dataclass(frozen=True)
class Weights:
    """Everything the network knows."""

    lexicon: Lexicon
    cell: Cell
    hidden: NDArray[np.float64]
    output: NDArray[np.float64]
    bias: float

    def count_nonzero(self) -> int:
        """Non-zero numbers in the embedding (generated forms too), the cell and the readout."""
        scalars = np.array([*vars(self.cell).values(), self.bias])
        parts = (self.lexicon.table, scalars, self.hidden, self.output)
        return sum(int(np.count_nonzero(part)) for part in parts)


def _read(folder: str, suffix: str | tuple[str, ...]) -> list[str]:
    files = (resources.files("harness_data") / "handnet" / folder).iterdir()
    ordered = sorted(files, key=lambda file: file.name)
    return [file.read_text(encoding="utf-8") for file in ordered if file.name.endswith(suffix)]


def load(name: WeightSet) -> Weights:
    """Build the named weight set."""
    entries: dict[Entry, Vector] = {}
    scalars: dict[str, Any] = {}
    for folder in _FOLDERS[name]:
        entries |= parse(_read(folder, ".txt"))
        for content in _read(folder, ".toml"):
            scalars |= tomllib.loads(content)
    hidden, output = (np.array(scalars.pop(key), dtype=float) for key in ("hidden", "output"))
    bias = scalars.pop("bias")
    return Weights(Lexicon(entries), Cell(**scalars), hidden, output, bias)


def digest(name: WeightSet) -> str:
    """A checksum of the files that the named set is built from."""
    return harness.digest([_read(folder, (".txt", ".toml")) for folder in _FOLDERS[name]])
