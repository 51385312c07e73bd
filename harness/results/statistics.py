"""Records of scores, comparisons and decisions."""

from typing import Literal

from .base import Estimate, Record


class Pair(Record):
    """A paired comparison of two classifiers on one metric and split."""

    first: str
    second: str
    difference: Estimate
    """`first` minus `second`, in the metric's own units."""
    p_value: float
    p_adjusted: float
    """After `correction`, over all the pairs compared together."""
    significant: bool
    """Whether `p_adjusted` is below 0.05."""
    method: str
    """The published name of the test."""
    detectable: float | None
    """The smallest true difference that this split would find 80% of the time, after correction."""
    only_first_right: int
    only_second_right: int
    """Both counts are for the first seed."""
    correction: Literal["none", "Holm", "rank verification"] = "Holm"
    rows_needed: int | None = None
    """For a pair that is not significant, about how many labelled rows would find a gap of the size
    seen 80% of the time. None if the gap is 0, or the spread between seeds alone hides it."""


class ClassScores(Record):
    label: str
    support: int
    precision: Estimate
    recall: Estimate
    f1: Estimate
    roc_auc: float | None = None
    pr_auc: float | None = None


class Curve(Record):
    """One class against the rest, thinned for drawing."""

    label: str
    x: list[float]
    y: list[float]


class Confusion(Record):
    """A cell of the confusion matrix that is not empty."""

    truth: str
    predicted: str
    count: int


class CalibrationBin(Record):
    low: float
    high: float
    count: int
    confidence: float | None
    accuracy: float | None


class Calibration(Record):
    bins: list[CalibrationBin]
    confidence: float
    accuracy: float
    verdict: Literal["over-confident", "under-confident", "miscalibrated", "well calibrated"]
    """`well calibrated` where the data cannot tell it from that."""


class Breakdown(Record):
    """One classifier on one split. `classes` is over all seeds; the rest is the first seed's."""

    classes: list[ClassScores]
    confusion: list[Confusion]
    """The largest count first."""
    roc: list[Curve] = []
    pr: list[Curve] = []
    calibration: Calibration | None = None


class Shift(Record):
    """A figure as the model stands, and with a decision applied."""

    before: float | None
    after: float | None


class Temperature(Record):
    value: float
    splits: dict[str, dict[str, Shift]]
    """Split, then `ece`, `log_loss` and `brier`."""


class Threshold(Record):
    """The probability of `label` at or above which to answer it."""

    label: str
    value: float
    metric: str
    splits: dict[str, dict[str, Shift]]
    """Split, then metric."""


class CoveragePoint(Record):
    confidence: float
    coverage: float
    accuracy: float | None


class Abstention(Record):
    """Answering only at or above some confidence."""

    target: float
    confidence: float | None
    """The lowest that reaches the target accuracy on dev; None if none does."""
    chosen: dict[str, CoveragePoint]
    curves: dict[str, list[CoveragePoint]]
    """By split; each includes every multiple of 0.05."""


class Decisions(Record):
    """Fitted on dev, for the first seed, and reported on dev and the other held-out splits."""

    temperature: Temperature | None = None
    threshold: Threshold | None = None
    abstention: Abstention | None = None
