"""Records of one dataset."""

from ..contract.dataset import About, Submission
from .base import Record
from .classifier import Answer, ClassifierResult
from .diagnostics import Diagnostics
from .statistics import Pair


class SplitInfo(Record):
    rows: int
    label_counts: dict[str, int] | None
    """None for an unlabelled split."""
    groups: int | None
    made: bool
    digest: str


class Ranking(Record):
    """The classifiers on one split, by the dataset's first metric."""

    order: list[str]
    """The best first."""
    leader: str | None
    """The best of those that may be called the winner."""
    tied: list[str]
    """Those that cannot be told apart from the leader."""
    unverified: list[str]
    """Those that came trained and have or may have seen these rows, so cannot lead."""
    pairs: list[Pair]
    """Every pair, the better one first. Empty on the train split."""
    verdict: list[str]
    """Plain sentences; the first is the answer."""


class SampleRow(Record):
    id: str
    text: str
    label: str
    answers: dict[str, Answer]
    """By classifier, for its first seed."""


class Sample(Record):
    """The rows of a split that some classifier got wrong, or a seeded sample of them."""

    total: int
    rows: list[SampleRow]


class DatasetResult(Record):
    name: str
    plugin: str
    about: About
    labels: list[str]
    positive: str | None
    notes: list[str]
    folds: int | None
    submission: Submission
    splits: dict[str, SplitInfo]
    metrics: list[str]
    """The first one ranks."""
    headline: str | None
    """The split of the leaderboard; None if no scored split has labels."""
    classifiers: list[ClassifierResult]
    """In the suite's order."""
    rankings: dict[str, Ranking]
    """For each scored split, the headline first."""
    samples: dict[str, Sample]
    diagnostics: Diagnostics

    def classifier(self, name: str) -> ClassifierResult:
        return next(result for result in self.classifiers if result.name == name)
