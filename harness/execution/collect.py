"""Puts the shards and folds of finished jobs back together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..contract.predicted import Codes, Predicted
from ..results import Cost, Trial
from ..suite.answers import Answers
from ..suite.experiment import Candidate
from ..support.errors import UserError
from .job import Job
from .plan import PlannedJob
from .records import FitRecord, ShardRecord, TextsRecord

Piece = tuple[Codes, ShardRecord]
"""A shard's rows within their split, and its answers."""


def collect(
    candidate: Candidate,
    planned: Sequence[PlannedJob],
    trials: Sequence[Trial] = (),
    cached: bool = False,
    exported: str | None = None,
) -> Answers:
    """The candidate's answers, from the cache entries that its jobs left."""
    pieces: dict[tuple[bool, int | None, str, int], list[Piece]] = defaultdict(list)
    fits = []
    for item in planned:
        fit = fit_of(item.job)
        if item.train_size is None:
            fits.append(_read(FitRecord, item.job, *item.job.record_entry(fit)))
        for shard, (target, span) in zip(item.job.shards, item.places, strict=True):
            record = _read(ShardRecord, item.job, *shard.entry(fit))
            rows = np.arange(len(target.split)) if target.rows is None else target.rows
            if record.predicted is not None:
                place = (target.probe, item.train_size, target.name, item.job.seed)
                pieces[place].append((rows[span], record))
    notes = [] if candidate.traits.stored else _with_probabilities_for_all_or_none(pieces)
    whole = [item.job for item in planned if item.train_size is None]
    by_size: dict[Any, dict[str, list[Predicted]]] = {None: {}}
    probes, first_seed, timed = {}, {}, []
    for (probe, size, name, seed), found in pieces.items():
        if probe:
            probes[name] = _joined(found)
            continue
        by_size.setdefault(size, {}).setdefault(name, []).append(_joined(found))
        if size is None:
            timed += found
            if seed == whole[0].seed:
                first_seed[name] = found
    facts, train_rows = fits[0].facts, len(whole[0].train) if whole[0].train else None
    return Answers(
        candidate,
        splits=by_size.pop(None),
        by_train_size=by_size,
        probes=probes,
        truncated={name: sum(r.truncated for _, r in found) for name, found in first_seed.items()},
        replies={
            name: {int(rows[at]): text for rows, r in found for at, text in r.replies.items()}
            for name, found in first_seed.items()
        },
        explained={
            name: [(rows, record.explanations) for rows, record in found]
            for name, found in first_seed.items()
        },
        facts=replace(facts, notes=[*facts.notes, *notes]),
        own_labels=fits[0].labels,
        weights=fits[0].weights,
        labels_seen=train_rows if facts.labels_seen is None else facts.labels_seen,
        train_rows=train_rows,
        trials=trials,
        exported=exported,
        cost=_cost(whole[0], fits, timed, cached),
    )


def with_preprocessed(answers: Answers, planned: PlannedJob) -> Answers:
    """`planned` is from `Planner.preprocessing`."""
    job = planned.job
    splits: dict[str, list[str]] = defaultdict(list)
    trained_on: list[str] = []
    for shard, (target, _) in zip(job.shards, planned.places, strict=True):
        texts = trained_on if target.probe else splits[target.name]
        texts += _read(TextsRecord, job, *shard.entry(job.key)).texts
    return replace(answers, preprocessed=dict(splits), preprocessed_trained_on=trained_on)


def fit_of(job: Job) -> str:
    """The one fit that all of a finished job's answers come from."""
    if fit := job.finished_fit():
        return fit
    raise _emptied(job)


def _read(record: Any, job: Job, kind: str, key: str) -> Any:
    try:
        return record.read(job.cache.path(kind, key))
    except FileNotFoundError:
        raise _emptied(job) from None


def _emptied(job: Job) -> UserError:
    return UserError(f"{job.cache.root} was emptied during the run. Run it again.")


def _with_probabilities_for_all_or_none(pieces: dict[Any, list[Piece]]) -> list[str]:
    """Else a metric would be a mean over some seeds, or be fitted on dev and absent on test."""
    answers = [r.predicted for found in pieces.values() for _, r in found if r.predicted]
    if len({answer.probabilities is None for answer in answers}) < 2:
        return []
    for found in pieces.values():
        found[:] = [
            (rows, replace(record, predicted=Predicted(record.predicted.codes)))
            for rows, record in found
            if record.predicted
        ]
    return ["It gave probabilities for only some of its rows, so all are left out."]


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
        **_usage([record.usage for _, record in timed]),
    )


def _usage(shards: list[Any]) -> dict[str, Any]:
    if not shards or any(usage is None for usage in shards):
        return {}
    dollars, seconds, sent, generated = np.concatenate(shards).T
    # A request that was turned away has no latency.
    seconds = seconds[np.isfinite(seconds)]
    median, p95 = np.quantile(seconds, [0.5, 0.95]).tolist() if len(seconds) else (None, None)
    return {
        "dollars_per_1k": 1000 * float(dollars.mean()),
        "latency_median": median,
        "latency_p95": p95,
        "input_tokens": float(sent.mean()),
        "output_tokens": float(generated.mean()),
    }
