"""A fit's answers text by text, so that it is asked only about texts that it has not answered."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..contract.context import text_hashes
from ..contract.predicted import Predicted
from ..support.digests import digest
from .job import Job

T = TypeVar("T")


@dataclass(frozen=True)
class Answered:
    """All that is known of each text's answer. Each field has an entry a text."""

    codes: NDArray[np.int64]
    truncated: NDArray[np.bool]
    seconds: NDArray[np.float64]
    replies: NDArray[np.object_]
    """The raw reply where there is no answer, and None elsewhere."""
    probabilities: NDArray[Any] | None = None
    usage: NDArray[np.float64] | None = None
    """A column for each field of `Usage`."""

    @property
    def predicted(self) -> Predicted:
        return Predicted(self.codes, self.probabilities)

    def take(self, rows: Any) -> "Answered":
        return Answered(**{k: v[rows] for k, v in vars(self).items() if v is not None})

    @staticmethod
    def join(parts: Sequence["Answered"]) -> "Answered":
        """A field that any part lacks is left out."""
        fields = {name: [getattr(part, name) for part in parts] for name in vars(parts[0])}
        whole = {k: arrays for k, arrays in fields.items() if all(a is not None for a in arrays)}
        return Answered(**{name: np.concatenate(arrays) for name, arrays in whole.items()})

    def write(self, folder: Path) -> None:
        arrays = {k: v for k, v in vars(self).items() if v is not None and k != "replies"}
        np.savez(folder / "answers.npz", **arrays)
        (folder / "replies.json").write_text(json.dumps(self.replies.tolist()))

    @staticmethod
    def read(folder: Path) -> "Answered":
        replies = np.array(json.loads((folder / "replies.json").read_bytes()), object)
        with np.load(folder / "answers.npz") as arrays:
            return Answered(replies=replies, **arrays)


class Memory:
    """One fit's answers and explanations. Each batch of new ones is an entry of the cache."""

    def __init__(self, job: Job, fit: str) -> None:
        self._job, self._fit = job, fit
        self._read: set[tuple[str, str]] = set()
        self._parts: list[Answered] = []
        self._places: dict[bytes, tuple[int, int]] = {}
        """By a text's hash, its part and its row there."""
        self._explanations: dict[bytes, Any] = {}
        self._written: list[tuple[str, str]] = []

    def answers(self, texts: list[str], ask: Callable[[list[str]], Answered]) -> Answered:
        self._catch_up()
        hashes = text_hashes(texts).tolist()
        if new := _unknown(hashes, texts, self._places):
            answered = ask(list(new.values()))
            self._write(list(new), answered.write)
            self._add(list(new), answered)
        parts, rows = np.array([self._places[key] for key in hashes]).T
        taken = [self._parts[part].take(rows[parts == part]) for part in np.unique(parts)]
        return Answered.join(taken).take(np.argsort(np.argsort(parts, kind="stable")))

    def explanations(
        self, texts: list[str], ask: Callable[[list[str]], list[Any] | None]
    ) -> list[Any] | None:
        """As plain values."""
        hashes = text_hashes(texts).tolist()
        if new := _unknown(hashes, texts, self._explanations):
            if (given := ask(list(new.values()))) is None:
                return None
            content = json.dumps(given)
            self._write(list(new), lambda to: (to / "explanations.json").write_text(content))
            self._explanations.update(zip(new, given, strict=True))
        return [self._explanations[key] for key in hashes]

    def new_entries(self) -> list[tuple[str, str]]:
        """Those written since the last call."""
        written, self._written = self._written, []
        return written

    def _add(self, hashes: list[bytes], answered: Answered) -> None:
        for row, key in enumerate(hashes):
            self._places.setdefault(key, (len(self._parts), row))
        self._parts.append(answered)

    def _catch_up(self) -> None:
        for entry in self._job.memory_entries(self._fit):
            if entry not in self._read and (folder := self._job.cache.get(*entry)):
                self._read.add(entry)
                hashes = np.load(folder / "hashes.npy").tolist()
                if (file := folder / "explanations.json").exists():
                    self._explanations.update(
                        zip(hashes, json.loads(file.read_text()), strict=True)
                    )
                else:
                    self._add(hashes, Answered.read(folder))

    def _write(self, hashes: list[bytes], write: Callable[[Path], object]) -> None:
        kind, prefix = self._job.memory_prefix(self._fit)
        entry = kind, prefix + digest(np.array(hashes), len(self._read))
        with self._job.cache.put(*entry) as folder:
            np.save(folder / "hashes.npy", np.array(hashes))
            write(folder)
        self._read.add(entry)
        self._written.append(entry)


def _unknown(hashes: list[bytes], texts: list[str], known: dict[bytes, T]) -> dict[bytes, str]:
    return {key: text for key, text in zip(hashes, texts, strict=True) if key not in known}
