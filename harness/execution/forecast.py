"""What a run would do and spend, found without sending anything."""

import json
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..suite.experiment import Candidate
from ..support.errors import UserError
from ..wording import counted, dollars
from .job import Job
from .plan import PlannedJob, Planner
from .session import Session
from .sweep import best_of, trial_jobs

Quote = dict[str, float]
"""The estimated dollars of each request, by its key."""
JobsOf = Callable[[Planner, Candidate], list[PlannedJob]]


@dataclass(frozen=True)
class Line:
    """One job."""

    dataset: str
    job: Job
    cached: bool
    quote: Quote | None = None
    """Its requests that no earlier job has. None if it is not paid, or gives no quote."""

    def summary(self) -> dict[str, Any]:
        job, quote = self.job, self.quote
        return {
            "dataset": self.dataset,
            "classifier": job.owner.classifier,
            "trial": job.owner.trial,
            "seed": job.seed,
            "train_rows": job.train and len(job.train),
            "rows": sum(len(shard.texts) for shard in job.shards),
            "cached": self.cached,
            "requests": None if quote is None else len(quote),
            "dollars": None if quote is None else sum(quote.values()),
            "budget": job.ledger and job.ledger.budget,
        }


@dataclass
class Forecast:
    """One classifier's jobs on all its datasets."""

    budget: float
    lines: list[Line] = field(default_factory=list)
    requests: Quote = field(default_factory=dict)

    @property
    def dollars(self) -> float:
        return sum(self.requests.values())

    def add(self, lines: Iterable[Line]) -> None:
        for line in lines:
            new = line.quote and {k: v for k, v in line.quote.items() if k not in self.requests}
            self.lines.append(replace(line, quote=new))
            self.requests |= new or {}

    def objection(self, name: str) -> str | None:
        if round(self.dollars, 12) <= self.budget:
            return None
        return (
            f"classifiers.{name}: {counted(len(self.requests), 'request')} would cost about "
            f"{dollars(self.dollars)}, and its budget is {dollars(self.budget)}. Nothing was sent. "
            "Raise `budget`, or score fewer rows with the dataset's `sample` or with `splits`."
        )


def forecast(
    planners: Sequence[Planner], session: Session, only_paid: bool, jobs_of: JobsOf = Planner.plan
) -> dict[str, Forecast]:
    """By classifier. A sweep that has yet to run is taken to choose its most expensive trial."""
    forecasts: dict[str, Forecast] = {}
    for planner in planners:
        for name, trials in planner.experiment.candidates.items():
            if only_paid and not any(trial.traits.paid for trial in trials):
                continue
            found = forecasts.setdefault(name, Forecast(trials[0].entry.common.budget))
            if len(trials) > 1:
                sweep = trial_jobs(planner, trials)
                lines = _lines(planner, [item for trial in sweep for item in trial], session)
                found.add(lines)
                # Every answer is stored, so the choice costs nothing to make now.
                if all(line.cached or line.quote == {} for line in lines):
                    failures = session.execute([line.job for line in lines], sending=False)
                    if not failures:
                        trials = [best_of(planner, trials, sweep, failures).candidate]
            options = [_lines(planner, jobs_of(planner, trial), session) for trial in trials]
            found.add(max(options, key=lambda lines: _further_cost(lines, found.requests)))
    return forecasts


def require_within_budget(
    planners: Sequence[Planner], session: Session, jobs_of: JobsOf = Planner.plan
) -> None:
    forecasts = forecast(planners, session, True, jobs_of)
    if objections := list(filter(None, (f.objection(name) for name, f in forecasts.items()))):
        raise UserError("\n".join(objections))
    for name, found in forecasts.items():
        if found.dollars:
            requests = counted(len(found.requests), "request")
            session.progress.note(f"{name}: {requests} to send, about {dollars(found.dollars)}")


def _further_cost(lines: list[Line], known: Quote) -> tuple[float, int]:
    new = {k: v for line in lines for k, v in (line.quote or {}).items() if k not in known}
    return sum(new.values()), len(new)


def _lines(planner: Planner, planned: list[PlannedJob], session: Session) -> list[Line]:
    jobs = [item.job for item in planned]
    cached = [bool(job.finished_fit()) for job in jobs]
    quoting = {
        place: replace(job, quote_to=session.scratch.root / uuid.uuid4().hex)
        for place, job in enumerate(jobs)
        if job.recipe.traits.paid and not cached[place]
    }
    # A job that cannot be quoted fails again in the run, which then reports it.
    session.quote(list(quoting.values()))
    quotes: dict[int, Quote] = {}
    for place, job in quoting.items():
        if job.quote_to and job.quote_to.exists():
            quotes[place] = json.loads(job.quote_to.read_bytes())
    quotes |= {p: {} for p, job in enumerate(jobs) if job.recipe.traits.paid and cached[p]}
    name = planner.experiment.name
    return [Line(name, job, cached[place], quotes.get(place)) for place, job in enumerate(jobs)]
