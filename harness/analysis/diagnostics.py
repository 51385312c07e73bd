"""Finds the weaknesses of data and models, and holds a run to the suite's checks.

Each function imports what it needs: an unchanged re-run validates and probes, but never diagnoses.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..contract.dataset import Dataset
    from ..contract.metric import BoundMetric
    from ..results import Diagnostics
    from ..suite.diagnostics_schema import DiagnosticSettings
    from ..suite.registry import Registry
    from .evidence import Evidence


def validate(
    settings: DiagnosticSettings,
    datasets: Mapping[str, Dataset],
    classifiers: Mapping[str, Sequence[str]],
    registry: Registry,
) -> None:
    """Raise a `UserError` if a slice, behavioural test or check does not fit the suite.

    `classifiers` gives the datasets that each one runs on.
    """
    from ..suite.validation import validate_settings

    validate_settings(settings, datasets, classifiers, registry)


def probes(
    settings: DiagnosticSettings,
    name: str,
    dataset: Dataset,
    headline: str | None,
    registry: Registry,
) -> dict[str, list[str]]:
    """The further texts that each classifier must label, by behavioural test."""
    from ..suite.probes import plan_probes

    return {p.name: p.texts for p in plan_probes(settings, name, dataset, headline, registry)}


def diagnose(
    settings: DiagnosticSettings,
    evidence: Evidence,
    metrics: Sequence[BoundMetric],
    registry: Registry,
) -> Diagnostics:
    """The audit, slices, behavioural tests, checks and findings. The same input gives the same."""
    from ..results import Diagnostics
    from ..suite.probes import plan_probes
    from .audit.summary import audit_data
    from .behaviour import grade, summarise
    from .checks import Checker
    from .findings import list_findings
    from .slices.scoring import score_slices

    planned = plan_probes(settings, evidence.name, evidence.dataset, evidence.headline, registry)
    graded = [grade(probe, evidence) for probe in planned]
    audit = audit_data(settings.audit, evidence, metrics)
    slices = score_slices(settings, evidence, metrics[0])
    behaviour = [summarise(test, evidence.dataset.labels) for test in graded]
    return Diagnostics(
        audit=audit,
        slices=slices,
        behaviour=behaviour,
        checks=Checker(settings, evidence, metrics[0], graded, registry).run(),
        findings=list_findings(evidence, metrics[0], audit, slices, behaviour),
    )
