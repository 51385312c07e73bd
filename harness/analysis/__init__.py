"""From gathered predictions to every figure of the report: a pure function, and so cached."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from ..execution.code import library_version
from ..execution.session import Session
from ..results import DatasetResult
from ..suite.diagnostics_schema import DiagnosticSettings
from ..suite.experiment import Study
from ..suite.loading import Suite
from ..support.digests import digest, source_digest
from .runs import ModelRun

__all__ = ["ModelRun", "analyse"]


def analyse(
    suite: Suite,
    study: Study,
    runs: Sequence[ModelRun],
    probes: Mapping[str, list[str]],
    session: Session,
) -> DatasetResult:
    def compute() -> bytes:
        from .dataset import dataset_result

        session.progress.note(f"Scoring {study.name}")
        return dataset_result(suite, study, runs).model_dump_json().encode()

    key = session.cache and _key(suite, study, runs, probes)
    stored = (
        session.cache.remember("analyses", key, compute) if session.cache and key else compute()
    )
    result = DatasetResult.model_validate_json(stored)
    timed = [
        classifier.model_copy(update={"cost": run.cost} if run.cost else {})
        for classifier, run in zip(result.classifiers, runs, strict=True)
    ]
    return result.model_copy(update={"classifiers": timed})


def _key(
    suite: Suite, study: Study, runs: Sequence[ModelRun], probes: Mapping[str, list[str]]
) -> str | None:
    """None where a metric does not vouch for what its code depends on."""
    settings, registry, dataset = suite.settings, suite.registry, study.dataset
    checked = [check.metric for check in settings.checks if check.metric]
    names = {name.partition(":")[0] for name in (*checked, *(m.name for m in study.metrics))}
    metrics = [registry.metrics[name] for name in sorted(names & registry.metrics.keys())]
    if any(metric.fingerprint is None for metric in metrics):
        return None
    sources = {registry.source("metrics", metric.name) for metric in metrics}
    return digest(
        (Path(__file__).parents[1], sorted(map(source_digest, sources))),
        [library_version(name) for name in ("numpy", "scipy", "pyarrow")],
        [metric.fingerprint for metric in metrics],
        [getattr(settings, key) for key in (*DiagnosticSettings.model_fields, "target_accuracy")],
        (study.name, study.plugin, study.splits, [metric.name for metric in study.metrics]),
        {name: split.digest for name, split in dataset.splits.items()},
        {key: value for key, value in vars(dataset).items() if key != "splits"},
        (study.trained_on, probes, Path(str(files("harness_data") / "behaviour"))),
        [(run.known.model_dump_json(), run.candidate.traits, run.gathered) for run in runs],
    )
