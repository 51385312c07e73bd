"""Records of one classifier on one dataset."""

from typing import Any

from pydantic import ConfigDict, TypeAdapter

from ..contract.classifier import Explanation
from .base import Estimate, Record
from .statistics import Breakdown, Decisions

Explanations = dict[int, Explanation]
"""By row."""
EXPLANATIONS = TypeAdapter(Explanations, config=ConfigDict(defer_build=True))


class SplitScores(Record):
    scores: dict[str, Estimate]
    """By metric: the mean over seeds. A metric that needs an ability it lacks is undefined."""
    by_seed: dict[str, list[float | None]]
    breakdown: Breakdown
    seen: bool = False
    """It was trained on these rows."""
    tuned: bool = False
    """Something was chosen on these rows, so the scores flatter it."""
    truncated: int = 0


class LearningPoint(Record):
    train_size: int
    scores: dict[str, dict[str, Estimate]]
    """Split, then metric."""


class Worth(Record):
    """The labels that `against`, a model that trains, needs to match one that does not."""

    against: str
    labels: int
    bound: str
    """`about`, or `fewer than` or `more than` beyond the ends of the learning curve."""


class FeatureWeights(Record):
    """Weights for `label`; with two classes, for it against the other."""

    label: str
    highest: list[tuple[str, float]]
    lowest: list[tuple[str, float]]
    random: list[tuple[str, float]]


class Trial(Record):
    options: dict[str, Any]
    dev_score: float | None
    chosen: bool
    error: str | None = None


class Cost(Record):
    fit_seconds: float | None = None
    """The mean over seeds; None for a model that does not train."""
    rows_per_second: float | None = None
    threads: int = 1
    device: str = "cpu"
    cached: bool = False
    """The timings are those of an earlier run, whose answers came from the cache."""


class Failure(Record):
    message: str
    traceback: str = ""


class ClassifierResult(Record):
    name: str
    plugin: str
    summary: str
    options: dict[str, Any]
    """With defaults filled in, and a sweep's winner."""
    trains: bool
    failure: Failure | None = None
    seeds: list[int] = []
    """Empty for a model that has no randomness."""
    description: str = ""
    base_model: str | None = None
    parameters: int | None = None
    labels_seen: int | None = None
    cost: Cost = Cost.model_construct()
    notes: list[str] = []
    splits: dict[str, SplitScores] = {}
    """The labelled splits that it answered; the others were not provided."""
    decisions: Decisions | None = None
    learning_curve: list[LearningPoint] = []
    """The smaller train sizes and, last, the whole train split."""
    worth: list[Worth] = []
    weights: list[FeatureWeights] = []
    history: list[dict[str, float]] = []
    best_epoch: int | None = None
    trials: list[Trial] = []
    exported: str | None = None
    """The saved model's folder, within the run's."""


class Answer(Record):
    label: str
    confidence: float | None = None
    explanation: Explanation | None = None
