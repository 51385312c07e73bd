"""The inputs of the behavioural tests: perturbed rows, and cases with expected labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from ..contract.dataset import Dataset
from ..contract.plugin import Perturbation
from ..contract.predicted import Codes, encode
from ..support.errors import UserError, nearest, under
from .cases import Case, bundled_sets, load_cases
from .diagnostics_schema import BehaviourSettings, DiagnosticSettings
from .registry import Registry
from .sampling import sampling_order

# Bounds the search for rows to change where a perturbation seldom applies.
MAX_TRIES_PER_ROW = 100


@dataclass(frozen=True)
class Probe:
    """The texts of one behavioural test, which every classifier predicts."""

    name: str
    description: str
    texts: list[str]
    expected: Codes | None = None
    """For cases, the expected labels."""
    rows: Codes | None = None
    """For a perturbation, the rows of the headline split that it changed."""


def plan_probes(
    settings: DiagnosticSettings,
    dataset_name: str,
    dataset: Dataset,
    headline: str | None,
    registry: Registry,
) -> list[Probe]:
    probes = []
    for name, rule in settings.behaviour.items():
        if not rule.applies_to(dataset_name):
            continue
        with under(f"behaviour.{name}, on {dataset_name}"):
            if change := _perturbation(name, rule, registry):
                probes.append(_perturbed(name, rule, change, dataset, headline))
            else:
                probes += _case_probes(name, rule, dataset)
    return probes


def _perturbation(name: str, rule: BehaviourSettings, registry: Registry) -> Perturbation | None:
    """None for a test made of cases."""
    if rule.cases or rule.file or rule.bundled:
        return None
    wanted = rule.perturbation or name
    if wanted in registry.perturbations:
        return registry.perturbations[wanted]
    if rule.perturbation:
        problem = f"there is no perturbation {wanted!r}. {nearest(wanted, registry.perturbations)}"
    elif name in bundled_sets():
        return None
    else:
        problem = (
            f"no perturbation or bundled set is named {name!r}. "
            f"{nearest(name, [*registry.perturbations, *bundled_sets()])} "
            "If the name is your own, add `perturbation`, `cases` or `file`."
        )
    raise UserError(problem + registry.broken_note())


def _perturbed(
    name: str, rule: BehaviourSettings, change: Perturbation, dataset: Dataset, headline: str | None
) -> Probe:
    changed: dict[int, str] = {}
    texts = dataset.splits[headline].texts if headline else []
    # Under cross-validation the first fold's model predicts, so only that fold's rows will do.
    folds = dataset.folds if headline else None
    rows = np.arange(len(texts)) if folds is None else np.flatnonzero(folds == folds.min())
    tried = rows[np.argsort(sampling_order(len(texts))[rows])][: rule.rows * MAX_TRIES_PER_ROW]
    for row in tried.tolist():
        if (text := _apply(change, texts[row], row)) != texts[row]:
            changed[row] = text
        if len(changed) == rule.rows:
            break
    description = rule.description or change.summary
    return Probe(name, description, list(changed.values()), rows=np.array(list(changed), np.int64))


def _apply(change: Perturbation, text: str, row: int) -> str:
    try:
        changed: object = change.apply(text, Random(f"{change.name} {row}"))
    except Exception as error:
        problem = f"the perturbation {change.name!r} failed on {text!r:.80}: {error!r}"
        raise UserError(problem) from error
    if not isinstance(changed, str):
        raise UserError(f"the perturbation {change.name!r} returned {changed!r:.60}, not a text.")
    return changed


def _case_probes(name: str, rule: BehaviourSettings, dataset: Dataset) -> Iterator[Probe]:
    parts: dict[str, list[Case]] = {}
    for case in load_cases(name, rule, dataset):
        parts.setdefault(case.part, []).append(case)
    own = rule.cases or rule.file
    source = "The suite's own cases." if own else "Bundled cases, written and labelled by a model."
    for part, cases in parts.items():
        yield Probe(
            f"{name}/{part}" if part else name,
            rule.description or source,
            [case.text for case in cases],
            expected=encode([case.label for case in cases], dataset.labels),
        )
