"""Records of the data audit, slices, behavioural tests and checks."""

from typing import Literal

from .base import Estimate, Record


class Finding(Record):
    """A problem with the data or a model, in one sentence. Lists have the most severe first."""

    kind: Literal["leak", "data", "labels", "slice", "behaviour", "model"]
    severity: float
    """From 0 to 1. From 0.5 it belongs on the report's first screen."""
    text: str
    classifier: str | None = None


class RowRef(Record):
    """A row quoted as an example."""

    split: str
    id: str
    text: str
    """Truncated to a few hundred characters."""
    label: str | None


class Overlap(Record):
    """Rows of `split` whose text is in `source`: a split, or a classifier's `trained_on`."""

    split: str
    source: str
    """The same as `split` for duplicates within it; `trained_on` for a classifier's own files;
    `other folds` under cross-validation."""
    classifier: str | None = None
    """The rows match for it alone: in its `trained_on`, or only after its `preprocess`."""
    exact: int
    """Exact duplicates. Within a split, the first row of each text is not counted."""
    near: int
    """Near-duplicates, not counting the exact ones."""
    examples: list[tuple[RowRef, RowRef]] = []
    """A row of `split`, and its match in `source`."""


class CleanScores(Record):
    """Scores on a split without the rows that are, exactly or nearly, in the training data."""

    split: str
    classifier: str
    removed: int
    rows: int
    scores: dict[str, Estimate]
    """Undefined where no row is left."""


class BalanceShift(Record):
    """Label shift: how far a split's class distribution is from train's."""

    split: str
    distance: float
    """Total variation distance."""
    p_value: float
    significant: bool
    label: str
    """The class whose share moved most."""
    train_share: float
    share: float


class Suspect(Record):
    """A suspected label error."""

    row: RowRef
    suggested: str
    score: float
    """From 0 to 1; higher is more suspect."""


class Audit(Record):
    """Leakage, duplicates, label shift and suspected label errors in a dataset."""

    shifts: list[BalanceShift] = []
    overlaps: list[Overlap] = []
    clean: list[CleanScores] = []
    conflicts: int = 0
    """Texts that occur with more than one label."""
    conflict_examples: list[list[RowRef]] = []
    empty: dict[str, int] = {}
    """By split, where there are any; likewise `cut_off` and `truncated`."""
    cut_off: dict[str, int] = {}
    """Texts that seem to have been cut at a length limit before they reached the data file."""
    truncated: dict[str, dict[str, int]] = {}
    """By classifier, then by split: how many texts were longer than the model's maximum input."""
    suspects: list[Suspect] = []
    """The most suspect first, capped."""
    suspect_count: int | None = None
    """How many there are before the cap. None in results that did not count them."""
    confident_suspects: dict[str, int] = {}
    """By split, before the cap: those whose label has a pooled probability of at most 5%."""
    suspect_models: list[str] = []
    """The classifiers whose held-out predictions were pooled."""


class Weakness(Record):
    """A classifier's error rate on a slice, against that on other rows of the same classes."""

    error_rate: float
    elsewhere: float
    p_adjusted: float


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
    """The classifiers that do worse here than elsewhere, at a controlled false discovery rate."""
    weaknesses: dict[str, Weakness] = {}
    """For each of `weak_for`."""


class BehaviourFailure(Record):
    """A text on which a classifier failed a behavioural test."""

    text: str
    original: str | None = None
    expected: str
    """In an invariance test, the prediction for `original`."""
    predicted: str


class BehaviourScore(Record):
    """One classifier's result on a behavioural test."""

    failure_rate: Estimate
    failures: int
    examples: list[BehaviourFailure] = []


class BehaviourTest(Record):
    """A behavioural test, with each classifier's result."""

    name: str
    description: str
    kind: Literal["invariance", "cases"]
    """An invariance test fails a row when the prediction changes."""
    rows: int
    scores: dict[str, BehaviourScore]
    """For the first seed. A classifier that cannot label new text is absent."""


class Check(Record):
    """The outcome of one of the suite's checks for one classifier."""

    name: str
    classifier: str
    passed: bool
    message: str


class Diagnostics(Record):
    """The audit, slices, behavioural tests and checks of a dataset, and their findings."""

    audit: Audit = Audit.model_construct()
    slices: list[Slice] = []
    behaviour: list[BehaviourTest] = []
    checks: list[Check] = []
    findings: list[Finding] = []
