"""One run, from a validated suite to results on disk. Execution and analysis meet only here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import analysis
from .execution.collect import collect, fit_of, with_preprocessed
from .execution.forecast import Forecast, forecast, require_within_budget
from .execution.job import Job, Owner
from .execution.plan import PlannedJob, Planner
from .execution.session import Session
from .execution.sweep import Choice, choose
from .output.provenance import provenance
from .output.publishing import check_folder
from .output.reporting import MODELS, publish_run
from .output.tables import predictions_table, rows_table
from .results import Failure, MetricInfo, Results
from .suite.answers import Answers
from .suite.experiment import load_experiments
from .suite.loading import Suite
from .support.escaping import file_name


@dataclass(frozen=True)
class Plan:
    """One classifier's work on one dataset. It has no jobs if its sweep failed."""

    choice: Choice
    fits: Sequence[PlannedJob] = ()
    preprocessing: PlannedJob | None = None

    @property
    def jobs(self) -> list[Job]:
        return [item.job for item in (*self.fits, self.preprocessing) if item]


def run_suite(
    suite: Suite, out: Path, session: Session, command: str, inputs: Sequence[Path]
) -> Results:
    """`inputs` are never changed: they are the files of the whole suite, whatever `--only` says."""
    check_folder(out)
    planners = _planners(suite, session)
    experiments = [planner.experiment for planner in planners]
    require_within_budget(planners, session)
    plans = [_plan(planner, session) for planner in planners]
    failures = _execute(plans, session)

    datasets, exports = [], dict[str, Path]()
    tables: dict[tuple[str, str | None], Any] = {}
    for planner, plan in zip(planners, plans, strict=True):
        experiment = planner.experiment
        models = {
            name: _with_spending(_answers(planner, work, failures, session, exports), planner)
            for name, work in plan.items()
        }
        tables[experiment.name, None] = rows = rows_table(experiment.dataset)
        for name, model in models.items():
            if not model.failure:
                tables[experiment.name, name] = predictions_table(experiment.dataset, rows, model)
        datasets.append(analysis.analyse(experiment, models, session.cache, session.progress.note))

    metric_info = {
        metric.name: MetricInfo(summary=metric.summary, higher_is_better=metric.higher_is_better)
        for experiment in experiments
        for metric in experiment.metrics
    }
    results = Results(
        name=suite.name,
        description=suite.settings.description,
        suite=suite.resolved(),
        provenance=provenance(experiments, command),
        metric_info=metric_info,
        overall=analysis.across_datasets(datasets, metric_info),
        datasets=datasets,
    )
    results.attach(tables)
    publish_run(results, suite, out, session, exports, inputs)
    return results


def forecast_suite(suite: Suite, session: Session) -> dict[str, Forecast]:
    return forecast(_planners(suite, session), session, only_paid=False)


def _planners(suite: Suite, session: Session) -> list[Planner]:
    experiments = load_experiments(suite, session.traits_of)
    for experiment in experiments:
        if inferred := [f"{what} {value}" for what, value in experiment.dataset.inferred.items()]:
            session.progress.note(f"Inferred for {experiment.name}: {'; '.join(inferred)}")
    planners = [Planner(e, suite, session.cache, session.scratch) for e in experiments]
    for planner in planners:
        planner.experiment.dataset.task.require(analysis.TASKS, "The analysis")
        planner.check()
    return planners


def _plan(planner: Planner, session: Session) -> dict[str, Plan]:
    return {
        name: Plan(choice)
        if choice.failure
        else Plan(choice, planner.plan(choice.candidate), planner.preprocessing(choice.candidate))
        for name, choice in choose(planner, session).items()
    }


def _execute(plans: list[dict[str, Plan]], session: Session) -> dict[Owner, Failure]:
    jobs = [job for by_name in plans for plan in by_name.values() for job in plan.jobs]
    failures = session.execute(jobs)
    session.release_workers()
    session.say_spending()
    if cached := dict.fromkeys(job.owner for job in jobs if job.owner not in session.worked_for):
        session.progress.note(f"From the cache: {', '.join(map(str, cached))}")
    return failures


def _answers(
    planner: Planner,
    plan: Plan,
    failures: dict[Owner, Failure],
    session: Session,
    exports: dict[str, Path],
) -> Answers:
    """Adds the saved model, if it is to be exported, to `exports` under its place in the run."""
    choice, planned = plan.choice, plan.fits
    candidate, owner, place = choice.candidate, planner.owner(choice.candidate), None
    if failure := choice.failure or failures.get(owner):
        shown = Failure(**{key: planner.suite.without_folders(text) for key, text in failure})
        return Answers(candidate, trials=choice.trials, failure=shown)
    # The first seed's fit on the most rows: under cross-validation, on all of them.
    job = max((item.job for item in planned), key=lambda job: len(job.train or ()))
    if candidate.traits.exports and (saved := job.saved_model(fit_of(job))):
        place = f"{MODELS}/{file_name(planner.experiment.name)}/{file_name(owner.classifier)}"
        exports[place] = saved
    answers = collect(candidate, planned, choice.trials, owner not in session.worked_for, place)
    return with_preprocessed(answers, plan.preprocessing) if plan.preprocessing else answers


def _with_spending(answers: Answers, planner: Planner) -> Answers:
    if not answers.candidate.traits.paid:
        return answers
    spent = planner.ledger(answers.candidate).spent_on_dataset()
    return replace(answers, cost=answers.cost.model_copy(update={"spent": spent}))
