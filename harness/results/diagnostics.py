"""Records of the data audit, slices, behavioural tests and checks."""

from typing import Literal

from .base import Estimate, Record


class Finding(Record):
    """A weakness in one computed sentence. Lists of them have the worst first."""

    kind: Literal["leak", "data", "labels", "slice", "behaviour", "model"]
    severity: float
    """From 0 to 1. From 0.5 it belongs on the report's first screen."""
    text: str
    classifier: str | None = None


class RowRef(Record):
    split: str
    id: str
    text: str
    label: str | None


class Overlap(Record):
    """Rows of `split` whose text is in `source`: a split, or a classifier's `trained_on`."""

    split: str
    source: str
    """The same as `split` for repeats within it."""
    classifier: str | None = None
    exact: int
    near: int
    """Beyond the exact ones."""
    examples: list[tuple[RowRef, RowRef]] = []


class CleanScores(Record):
    """Scores on a split without its leaked rows."""

    split: str
    classifier: str
    removed: int
    rows: int
    scores: dict[str, Estimate]


class BalanceShift(Record):
    """How far a split's class shares are from train's."""

    split: str
    distance: float
    """Total variation."""
    p_value: float


class Suspect(Record):
    """A row whose label may be wrong."""

    row: RowRef
    suggested: str
    score: float
    """From 0 to 1; higher is more suspect."""


class Audit(Record):
    shifts: list[BalanceShift] = []
    overlaps: list[Overlap] = []
    clean: list[CleanScores] = []
    conflicts: int = 0
    """Texts that occur with more than one label."""
    conflict_examples: list[list[RowRef]] = []
    empty: dict[str, int] = {}
    suspects: list[Suspect] = []
    suspect_models: list[str] = []


class Slice(Record):
    """Some rows of one split, scored for each classifier."""

    name: str
    description: str
    origin: Literal["declared", "built-in", "found"]
    split: str
    rows: int
    metric: str
    scores: dict[str, Estimate]
    weak_for: list[str] = []
    """The classifiers that do worse here than elsewhere, with false discoveries controlled."""


class BehaviourFailure(Record):
    text: str
    original: str | None = None
    expected: str
    predicted: str


class BehaviourScore(Record):
    failure_rate: Estimate
    examples: list[BehaviourFailure] = []


class BehaviourTest(Record):
    name: str
    description: str
    kind: Literal["invariance", "cases"]
    """An invariance test fails a row when the answer flips."""
    rows: int
    scores: dict[str, BehaviourScore]


class Check(Record):
    name: str
    classifier: str
    passed: bool
    message: str


class Diagnostics(Record):
    audit: Audit = Audit.model_construct()
    slices: list[Slice] = []
    behaviour: list[BehaviourTest] = []
    checks: list[Check] = []
    findings: list[Finding] = []
