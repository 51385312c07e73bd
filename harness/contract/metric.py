"""The descriptor of a metric, and its binding to one corpus's labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any, Literal, get_args

from ..support.errors import UserError, listing, nearest
from .labels import label_key

Form = Literal["labels", "probabilities", "counts", "scores"]


@dataclass(frozen=True)
class Metric:
    name: str
    summary: str
    function: Callable[..., Any]
    """Returns the score, or None or NaN where there is none. `takes` says what it is given."""
    _: KW_ONLY
    higher_is_better: bool
    takes: Form = "labels"
    """`labels`: `function(true, predicted)`, two arrays of label names.
    `probabilities`: `function(true, probabilities, labels)`, a column for each of `labels`.
    `counts`: from `harness.stats.Counts` to an array, a score for each table of counts.
    `scores`: from `harness.stats.Scores` to a `harness.stats.Influence`.
    The last two are the fast forms: they are not called again for each resample."""
    bounds: tuple[float, float] = (-inf, inf)
    """The least and greatest possible score. Intervals stay within them."""
    per_class: bool = False
    """It is about the positive class of a binary task, or the class in `name:label`. A fast form
    is then given that class alone. A plain function gets booleans for names, or the booleans and
    the class's probabilities. With more classes and none named, it is the mean over them."""
    share_right: bool = False
    """It is the share of rows answered rightly, so McNemar's exact test applies."""
    mean_of_rows: bool = False
    """Every row weighs the same, so a rare class does not make its interval unreliable."""
    rank_based: bool = False
    """It takes `scores` and, like ROC-AUC, reads only the order of each class's probabilities."""
    standard: int | None = None
    """Its place among the metrics of a suite that names none. The lowest ranks the models."""
    standard_if_binary: bool = False
    """It takes that place only where there are two classes."""
    fingerprint: str | None = None
    """All that can change its scores beyond its source. An empty string says there is nothing;
    None means that they are never cached."""
    tasks: tuple[str, ...] = ("single_label",)
    """The tasks that it supports. A suite that gives it another is refused before the run."""

    def __post_init__(self) -> None:
        if self.takes not in get_args(Form):
            raise UserError(
                f"The metric {self.name!r} cannot take {self.takes!r}. "
                f"{nearest(self.takes, get_args(Form))}"
            )
        if ":" in self.name:
            raise UserError(f"Rename the metric {self.name!r}: a colon introduces a class.")


@dataclass(frozen=True)
class BoundMetric:
    """A metric as a suite names it, such as `recall:spam`."""

    name: str
    summary: str
    metric: Metric
    focus: int | None = None
    """The position among the labels of the one class that it is about."""

    @property
    def higher_is_better(self) -> bool:
        return self.metric.higher_is_better

    @property
    def needs_probabilities(self) -> bool:
        return self.metric.takes in ("probabilities", "scores")

    @property
    def fingerprint(self) -> str | None:
        return self.metric.fingerprint


def bind(
    names: Sequence[str] | None,
    available: Mapping[str, Metric],
    labels: Sequence[str],
    positive: str | None,
) -> list[BoundMetric]:
    """The named metrics for these labels or, given None, the standard set."""
    if names is None:
        names = _standard_names(available, binary=len(labels) == 2 or positive is not None)
    if not names:
        raise UserError("`metrics` is empty. Name at least one, or leave the key out.")
    return [_bind_one(name, available, labels, positive) for name in dict.fromkeys(names)]


def _standard_names(available: Mapping[str, Metric], binary: bool) -> list[str]:
    placed = [
        (metric.standard, name)
        for name, metric in available.items()
        if metric.standard is not None and (binary or not metric.standard_if_binary)
    ]
    return [name for _, name in sorted(placed)]


def _bind_one(
    name: str, available: Mapping[str, Metric], labels: Sequence[str], positive: str | None
) -> BoundMetric:
    base, colon, label = name.partition(":")
    if base not in available:
        raise UserError(f"There is no metric {base!r}. {nearest(base, available)}")
    metric = available[base]
    if colon:
        if not metric.per_class:
            able = listing(other for other in available if available[other].per_class)
            raise UserError(f"In the metric {name!r}, {base!r} takes no class. These do: {able}.")
        focus = _position(name, label, labels)
        return BoundMetric(name, f"{metric.summary} For the class {labels[focus]}.", metric, focus)
    if not metric.per_class:
        return BoundMetric(name, metric.summary, metric)
    if len(labels) == 2 or positive is not None:
        focus = 1 if positive is None else labels.index(positive)
        # One summary serves every dataset of a suite, so it does not name the class.
        return BoundMetric(name, f"{metric.summary} For the positive class.", metric, focus)
    return BoundMetric(name, f"{metric.summary} The mean over classes.", metric)


def _position(name: str, label: str, labels: Sequence[str]) -> int:
    if label in labels:
        return labels.index(label)
    keys = [label_key(known) for known in labels]
    if label_key(label) not in keys:
        raise UserError(f"In the metric {name!r}, {label!r} is no class. {nearest(label, labels)}")
    return keys.index(label_key(label))
