"""Chooses among a classifier's swept options, on dev alone."""

from dataclasses import dataclass, field
from typing import Any

from ..contract.references import Reference
from ..results.classifier import Failure, Trial
from ..suite.experiment import Candidate
from ..suite.loading import Suite
from .collect import collect
from .job import Owner
from .plan import PlannedJob, Planner
from .session import Session


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    trials: list[Trial] = field(default_factory=list)
    failure: Failure | None = None


def choose(planner: Planner, session: Session) -> dict[str, Choice]:
    """For each classifier, the candidate to run. The winner's fits stay in the cache."""
    candidates = planner.experiment.candidates
    sweeps = {
        name: trial_jobs(planner, trials) for name, trials in candidates.items() if len(trials) > 1
    }
    jobs = [item.job for sweep in sweeps.values() for trial in sweep for item in trial]
    failures = session.execute(jobs)
    return {
        name: best_of(planner, trials, sweeps[name], failures)
        if name in sweeps
        else Choice(trials[0])
        for name, trials in candidates.items()
    }


def trial_jobs(planner: Planner, trials: list[Candidate]) -> list[list[PlannedJob]]:
    return [
        [planner.single(trial, [planner.target("dev")], seed, number) for seed in trial.seeds]
        for number, trial in enumerate(trials, 1)
    ]


def best_of(
    planner: Planner,
    candidates: list[Candidate],
    sweep: list[list[PlannedJob]],
    failures: dict[Owner, Failure],
) -> Choice:
    suite, metric = planner.suite, planner.experiment.metrics[0]
    failed = [failures.get(planned[0].job.owner) for planned in sweep]
    scores = [
        None if failure else _dev_score(planner, candidate, planned)
        for candidate, planned, failure in zip(candidates, sweep, failed, strict=True)
    ]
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
    # Trials that the budget cut short have not lost.
    if any(failed) and (ledger := sweep[0][0].job.ledger) and ledger.totals().stopped:
        return Choice(candidates[best], trials, list(filter(None, failed))[-1])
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


def _dev_score(planner: Planner, candidate: Candidate, planned: list[PlannedJob]) -> float | None:
    from ..stats import score

    experiment, fits = planner.experiment, collect(candidate, planned).splits.get("dev", [])
    scores = [score(experiment.metrics[0], experiment.truths["dev"], fit) for fit in fits]
    return sum(filter(None, scores)) / len(scores) if scores and None not in scores else None
