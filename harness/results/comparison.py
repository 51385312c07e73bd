"""Records of a comparison of two runs."""

from typing import Literal

from .base import Estimate, Record

Outcome = Literal["regressed", "improved", "unchanged", "no clear change", "too few rows"]


class Difference(Record):
    """One metric in both runs."""

    metric: str
    higher_is_better: bool
    base: float | None
    new: float | None
    difference: Estimate
    """`new` minus `base`."""


class ChangedRow(Record):
    """A row that is correct in only one of the runs."""

    id: str
    text: str
    label: str
    base: str
    """The base run's prediction."""
    new: str


class ChangedRows(Record):
    """The rows that changed in one direction."""

    count: int
    examples: list[ChangedRow]
    """A seeded sample where there are many."""


class ClassifierChange(Record):
    """A classifier that both runs scored."""

    name: str
    outcome: Outcome
    verdict: str
    """A plain sentence or two, which name the classifier."""
    differences: list[Difference]
    """The primary metric first."""
    p_value: float
    p_adjusted: float
    """Adjusted by Holm's method, over all the classifiers and datasets that changed."""
    method: str
    detectable: float | None
    """The minimum detectable effect: the smallest true change found with 80% power."""
    broken: ChangedRows
    """Correct in the base run and wrong in the new one; with several seeds, in most of them."""
    fixed: ChangedRows


class DatasetComparison(Record):
    """A dataset that both runs scored."""

    name: str
    split: str
    rows: int
    metric: str
    """The primary metric, which decides each outcome."""
    classifiers: list[ClassifierChange]
    """Regressions first."""
    only_in_base: list[str] = []
    only_in_new: list[str] = []
    """These include the classifiers that failed in the base run alone."""
    failed: dict[str, str] = {}
    """Why each of these has no score in the new run, though its suite names it."""


class RunComparison(Record):
    """What changed between a base run and a new one."""

    base: str
    new: str
    """Each run's folder, or else its name."""
    verdict: list[str]
    """Plain sentences; the first is the conclusion."""
    datasets: list[DatasetComparison]
    notes: list[str] = []
    """What could not be compared."""

    @property
    def regressed(self) -> bool:
        """A classifier is significantly worse, or failed in the new run."""
        return any(
            data.failed or any(change.outcome == "regressed" for change in data.classifiers)
            for data in self.datasets
        )
