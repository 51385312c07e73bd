"""Holds the suite's slices, behavioural tests and checks to its data, before any model runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..contract.dataset import Dataset
from ..contract.labels import label_key
from ..contract.metric import bind
from ..support.errors import UserError, nearest
from .diagnostics_schema import RATES, CheckSettings, DiagnosticSettings, Scoped, SliceSettings
from .probes import plan_probes
from .slices import BUILT_IN, part_names

if TYPE_CHECKING:
    from .registry import Registry

MOST_PARTS = 100
_ELSEWHERE = "If it is for other data, name its `datasets`."
_WIDEN = "Change the check, or the classifier's `datasets`."


def validate_settings(
    settings: DiagnosticSettings,
    datasets: Mapping[str, Dataset],
    classifiers: Mapping[str, Sequence[str]],
    registry: Registry,
) -> None:
    checks = {f"checks.{number}": check for number, check in enumerate(settings.checks, 1)}
    slices = {f"slices.{name}": rule for name, rule in settings.slices.items()}
    tests = {f"behaviour.{name}": rule for name, rule in settings.behaviour.items()}
    tables: dict[str, Scoped] = {**slices, **tests, **checks}
    for key, table in tables.items():
        _require(table.datasets, datasets, f"{key}.datasets: the suite has no dataset")
    for key, check in checks.items():
        _validate_classifiers(key, check, classifiers)
    for name, dataset in datasets.items():
        on, hint = (f", on {name}", f" {_ELSEWHERE}") if len(datasets) > 1 else ("", "")
        probes = [probe.name for probe in plan_probes(settings, name, dataset, None, registry)]
        probes += [test for test, rule in settings.behaviour.items() if rule.applies_to(name)]
        for key, table in tables.items():
            try:
                if isinstance(table, SliceSettings) and table.applies_to(name):
                    _validate_slice(table, dataset)
                if isinstance(table, CheckSettings) and table.applies_to(name):
                    _require([table.behaviour], probes, "there is no behavioural test")
                    _validate_rows(table, settings, name, dataset)
                    _validate_metric(table, dataset, registry)
            except UserError as error:
                raise UserError(f"{key}{on}: {error}{hint}") from None


def _require(names: Iterable[str | None] | None, known: Iterable[str], problem: str) -> None:
    choices = list(dict.fromkeys(known))
    for name in names or ():
        if name is not None and name not in choices:
            raise UserError(f"{problem} {name!r}. {nearest(name, choices)}")


def _validate_classifiers(
    key: str, check: CheckSettings, classifiers: Mapping[str, Sequence[str]]
) -> None:
    named = [*(check.classifier or ()), check.not_worse_than]
    _require(named, classifiers, f"{key}: the suite has no classifier")
    if set(check.classifier or classifiers) == {check.not_worse_than}:
        raise UserError(f"{key}: it compares {check.not_worse_than!r} only with itself.")
    for name in filter(None, named):
        if absent := [data for data in check.datasets or () if data not in classifiers[name]]:
            raise UserError(f"{key}: {name!r} does not run on {absent[0]!r}. {_WIDEN}")
    if rival := check.not_worse_than:
        places = set(check.datasets or classifiers[rival])
        others = [name for name in check.classifier or classifiers if name != rival]
        apart = [name for name in others if places.isdisjoint(classifiers[name])]
        if apart and (check.classifier or apart == others):
            raise UserError(f"{key}: {apart[0]!r} and {rival!r} share no dataset. {_WIDEN}")


def _validate_slice(rule: SliceSettings, dataset: Dataset) -> None:
    if rule.column is None:
        return
    kept = dict.fromkeys(column for split in dataset.splits.values() for column in split.columns)
    if rule.column not in kept:
        raise UserError(
            f"the dataset keeps no column {rule.column!r}. "
            + (f"{nearest(rule.column, kept)} " if kept else "")
            + f'To keep it, add columns = ["{rule.column}"] to the dataset\'s table.'
        )
    values = {v for split in dataset.splits.values() for v in split.columns.get(rule.column, ())}
    keys = set(map(label_key, values))
    for value in rule.value or ():
        if label_key(value) not in keys:
            raise UserError(f"{rule.column} is never {value!r}. {nearest(value, sorted(values))}")
    if rule.value is None and len(values) > MOST_PARTS:
        raise UserError(
            f"{rule.column} has {len(values):,} values, and a slice for each is limited to "
            f"{MOST_PARTS}. Name those that matter in `value`."
        )


def _validate_rows(
    check: CheckSettings, settings: DiagnosticSettings, name: str, dataset: Dataset
) -> None:
    labelled = [key for key, split in dataset.splits.items() if split.labels is not None]
    _require([check.split], labelled, "there is no labelled split")
    if check.slice is not None:
        known = list(BUILT_IN)
        for key, rule in settings.slices.items():
            if rule.applies_to(name):
                known += [key, *part_names(key, rule, dataset.splits.values())]
        _require([check.slice], known, "there is no slice")


def _validate_metric(check: CheckSettings, dataset: Dataset, registry: Registry) -> None:
    if check.behaviour:
        name = check.rate
        _require([name], RATES, "a behavioural test has no metric")
        higher_is_better, (low, high) = RATES[name], (0.0, 1.0)
    elif check.metric:
        (metric,) = bind([check.metric], registry.metrics, dataset.labels, dataset.positive)
        name, higher_is_better = metric.name, metric.higher_is_better
        low, high = metric.metric.bounds
    else:
        return
    for limit in (check.min, check.max):
        if limit is not None and not low <= limit <= high:
            raise UserError(f"{name} runs from {low:g} to {high:g}, but the limit is {limit:g}.")
    if higher_is_better and check.max is not None:
        raise UserError(f"a higher {name} is better, so give it a floor: `min`.")
    if not higher_is_better and check.min is not None:
        raise UserError(f"a lower {name} is better, so give it a ceiling: `max`.")
