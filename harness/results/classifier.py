"""Records of one classifier on one dataset."""

from typing import Any

from pydantic import ConfigDict, TypeAdapter

from ..contract.classifier import Explanation
from .base import Estimate, Record
from .statistics import Breakdown, Decisions

Explanations = dict[int, Explanation]
"""Explanations by row index."""
EXPLANATIONS = TypeAdapter(Explanations, config=ConfigDict(defer_build=True))


class SplitScores(Record):
    """One classifier's scores on one split."""

    scores: dict[str, Estimate]
    """By metric, the mean over seeds. Undefined if it needs probabilities and there are none."""
    by_seed: dict[str, list[float | None]]
    breakdown: Breakdown
    seen: bool = False
    """The classifier was trained on these rows."""
    seen_rows: list[int] = []
    """In a held-out split, the positions of the rows that it may have learnt."""
    tuned: bool = False
    """These rows were used for model selection, so the scores are optimistic."""
    truncated: int = 0
    """How many texts were longer than the model's maximum input."""


class LearningPoint(Record):
    """One point of a learning curve."""

    train_size: int
    scores: dict[str, dict[str, Estimate]]
    """By split, then by metric."""


class Worth(Record):
    """How many labelled rows the trained model `against` needs to match a pretrained one."""

    against: str
    labels: int
    bound: str
    """`about`, or `fewer than` or `more than` beyond the ends of the learning curve."""


class FeatureWeights(Record):
    """A linear model's weights for `label`; with two classes, for it against the other."""

    label: str
    highest: list[tuple[str, float]]
    lowest: list[tuple[str, float]]
    random: list[tuple[str, float]]


class Trial(Record):
    """One combination of options in a hyperparameter sweep."""

    options: dict[str, Any]
    dev_score: float | None
    chosen: bool
    error: str | None = None


class Cost(Record):
    """Training time, prediction throughput and, for a model that reports its usage, money."""

    fit_seconds: float | None = None
    """The mean over seeds; None for a model that does not train."""
    rows_per_second: float | None = None
    threads: int = 1
    device: str = "cpu"
    cached: bool = False
    """The timings are those of an earlier run, since the predictions came from the cache."""
    dollars_per_1k: float | None = None
    """Dollars for 1,000 rows. Like the next four, it is as first measured, cached or not."""
    latency_median: float | None = None
    """Seconds for one request."""
    latency_p95: float | None = None
    input_tokens: float | None = None
    """The mean for one row."""
    output_tokens: float | None = None
    spent: float | None = None
    """The dollars that this run itself paid, sweeps included."""

    def as_metrics(self) -> dict[str, Estimate]:
        """Those of `cost_per_1k` and `latency_p95` that are known."""
        figures = {"cost_per_1k": self.dollars_per_1k, "latency_p95": self.latency_p95}
        return {name: Estimate(value=value) for name, value in figures.items() if value is not None}


class Failure(Record):
    """The error that stopped a classifier."""

    message: str
    traceback: str = ""


class ClassifierResult(Record):
    """Everything measured about one classifier on one dataset."""

    name: str
    plugin: str
    summary: str
    options: dict[str, Any]
    """With defaults filled in, and the values that a sweep chose."""
    trains: bool
    failure: Failure | None = None
    seeds: list[int] = []
    """Empty for a deterministic model."""
    description: str = ""
    base_model: str | None = None
    prompt: str = ""
    """The exact prompt of a prompted model."""
    parameters: int | None = None
    labels_seen: int | None = None
    cost: Cost = Cost.model_construct()
    notes: list[str] = []
    splits: dict[str, SplitScores] = {}
    """The labelled splits for which it has predictions."""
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
    """One classifier's prediction for one row."""

    label: str
    """Empty where it gave no answer."""
    reply: str | None = None
    """Its raw reply, where that held no answer."""
    confidence: float | None = None
    explanation: Explanation | None = None
