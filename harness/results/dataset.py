"""Records of one dataset."""

from ..contract.dataset import About, Submission
from .base import Estimate, Record
from .classifier import Answer, ClassifierResult
from .diagnostics import Diagnostics
from .statistics import Pair


class SplitInfo(Record):
    """The size, class counts and origin of one split."""

    rows: int
    label_counts: dict[str, int] | None
    """None for an unlabelled split."""
    groups: int | None
    made: bool
    """harness made this split; it did not come with the data."""
    digest: str


class Ranking(Record):
    """The classifiers on one split, ranked by the dataset's primary metric."""

    order: list[str]
    """The best first."""
    leader: str | None
    """The best classifier that is not `unverified`."""
    tied: list[str]
    """The classifiers that are not significantly different from the leader."""
    unverified: list[str]
    """The classifiers that have or may have seen too many of these rows. They cannot lead."""
    unranked: list[str] = []
    """The classifiers for which the metric is undefined. They come last in `order`."""
    removed: int = 0
    """How many leaked rows the ranking leaves out, where they would have decided it."""
    clean: dict[str, Estimate] = {}
    """If any rows are `removed`: each classifier's score on the others, which ranks it."""
    pairs: list[Pair]
    """Every pair that was compared, the better one first. Empty on the train split."""
    verdict: list[str]
    """Plain sentences; the first is the conclusion."""

    @property
    def ranked(self) -> list[str]:
        """The classifiers that have a rank, the leader first."""
        return [name for name in self.order if name not in (*self.unverified, *self.unranked)]


class SampleRow(Record):
    """One row of the error explorer."""

    id: str
    text: str
    label: str
    answers: dict[str, Answer]
    """Each classifier's prediction, for its first seed."""


class Sample(Record):
    """The rows of a split that any classifier misclassified, or a seeded sample of them."""

    total: int
    rows: list[SampleRow]


class Cascade(Record):
    """`first` answers where it is confident, and the leader answers the rest.

    The confidence is chosen on dev, and the other figures are those of the headline split. Both
    models are their first seeds.
    """

    first: str
    then: str
    confidence: float
    max_loss: float
    """How far behind the leader it was allowed to fall on dev."""
    share: float
    """Of the rows, those that `first` answers."""
    score: Estimate
    difference: Estimate
    """Its score minus the leader's alone."""
    dollars_per_1k: float | None
    speed_up: float
    """The leader's time alone, over the cascade's."""


class DatasetResult(Record):
    """Everything measured on one dataset."""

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
    """The first is the primary metric, which ranks the classifiers."""
    headline: str | None
    """The split of the leaderboard; None if no scored split has labels."""
    classifiers: list[ClassifierResult]
    """In the suite's order."""
    rankings: dict[str, Ranking]
    """For each scored split, the headline first."""
    samples: dict[str, Sample]
    diagnostics: Diagnostics
    cascades: list[Cascade] = []
    """Where the leader is costly. The one that spares it the most rows comes first."""

    def classifier(self, name: str) -> ClassifierResult:
        """The result of one classifier.

        Args:
            name: The classifier's name in the suite.
        """
        return next(result for result in self.classifiers if result.name == name)

    def ranking_score(self, split: str, name: str) -> Estimate:
        """The score that ranks a classifier: without the leaked rows, where those would decide.

        Args:
            split: A scored split.
            name: The classifier's name in the suite.
        """
        whole = self.classifier(name).splits[split].scores[self.metrics[0]]
        return self.rankings[split].clean.get(name, whole)
