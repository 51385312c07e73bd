"""The resources that a classifier may use while it runs."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.cache import Cache
from ..support.digests import digest
from .account import Account

Arrays = dict[str, NDArray[Any]]


@dataclass
class Context:
    """The dataset's labels, and the threads, folders and cache of one job."""

    labels: tuple[str, ...]
    """The dataset's label names. A train subset may lack some of them."""
    positive: str | None = None
    threads: int = 1
    """The cores that this job may use. BLAS, OpenMP and torch are already limited to it."""
    workspace: Path | None = None
    """A folder that outlives an interrupted `fit`, for checkpoints to resume from."""
    progress: Callable[[str], None] = lambda message: None
    """Shows a few words, such as `epoch 2/3, 40%`, beside the job."""
    cache: Cache | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Maps a value in the dataset's files to its label name, where they differ."""
    fingerprint: str | None = None
    """`Traits.fingerprint` as computed when the run was planned, perhaps on another machine."""
    seconds_saved: float = 0.0
    """The time that cache hits saved. It is added to the job's, to keep timings comparable."""
    account: Account = field(default_factory=Account)
    """For a classifier with the trait `paid`: its stored answers and its budget."""

    def shared(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The result of `compute()`, cached across models, seeds and runs.

        Args:
            key: A digest of all the code and data that the result depends on.
            compute: Returns the arrays by name. It is called only on a cache miss.
        """
        if self.cache is None:
            return compute()
        with self.cache.lock(key):
            if folder := self.cache.get("shared", key):
                started = time.perf_counter()
                arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
                self._credit(float(arrays.pop("_seconds")), started)
                return arrays
            return self._compute_into(self.cache, key, compute)

    def per_text(
        self, key: str, texts: Sequence[str], compute: Callable[[list[str]], NDArray[Any]]
    ) -> NDArray[Any]:
        """An array with a row for each text, such as its embedding, cached text by text.

        Args:
            key: A digest of all that a row depends on, other than its text.
            texts: The texts, which may repeat.
            compute: Returns a row for each of the texts that are not in the cache.
        """
        if self.cache is None:
            return compute(list(texts))
        wanted, first, inverse = np.unique(
            text_hashes(texts), return_index=True, return_inverse=True
        )
        found: list[tuple[NDArray[Any], NDArray[Any]]] = []
        missing = np.ones(len(wanted), dtype=bool)
        with self.cache.lock(key):
            for path in sorted(self.cache.path("shared", "").glob(f"{key}-*")):
                if missing.any() and (hit := self._look_up(self.cache, path, wanted, missing)):
                    found.append(hit)
                    missing[hit[0]] = False
            if missing.any():
                new = [texts[row] for row in first[missing]]
                arrays = self._compute_into(
                    self.cache,
                    f"{key}-{digest(wanted[missing])}",
                    lambda: {"hashes": wanted[missing], "rows": compute(new)},
                )
                found.append((np.flatnonzero(missing), arrays["rows"]))
        places, rows = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return rows[np.argsort(places)[inverse]]

    def _look_up(
        self, cache: Cache, path: Path, wanted: NDArray[Any], missing: NDArray[np.bool_]
    ) -> tuple[NDArray[Any], NDArray[Any]] | None:
        started = time.perf_counter()
        try:
            stored = np.load(path / "hashes.npy")
        except (OSError, ValueError, EOFError):
            return None
        at = np.searchsorted(stored, wanted).clip(max=len(stored) - 1)
        places = np.flatnonzero(missing & (stored[at] == wanted))
        if not len(places) or not cache.get("shared", path.name):
            return None
        rows = np.load(path / "rows.npy", mmap_mode="r")[at[places]]
        self._credit(float(np.load(path / "_seconds.npy")) * len(places) / len(stored), started)
        return places, rows

    def _credit(self, seconds: float, lookup_started: float) -> None:
        self.seconds_saved += max(0.0, seconds - (time.perf_counter() - lookup_started))

    def _compute_into(self, cache: Cache, key: str, compute: Callable[[], Arrays]) -> Arrays:
        started = time.perf_counter()
        arrays = compute()
        seconds = np.array(time.perf_counter() - started)
        with cache.put("shared", key) as folder:
            for name, array in {**arrays, "_seconds": seconds}.items():
                np.save(folder / f"{name}.npy", array, allow_pickle=False)
        return arrays


def text_hashes(texts: Sequence[str]) -> NDArray[np.bytes_]:
    encoded = (text.encode("utf-8", "surrogatepass") for text in texts)
    return np.array([hashlib.blake2b(text, digest_size=16).digest() for text in encoded], "S16")
