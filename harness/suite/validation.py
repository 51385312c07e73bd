"""Validates slices, behavioural tests and checks against the data, before any model runs."""

from collections.abc import Mapping, Sequence

from ..contract.dataset import Dataset
from ..contract.labels import label_key
from ..contract.metric import BoundMetric, Metric, bind
from ..support.errors import UserError, nearest, require_known
from .diagnostics_schema import RATES, CheckSettings, Scoped, SliceSettings
from .probes import Probe
from .schema import Settings
from .slices import BUILT_IN, part_names

MAX_PARTS = 100
_ELSEWHERE = "If it is for other data, name its `datasets`."
_WIDEN = "Change the check, or the classifier's `datasets`."


def bind_metrics(
    names: Sequence[str] | None, available: Mapping[str, Metric], dataset: Dataset
) -> list[BoundMetric]:
    """The named metrics or, given None, the standard ones that support the dataset's task."""
    if names is None:
        available = {name: m for name, m in available.items() if dataset.task.name in m.tasks}
    metrics = bind(names, available, dataset.labels, dataset.positive)
    for bound in metrics:
        dataset.task.require(bound.metric.tasks, f"The metric {bound.name!r}")
    return metrics


def _tables(settings: Settings) -> dict[str, Scoped]:
    """By the key that an error names."""
    tables: dict[str, Scoped] = {f"slices.{name}": rule for name, rule in settings.slices.items()}
    tables |= {f"behaviour.{name}": rule for name, rule in settings.behaviour.items()}
    return tables | {f"checks.{n}": check for n, check in enumerate(settings.checks, 1)}


def validate_references(settings: Settings) -> None:
    """The datasets and classifiers that each table names. `--only` does not change the outcome."""
    runs_on = {
        name: [data for data in settings.datasets if name in settings.classifiers_on(data)]
        for name in settings.classifiers
    }
    for key, table in _tables(settings).items():
        problem = f"{key}.datasets: the suite has no dataset"
        require_known(table.datasets, settings.datasets, problem)
        if isinstance(table, CheckSettings):
            _validate_classifiers(key, table, runs_on)


def validate_on_dataset(
    settings: Settings,
    name: str,
    dataset: Dataset,
    probes: Sequence[Probe],
    metrics: Mapping[str, Metric],
) -> None:
    """The columns, splits, slices, tests and metrics that each table needs of one dataset."""
    tests = [probe.name for probe in probes]
    tests += [test for test, rule in settings.behaviour.items() if rule.applies_to(name)]
    for key, table in _tables(settings).items():
        try:
            if isinstance(table, SliceSettings) and table.applies_to(name):
                _validate_slice(table, dataset)
            if isinstance(table, CheckSettings) and table.applies_to(name):
                require_known([table.behaviour], tests, "there is no behavioural test")
                _validate_rows(table, settings, name, dataset)
                _validate_metric(table, dataset, metrics)
                _validate_class(table, settings, dataset, metrics)
        except UserError as error:
            if len(settings.datasets) > 1:
                raise UserError(f"{key}, on {name}: {error} {_ELSEWHERE}") from None
            raise UserError(f"{key}: {error}") from None


def _validate_classifiers(
    key: str, check: CheckSettings, classifiers: Mapping[str, Sequence[str]]
) -> None:
    named = [*(check.classifier or ()), check.not_worse_than]
    require_known(named, classifiers, f"{key}: the suite has no classifier")
    if set(check.classifier or classifiers) == {check.not_worse_than}:
        raise UserError(f"{key}: it compares {check.not_worse_than!r} only with itself.")
    for name in filter(None, named):
        if absent := [data for data in check.datasets or () if data not in classifiers[name]]:
            raise UserError(f"{key}: {name!r} does not run on {absent[0]!r}. {_WIDEN}")
    for data in check.datasets or ():
        if not any(
            data in own for name, own in classifiers.items() if name != check.not_worse_than
        ):
            raise UserError(f"{key}: no classifier to check runs on {data!r}. {_WIDEN}")
    if baseline := check.not_worse_than:
        datasets = set(check.datasets or classifiers[baseline])
        others = [name for name in check.classifier or classifiers if name != baseline]
        disjoint = [name for name in others if datasets.isdisjoint(classifiers[name])]
        if disjoint and (check.classifier or disjoint == others):
            raise UserError(f"{key}: {disjoint[0]!r} and {baseline!r} share no dataset. {_WIDEN}")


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
    if rule.value is None and len(values) > MAX_PARTS:
        raise UserError(
            f"{rule.column} has {len(values):,} values, and a slice for each is limited to "
            f"{MAX_PARTS}. Name those that matter in `value`."
        )


def _validate_rows(check: CheckSettings, settings: Settings, name: str, dataset: Dataset) -> None:
    labelled = [key for key, split in dataset.splits.items() if split.labels is not None]
    require_known([check.split], labelled, "there is no labelled split")
    if check.slice is not None:
        known = list(BUILT_IN)
        for key, rule in settings.slices.items():
            if rule.applies_to(name):
                known += [key, *part_names(key, rule, dataset.splits.values())]
        require_known([check.slice], known, "there is no slice")


def _validate_metric(check: CheckSettings, dataset: Dataset, metrics: Mapping[str, Metric]) -> None:
    if check.behaviour:
        name = check.rate
        require_known([name], RATES, "a behavioural test has no metric")
        higher_is_better, (low, high) = RATES[name], (0.0, 1.0)
    elif check.metric:
        (metric,) = bind_metrics([check.metric], metrics, dataset)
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


def _validate_class(
    check: CheckSettings, settings: Settings, dataset: Dataset, metrics: Mapping[str, Metric]
) -> None:
    """A few more rows must not turn a check into one about the other class."""
    if check.behaviour or not dataset.positive_is_arbitrary:
        return
    bound = bind_metrics([check.metric] if check.metric else settings.metrics, metrics, dataset)[0]
    if bound.focus is not None and bound.name == bound.metric.name:
        raise UserError(
            f"{bound.name} is about the positive class, and the classes are too near in size to "
            f'tell which that is. Name it, as in metric = "{bound.name}:{dataset.positive}", or '
            "set the dataset's `positive`."
        )
