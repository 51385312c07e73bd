"""What a fit and a shard leave in the cache. No pickle: JSON and plain arrays."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict

from ..contract.classifier import Facts
from ..contract.predicted import Predicted
from ..results.base import Record
from ..results.classifier import FeatureWeights


class FitRecord(Record):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    facts: Facts
    labels: list[str]
    """The model's own."""
    weights: list[FeatureWeights]
    seconds: float
    threads: int

    def write(self, folder: Path) -> None:
        (folder / "fit.json").write_text(self.model_dump_json(warnings=False), encoding="utf-8")
        self.read(folder)  # Facts of the wrong type fail their own classifier, and not the run.

    @classmethod
    def read(cls, folder: Path) -> "FitRecord":
        return cls.model_validate_json((folder / "fit.json").read_bytes())


@dataclass(frozen=True)
class ShardRecord:
    predicted: Predicted | None
    """None where stored answers do not cover the split."""
    truncated: int = 0
    seconds: float = 0.0
    explanations: bytes = b"{}"
    """As JSON, by row of the shard: a run whose analysis is cached never parses them."""
    replies: dict[int, str] = field(default_factory=dict)
    """By row of the shard, where there is no answer."""
    usage: NDArray[np.float64] | None = None
    """A row for each text, and a column for each field of `Usage`."""

    def write(self, folder: Path) -> None:
        if self.predicted is None:
            return
        np.save(folder / "codes.npy", self.predicted.codes.astype(np.int32))
        if self.predicted.probabilities is not None:
            np.save(folder / "probabilities.npy", self.predicted.probabilities)
        np.save(folder / "counts.npy", [self.truncated, self.seconds])
        (folder / "explanations.json").write_bytes(self.explanations)
        if self.replies:
            (folder / "replies.json").write_text(json.dumps(list(self.replies.items())))
        if self.usage is not None:
            np.save(folder / "usage.npy", self.usage)

    @classmethod
    def read(cls, folder: Path) -> "ShardRecord":
        present = {path.name for path in folder.iterdir()}
        if "codes.npy" not in present:
            return cls(None)
        predicted = Predicted(
            np.load(folder / "codes.npy").astype(np.int64),
            np.load(folder / "probabilities.npy") if "probabilities.npy" in present else None,
        )
        truncated, seconds = np.load(folder / "counts.npy").tolist()
        replies = (folder / "replies.json").read_bytes() if "replies.json" in present else b"[]"
        return cls(
            predicted,
            int(truncated),
            seconds,
            (folder / "explanations.json").read_bytes(),
            dict(json.loads(replies)),
            np.load(folder / "usage.npy") if "usage.npy" in present else None,
        )


@dataclass(frozen=True)
class TextsRecord:
    """A shard's texts, preprocessed."""

    texts: list[str]

    def write(self, folder: Path) -> None:
        (folder / "texts.json").write_text(json.dumps(self.texts), encoding="ascii")

    @classmethod
    def read(cls, folder: Path) -> "TextsRecord":
        return cls(json.loads((folder / "texts.json").read_bytes()))
