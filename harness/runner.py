"""The main job: from a checked suite to results on disk."""

from pathlib import Path
from typing import Any

from .analysis import ModelRun, analyse, diagnostics
from .execution.collect import gather
from .execution.plan import Part, Planner
from .execution.session import Session
from .execution.sweep import Choice, choose
from .output.provenance import provenance
from .output.publishing import check_folder
from .output.reporting import MODELS, publish_run
from .output.tables import predictions_table, rows_table
from .results import ClassifierResult, Failure, MetricInfo, Results
from .suite.experiment import Study, load_studies
from .suite.loading import Suite
from .support.digests import files_in
from .support.escaping import file_name


def run_suite(suite: Suite, out: Path, session: Session, command: str) -> Results:
    check_folder(out)
    planners = [planner_for(suite, study, session) for study in load_studies(suite)]
    for planner in planners:
        planner.check()
    choices = [choose(suite, p, session, owners(suite, p.study)) for p in planners]
    plans = [_plan(suite, p, chosen) for p, chosen in zip(planners, choices, strict=True)]
    jobs = [part.job for plan in plans for parts in plan.values() for part in parts]
    failures = session.execute(jobs)
    session.release_workers()
    if cached := list(dict.fromkeys(j.owner for j in jobs if j.owner not in session.worked_for)):
        session.progress.note(f"From the cache: {', '.join(cached)}")

    datasets, models = [], {}
    tables: dict[tuple[str, str | None], Any] = {}
    for planner, chosen, plan in zip(planners, choices, plans, strict=True):
        study = planner.study
        runs = [
            _model_run(suite, choice, plan.get(name, []), failures, session)
            for name, choice in chosen.items()
        ]
        tables[study.name, None] = rows = rows_table(study.dataset)
        for index, run in enumerate(runs):
            if run.gathered is not None:
                tables[study.name, run.name] = predictions_table(study, rows, run)
                if run.candidate.traits.exports and (saved := _saved_model(plan[run.name])):
                    place = f"{MODELS}/{file_name(study.name)}/{file_name(run.name)}"
                    models[place], runs[index] = saved, run.exported_to(place)
        datasets.append(analyse(suite, study, runs, planner.probes, session))

    results = Results(
        name=suite.name,
        description=suite.settings.description,
        suite=suite.resolved(),
        provenance=provenance([planner.study for planner in planners], command),
        metric_info={
            metric.name: MetricInfo(
                summary=metric.summary, higher_is_better=metric.higher_is_better
            )
            for planner in planners
            for metric in planner.study.metrics
        },
        datasets=datasets,
    )
    results.attach(tables)
    publish_run(results, suite, out, session, models)
    return results


def planner_for(suite: Suite, study: Study, session: Session) -> Planner:
    probes = diagnostics.probes(
        suite.settings, study.name, study.dataset, study.headline, suite.registry
    )
    return Planner(study, suite, session.cache, session.scratch, probes)


def owners(suite: Suite, study: Study) -> dict[str, str]:
    """Each classifier's name as progress and errors show it."""
    several = len(suite.datasets) > 1
    return {name: f"{name} on {study.name}" if several else name for name in study.candidates}


def _plan(suite: Suite, planner: Planner, chosen: dict[str, Choice]) -> dict[str, list[Part]]:
    return {
        name: planner.parts(chosen[name].candidate, owner)
        for name, owner in owners(suite, planner.study).items()
        if not chosen[name].failure
    }


def _model_run(
    suite: Suite, choice: Choice, parts: list[Part], failures: dict[str, Failure], session: Session
) -> ModelRun:
    candidate, entry = choice.candidate, choice.candidate.entry
    common = {key: value for key, value in entry.common if key in entry.common.model_fields_set}
    failure = choice.failure or failures.get(parts[0].job.owner)
    known = ClassifierResult(
        name=entry.name,
        plugin=entry.plugin.name,
        summary=entry.plugin.summary,
        options=suite.plain(dict(candidate.options) | common | {"plugin": entry.plugin.name}),
        trains=candidate.traits.trains,
        failure=failure and Failure(**{key: suite.without_folders(text) for key, text in failure}),
        seeds=list(candidate.seeds) if candidate.traits.random else [],
        trials=choice.trials,
    )
    if known.failure:
        return ModelRun(known, candidate)
    return ModelRun(known, candidate, *gather(parts, parts[0].job.owner not in session.worked_for))


def _saved_model(parts: list[Part]) -> Path | None:
    """The first seed's fit on the most rows: under cross-validation, on all of them."""
    job = max((part.job for part in parts), key=lambda job: len(job.train or ()))
    folder = job.cache.path("models", job.key)
    return folder if files_in(folder) else None
