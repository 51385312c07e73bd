"""The keys of a suite that declare slices, behavioural tests and checks, and tune the audit."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ..contract.options import Options, SuitePath

# The metrics of a behavioural test, and whether higher is better.
RATES = {"pass_rate": True, "failure_rate": False}


def _as_name(value: Any) -> Any:
    """`label = 1` and `value = true` mean the strings `1` and `true`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, BeforeValidator(_as_name)]
Names = Annotated[list[Name], BeforeValidator(_as_list), Field(min_length=1)]


class Scoped(Options):
    datasets: Names | None = Field(None, description="The datasets it is for. Default: all.")

    def applies_to(self, dataset: str) -> bool:
        return self.datasets is None or dataset in self.datasets


class AuditSettings(Options):
    near_duplicates: bool = Field(
        True, description="Look for near duplicates as well as exact ones."
    )
    similarity: float = Field(
        0.8,
        ge=0.7,
        le=1,
        description="The Jaccard similarity of character 5-grams that makes a near duplicate.",
    )
    suspects: int = Field(200, ge=0, description="How many suspected label errors to list.")
    find_slices: bool = Field(True, description="Search for slices on which a model is weak.")


class SliceSettings(Scoped):
    """The rows that meet all of the conditions given."""

    description: str = Field("", description="Shown in the report. Default: the conditions.")
    pattern: str | None = Field(
        None, description="A Python regular expression to find in the text, ignoring case."
    )
    min_words: int | None = Field(None, ge=0, description="At least this many words.")
    max_words: int | None = Field(None, ge=0, description="At most this many words.")
    min_characters: int | None = Field(None, ge=0, description="At least this many characters.")
    max_characters: int | None = Field(None, ge=0, description="At most this many characters.")
    column: str | None = Field(None, description="A column that the dataset keeps.")
    value: Names | None = Field(
        None, description="The value, or values, of `column`. Default: a slice for each value."
    )

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        if "\b" in (pattern or ""):
            raise ValueError("in double quotes \\b is a backspace. Use single quotes.")
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None
        return pattern

    @model_validator(mode="after")
    def _selects(self) -> Self:
        ranges = {
            "words": (self.min_words, self.max_words),
            "characters": (self.min_characters, self.max_characters),
        }
        if self.value is not None and self.column is None:
            raise ValueError("`value` needs the `column` that holds it.")
        if not (self.pattern or self.column) and set(ranges.values()) == {(None, None)}:
            raise ValueError("give a `pattern`, a `column`, or a length such as `max_words`.")
        for unit, (low, high) in ranges.items():
            if low is not None and high is not None and low > high:
                raise ValueError(f"min_{unit} is above max_{unit}, so no row can match.")
        return self


class CaseSettings(Options):
    text: str = Field(description="A text, or a template with `{slots}` named in `fill`.")
    label: Name = Field(description="The label expected.")


class BehaviourSettings(Scoped):
    """One behavioural test. An empty table is the perturbation or bundled set of its name."""

    description: str = Field("", description="Shown in the report.")
    perturbation: str | None = Field(None, description="A change that should not alter the label.")
    rows: int = Field(150, ge=1, description="How many rows a perturbation changes.")
    bundled: str | None = Field(None, description="A set of cases that ships with harness.")
    file: SuitePath | None = Field(
        None,
        description="A table of cases with the columns `text`, `label` and, if wanted, `test`.",
    )
    cases: list[CaseSettings] = Field([], description="Texts or templates with expected labels.")
    fill: dict[str, Names] = Field({}, description="The words for each slot of the templates.")
    labels: dict[str, Name] = Field(
        {}, description="Maps the cases' label names to the corpus's; `\"\"` leaves cases out."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key in ("perturbation", "bundled", "file", "cases") if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"`{given[0]}` and `{given[1]}` are two tests. Give each a table.")
        if self.fill and not (self.cases or self.file):
            raise ValueError("`fill` needs `cases` or a `file` with templates to fill.")
        return self


class CheckSettings(Scoped):
    """A condition that each of its classifiers must meet, or the run exits with status 1."""

    name: str = Field("", description="Shown in the report and JUnit. Default: the condition.")
    classifier: Names | None = Field(
        None, description="The classifier, or classifiers, to check. Default: all."
    )
    metric: str | None = Field(
        None,
        description="Any metric; on a behavioural test, `pass_rate` or `failure_rate`. "
        "For `not_worse_than` it defaults to the ranking metric.",
    )
    split: str | None = Field(None, description="Default: the split of the leaderboard.")
    slice: str | None = Field(None, description="A declared or built-in slice to score on.")
    behaviour: str | None = Field(None, description="A behavioural test to score on.")
    min: float | None = Field(
        None, allow_inf_nan=False, description="The lowest score that passes."
    )
    max: float | None = Field(
        None,
        allow_inf_nan=False,
        description="The highest score that passes, where lower is better.",
    )
    not_worse_than: str | None = Field(
        None, description="Fail if significantly worse than this classifier, in a paired test."
    )
    margin: float | None = Field(
        None,
        ge=0,
        description="With `not_worse_than`: also fail if behind by more than this, even where "
        "that is not significant.",
    )

    @property
    def rate(self) -> str:
        """The metric of a check on a behavioural test."""
        return self.metric or ("pass_rate" if self.max is None else "failure_rate")

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        if [self.min, self.max, self.not_worse_than].count(None) != 2:
            raise ValueError("give exactly one of `min`, `max` and `not_worse_than`.")
        if self.behaviour and (self.slice or self.split):
            raise ValueError("a behavioural test has its own texts: drop `slice` and `split`.")
        if self.margin is not None and self.not_worse_than is None:
            raise ValueError("`margin` goes with `not_worse_than`.")
        if not (self.metric or self.behaviour or self.not_worse_than):
            raise ValueError('say what the limit is on, as in metric = "accuracy".')
        return self


class DiagnosticSettings(Options):
    audit: AuditSettings = Field(
        AuditSettings.model_validate({}), description="Settings of the data audit."
    )
    slices: dict[str, SliceSettings] = Field(
        {}, description="Parts of the data to score separately."
    )
    behaviour: dict[str, BehaviourSettings] = Field({}, description="Behavioural tests.")
    checks: list[CheckSettings] = Field([], description="Conditions that the run must meet.")
