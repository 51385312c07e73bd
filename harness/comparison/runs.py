"""Compares two runs: classifiers are paired by name, and rows by identity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import stats
from ..analysis.seeds import mean_score
from ..contract.metric import BoundMetric, bind
from ..contract.truth import Truth
from ..results import ClassifierChange, DatasetComparison, DatasetResult, Results, RunComparison
from ..suite.registry import Registry
from ..support.errors import UserError, listing
from ..wording import series
from .changes import Change
from .confounds import leak_change, other_differences
from .pairing import Side, shared_truth

_WORST_FIRST = ("regressed", "too few rows", "improved", "no clear change", "unchanged")


@dataclass
class _Paired:
    """One dataset in both runs."""

    base: Side
    new: Side
    truth: Truth
    metrics: list[BoundMetric]
    changes: list[Change] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def compare_runs(
    base: Results, new: Results, metric: str | None = None, plugins: Sequence[Path] = ()
) -> RunComparison:
    """`metric` decides what is a regression; by default it is the one that ranks the new run."""
    registry = Registry.load(plugins)
    datasets = _same_datasets(base, new)
    paired = []
    for before, after in datasets:
        split = _shared_split(before, after)
        sides = Side.of(base, before, split), Side.of(new, after, split)
        paired.append(_pair(*sides, metric, registry))
    if not any(data.failed or set(data.base.scored()) & set(data.new.scored()) for data in paired):
        names = [
            listing(c.name for d in run.datasets for c in d.classifiers) for run in (base, new)
        ]
        raise UserError(
            f"No classifier has scores in both runs: the base run has {names[0]} and the new run "
            f"{names[1]}. They are paired by name, so give the versions of a model the same one."
        )
    changed = [change for data in paired for change in data.changes if not change.unchanged]
    adjusted = dict(zip(changed, stats.correct_by_holm([c.test for c in changed]), strict=True))
    records = [
        _record(data, [change.record(adjusted.get(change)) for change in data.changes])
        for data in paired
    ]
    notes = [*_unpaired(base, new, datasets), *(note for data in paired for note in data.notes)]
    leaks = [
        sentence for data in paired if data.changes for sentence in leak_change(data.base, data.new)
    ]
    verdict = _verdict(records)
    if clean := dict.fromkeys(change.name for change in changed if change.leaked):
        verdict.append(f"Rows that may have been learnt are left out for {series(list(clean))}.")
    verdict += leaks
    if once := dict.fromkeys(change.name for change in changed if change.one_seed):
        verdict.append(
            f"{series(list(once))} ran with one seed, so this is about those fits alone. To allow "
            "for the spread between seeds, set `seeds = [0, 1, 2]` in both runs."
        )
    return RunComparison(
        base=_name(base), new=_name(new), verdict=verdict, datasets=records, notes=notes
    )


def _name(run: Results) -> str:
    return run.folder.name if run.folder else run.name


def _same_datasets(base: Results, new: Results) -> list[tuple[DatasetResult, DatasetResult]]:
    if len(base.datasets) == len(new.datasets) == 1:
        return [(base.datasets[0], new.datasets[0])]
    pairs = [(a, b) for b in new.datasets for a in base.datasets if a.name == b.name]
    if not pairs:
        names = [listing(data.name for data in run.datasets) for run in (base, new)]
        raise UserError(f"The runs share no dataset: one has {names[0]}, the other {names[1]}.")
    return [(a, b) for a, b in pairs if a.headline or b.headline]


def _unpaired(
    base: Results, new: Results, pairs: list[tuple[DatasetResult, DatasetResult]]
) -> Iterator[str]:
    compared = {data.name for pair in pairs for data in pair}
    for name in dict.fromkeys(data.name for data in [*base.datasets, *new.datasets]):
        if name not in compared:
            yield f"The dataset {name} was not compared: it is not scored in both runs."


def _shared_split(base: DatasetResult, new: DatasetResult) -> str:
    for name, scored, other in (("new", base, new), ("base", new, base)):
        if (info := other.splits.get(scored.headline or "")) and info.label_counts is None:
            raise UserError(
                f"The runs' data differ in the {scored.headline} split of {new.name}: it has no "
                f"labels in the {name} run. Score both on the same rows."
            )
    for split in new.rankings:
        if split in base.rankings and (split != "train" or base.headline == new.headline == split):
            return split
    raise UserError(
        f"The runs share no scored, held-out split of {new.name}: the base run scored "
        f"{listing(base.rankings) or 'none'} and the new run {listing(new.rankings) or 'none'}."
    )


def _metrics(base: Side, new: Side, wanted: str | None, registry: Registry) -> list[BoundMetric]:
    """The deciding metric, then the others of both runs that can be computed here."""
    labels = list(dict.fromkeys([*new.data.labels, *base.data.labels]))
    first = wanted or new.data.metrics[0]
    others = [
        name
        for name in new.data.metrics
        if name in base.data.metrics and name.partition(":")[0] in registry.metrics
    ]
    try:
        metrics = bind([first, *others], registry.metrics, labels, new.data.positive)
    except UserError as error:
        hint = "" if wanted else " Or name another metric to decide by."
        raise UserError(f"{error} Name a plugin file that has it with --plugin.{hint}") from None
    if (
        metrics[0].name == metrics[0].metric.name
        and metrics[0].focus is not None
        and base.data.positive != new.data.positive
    ):
        raise UserError(
            f"{first} is about the positive class, which is {base.data.positive!r} in the base run "
            f"and {new.data.positive!r} in the new one. Name the class, as in "
            f"--metric {first}:{new.data.positive}."
        )
    return metrics


def _pair(base: Side, new: Side, metric: str | None, registry: Registry) -> _Paired:
    truth = shared_truth(base, new)
    paired = _Paired(base, new, truth, _metrics(base, new, metric, registry))
    for model in new.data.classifiers:
        if model.failure:
            paired.failed[model.name] = model.failure.message
        elif model.name in base.scored() and model.name not in new.scored():
            paired.failed[model.name] = f"It gave no predictions on {new.split}."
        elif model.name in base.scored():
            _add_change(paired, model.name)
    paired.notes += other_differences(base, new)
    return paired


def _add_change(paired: _Paired, name: str) -> None:
    change = Change.of(name, paired.base, paired.new, paired.truth, paired.metrics)
    wanted = paired.metrics[0]
    if change.tests and change.tests[0][0] is wanted:
        paired.changes.append(change)
    elif change.leaked and not change.tests:
        if paired.new.seen(name).any():
            paired.failed[name] = "It may have learnt so many of the rows that none can judge it."
        else:
            paired.notes.append(f"{name} was not compared: the base run may have learnt the rows.")
    elif mean_score(wanted, change.truth, change.fits[0]) is not None:
        paired.failed[name] = f"Its {wanted.name} is undefined in the new run."
    elif change.tests:
        paired.changes.append(change)
        paired.notes.append(f"{name} has no {wanted.name}, so {change.tests[0][0].name} decides.")
    else:
        raise UserError(f"{name} has no {wanted.name}. Name another metric to decide by.")


def _record(paired: _Paired, changes: list[ClassifierChange]) -> DatasetComparison:
    before, after = paired.base.scored(), paired.new.scored()
    return DatasetComparison(
        name=paired.new.data.name,
        split=paired.new.split,
        rows=len(paired.truth.codes),
        metric=paired.metrics[0].name,
        classifiers=sorted(changes, key=lambda change: _WORST_FIRST.index(change.outcome)),
        only_in_base=[name for name in before if name not in [*after, *paired.failed]],
        only_in_new=[name for name in after if name not in before],
        failed=paired.failed,
    )


def _verdict(datasets: list[DatasetComparison]) -> list[str]:
    by_outcome: dict[str, list[str]] = {}
    for data in datasets:
        on = f" on {data.name}" if len(datasets) > 1 else ""
        outcomes = {change.name: str(change.outcome) for change in data.classifiers}
        outcomes |= dict.fromkeys(data.failed, "failed") | dict.fromkeys(data.only_in_base, "gone")
        for name, outcome in outcomes.items():
            by_outcome.setdefault(outcome, []).append(name + on)
    if set(by_outcome) == {"unchanged"}:
        return ["No regression: every classifier in both runs gives the same predictions."]
    openings = {
        "regressed": "Significantly worse in the new run",
        "failed": "No score in the new run",
        "too few rows": "The data are too few to tell for",
        "improved": "Significantly better",
        "gone": "Not in the new run, so not compared",
    }
    sentences = [
        f"{v}: {', '.join(by_outcome[k])}." for k, v in openings.items() if k in by_outcome
    ]
    if not by_outcome.keys() & {"regressed", "failed"}:
        sentences.insert(0, "No significant regression was found.")
    return sentences
