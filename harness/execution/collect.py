"""Puts the shards and folds of finished jobs back together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.predicted import Predicted
from ..results.classifier import Cost
from ..support.errors import UserError
from .job import Job
from .plan import Part
from .records import EXPLANATIONS, Explanations, FitRecord, ShardRecord

Piece = tuple[NDArray[np.int64], ShardRecord]


@dataclass(frozen=True)
class Gathered:
    """All of one classifier's answers on one dataset."""

    fit: FitRecord
    """The first seed's, without its timings."""
    labels_seen: int | None
    splits: dict[int | None, dict[str, list[Predicted]]]
    """By train size (None for all rows) and split: one for each seed."""
    probes: dict[str, Predicted]
    truncated: dict[str, int]
    explained: dict[str, list[tuple[NDArray[np.int64], bytes]]]

    def explanations(self, split: str) -> Explanations:
        """By row of the split."""
        return {
            int(rows[position]): explanation
            for rows, stored in self.explained.get(split, [])
            for position, explanation in EXPLANATIONS.validate_json(stored).items()
        }


def gather(parts: Sequence[Part], cached: bool = False) -> tuple[Gathered, Cost]:
    pieces: dict[tuple[bool, int | None, str, int], list[Piece]] = defaultdict(list)
    for part in parts:
        for shard, (target, span) in zip(part.job.shards, part.places, strict=True):
            record = _read(ShardRecord, part.job, "predictions", shard.key)
            rows = np.arange(len(target.split)) if target.rows is None else target.rows
            if record.predicted is not None:
                place = (target.probe, part.train_size, target.name, part.job.seed)
                pieces[place].append((rows[span], record))
    whole = [part.job for part in parts if part.train_size is None]
    fits = [_read(FitRecord, job, "fits", job.key) for job in whole]
    first = whole[0]
    gathered = Gathered(
        fits[0].model_copy(update={"seconds": 0.0, "threads": 0}),
        len(first.train) if first.train else fits[0].facts.labels_seen,
        splits={None: {}},
        probes={},
        truncated={},
        explained={},
    )
    timed: list[Piece] = []
    for (probe, size, name, seed), found in pieces.items():
        if probe:
            gathered.probes[name] = _joined(found)
            continue
        gathered.splits.setdefault(size, {}).setdefault(name, []).append(_joined(found))
        timed += found if size is None else []
        if size is None and seed == first.seed:
            gathered.truncated[name] = sum(record.truncated for _, record in found)
            gathered.explained[name] = [(rows, record.explanations) for rows, record in found]
    return gathered, _cost(first, fits, timed, cached)


def _read(record: Any, job: Job, kind: str, key: str) -> Any:
    try:
        return record.read(job.cache.path(kind, key))
    except FileNotFoundError:
        raise UserError(f"{job.cache.root} was emptied during the run. Run it again.") from None


def _joined(pieces: list[Piece]) -> Predicted:
    answers = [record.predicted for _, record in pieces if record.predicted]
    columns = [answer.probabilities for answer in answers if answer.probabilities is not None]
    joined = Predicted(
        np.concatenate([answer.codes for answer in answers]),
        np.concatenate(columns) if len(columns) == len(answers) else None,
    )
    return joined.take(np.argsort(np.concatenate([rows for rows, _ in pieces]), kind="stable"))


def _cost(job: Job, fits: list[FitRecord], timed: list[Piece], cached: bool) -> Cost:
    seconds = sum(record.seconds for _, record in timed)
    return Cost(
        fit_seconds=float(np.mean([fit.seconds for fit in fits])) if job.train else None,
        rows_per_second=sum(len(rows) for rows, _ in timed) / seconds if seconds else None,
        threads=fits[0].threads,
        device=fits[0].facts.device,
        cached=cached,
    )
