"""From predictions to every figure of the report: a pure function, and so cached."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..results import DatasetResult, MetricInfo, Overall
from ..suite.answers import Models
from ..suite.diagnostics_schema import DiagnosticSettings
from ..suite.experiment import Experiment
from ..support.cache import Cache
from ..support.digests import digest, source_digest
from ..support.versions import library_version
from .prices import prices

TASKS = ("single_label",)
"""The tasks that the analysis supports."""


def analyse(
    experiment: Experiment, models: Models, cache: Cache | None, note: Callable[[str], None]
) -> DatasetResult:
    def compute() -> bytes:
        # An unchanged run imports neither the statistics nor SciPy.
        from .dataset import dataset_result

        note(f"Scoring {experiment.name}")
        return dataset_result(experiment, models).model_dump_json().encode()

    key = cache and _key(experiment, models)
    stored = cache.remember("analyses", key, compute) if cache and key else compute()
    result = DatasetResult.model_validate_json(stored)
    # Timings differ between runs with the same answers, so a cached record gets this run's.
    timed = [c.model_copy(update={"cost": models[c.name].cost}) for c in result.classifiers]
    return result.model_copy(update={"classifiers": timed})


def across_datasets(
    datasets: Sequence[DatasetResult], metrics: Mapping[str, MetricInfo]
) -> Overall | None:
    if len(datasets) < 2:
        return None
    from .overall import overall

    return overall(datasets, metrics)


def _key(experiment: Experiment, models: Models) -> str | None:
    """None where a metric does not declare what its code depends on."""
    settings, dataset = experiment.settings, experiment.dataset
    checks = [c for c in settings.checks if c.applies_to(experiment.name) and not c.behaviour]
    checked = [experiment.metric(check.metric) for check in checks if check.metric]
    metrics = [bound.metric for bound in (*experiment.metrics, *checked)]
    sources = [experiment.registry.sources("metrics", metric.name) for metric in metrics]
    if None in sources or any(metric.fingerprint is None for metric in metrics):
        return None
    return digest(
        Path(__file__).parents[1],
        sorted(map(source_digest, {file for found in sources for file in found or ()})),
        [library_version(name) for name in ("numpy", "scipy", "pyarrow")],
        [metric.fingerprint for metric in metrics],
        [getattr(settings, key) for key in (*DiagnosticSettings.model_fields, "target_accuracy")],
        (experiment.name, experiment.plugin, experiment.splits, experiment.probes),
        [metric.name for metric in experiment.metrics],
        settings.classifiers_on(experiment.name),
        {name: split.digest for name, split in dataset.splits.items()},
        {key: value for key, value in vars(dataset).items() if key != "splits"},
        (models, prices(models)),
        [model.candidate.entry.plugin.summary for model in models.values()],
    )
