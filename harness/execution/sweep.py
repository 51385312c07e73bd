"""Chooses among a classifier's swept options, on dev alone."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ..contract.references import Reference
from ..results.classifier import Failure, Trial
from ..suite.experiment import Candidate
from ..suite.loading import Suite
from .collect import gather
from .plan import Part, Planner
from .session import Session


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    trials: list[Trial] = field(default_factory=list)
    failure: Failure | None = None


def choose(
    suite: Suite, planner: Planner, session: Session, owners: dict[str, str]
) -> dict[str, Choice]:
    """For each named classifier, the candidate to run. The winner's fits stay in the cache."""
    study = planner.study
    swept = {name: study.candidates[name] for name in owners if len(study.candidates[name]) > 1}
    trials = {
        name: [
            [
                planner.single(trial, f"{owners[name]}, trial {n}", [planner.target("dev")], seed)
                for seed in trial.seeds
            ]
            for n, trial in enumerate(candidates, 1)
        ]
        for name, candidates in swept.items()
    }
    jobs = [part.job for runs in trials.values() for parts in runs for part in parts]
    failures = session.execute(jobs)
    return {
        name: _best(suite, planner, swept[name], trials[name], failures)
        if name in swept
        else Choice(study.candidates[name][0])
        for name in owners
    }


def _best(
    suite: Suite,
    planner: Planner,
    candidates: list[Candidate],
    runs: list[list[Part]],
    failures: dict[str, Failure],
) -> Choice:
    metric = planner.study.metrics[0]
    failed = [failures.get(parts[0].job.owner) for parts in runs]
    scores = [None if bad else _dev_score(planner, p) for p, bad in zip(runs, failed, strict=True)]
    sign = 1 if metric.higher_is_better else -1
    ranked = {index: sign * score for index, score in enumerate(scores) if score is not None}
    best = max(ranked, key=ranked.__getitem__, default=None)
    trials = [
        Trial(
            options=_swept(suite, c),
            dev_score=score,
            chosen=index == best,
            error=suite.without_folders(failure.message) if failure else None,
        )
        for index, (c, score, failure) in enumerate(zip(candidates, scores, failed, strict=True))
    ]
    if best is None:
        undefined = Failure(message=f"No trial of its sweep has a {metric.name} on dev.")
        return Choice(candidates[0], trials, next(filter(None, failed), undefined))
    return Choice(candidates[best], trials)


def _swept(suite: Suite, candidate: Candidate) -> dict[str, Any]:
    """Its values of the swept options. Objects have no text, so are told apart by their place."""
    sweep = candidate.entry.common.sweep
    values = {key: value for key, value in candidate.options if key in sweep}
    shown: dict[str, Any] = suite.plain(values)
    for key, value in values.items():
        if isinstance(value, Reference) and value.source is None:
            place = [tried is value.live for tried in sweep[key]].index(True)
            shown[key] += f" number {place + 1}"
    return shown


def _dev_score(planner: Planner, parts: list[Part]) -> float | None:
    from ..stats import score

    study = planner.study
    fits = gather(parts)[0].splits[None].get("dev", [])
    scores = [score(study.metrics[0], study.truths["dev"], fit) for fit in fits]
    return fmean(s for s in scores if s is not None) if scores and None not in scores else None
