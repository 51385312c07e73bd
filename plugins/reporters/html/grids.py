"""What the page draws as tables: confusion matrices, the grid of pairs and the intervals' scale."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, floor, log10

from harness.results import DatasetResult, Pair, SplitScores

from ..content.scores import mistakes

MAX_FULL_MATRIX = 16
MAX_CONFUSED_CLASSES = 10


@dataclass(frozen=True, slots=True)
class Square:
    """A cell of a confusion matrix."""

    text: str
    shade: float = 0.0
    """From 0 to 1."""
    wrong: bool = False
    predicted: str | None = None
    """None where there are no mistakes to open, or for the column of all other classes."""


@dataclass(frozen=True)
class Confusions:
    labels: list[str]
    partial: bool
    """Only the most-confused classes are shown, and a last column holds the others."""
    unanswered: bool
    """A column after the classes holds the rows with no answer."""
    views: Mapping[str, Mapping[str, list[Square]]]
    """By title, then true class."""

    @property
    def numbered(self) -> bool:
        """The columns are too many or too long to be headed by name."""
        return len(self.labels) > 5 or max(map(len, self.labels)) > 12


def confusions(labels: list[str], result: SplitScores) -> Confusions:
    shown = labels if len(labels) <= MAX_FULL_MATRIX else _most_confused(result)
    partial = len(shown) < len(labels)
    unanswered = any(not cell.predicted for cell in result.breakdown.confusion)
    columns: list[str | None] = [*shown, ""] if unanswered else [*shown]
    columns += [None] if partial else []
    counts: dict[str, Counter[str | None]] = {label: Counter() for label in shown}
    for cell in result.breakdown.confusion:
        if cell.truth in counts:
            counts[cell.truth][cell.predicted if cell.predicted in columns else None] += cell.count
    largest = max((n for row in counts.values() for n in row.values()), default=1)
    errors = [n for truth, row in counts.items() for column, n in row.items() if column != truth]
    largest_error = max(errors, default=1)

    plain, normalised, errors_only = (defaultdict[str, list[Square]](list) for _ in range(3))
    for truth, row in counts.items():
        total = row.total()
        for column in columns:
            n, wrong = row[column], column != truth
            link = column if wrong and n else None
            plain[truth].append(Square(f"{n:,}", n / largest, wrong, link))
            normalised[truth].append(Square(_share(n, total), n / (total or 1), wrong, link))
            errors_only[truth].append(
                Square(f"{n:,}", n / largest_error, wrong, link) if wrong else Square("–")
            )
    views = {"Counts": plain, "Normalised by row": normalised, "Errors only": errors_only}
    return Confusions(shown, partial, unanswered, views)


def _share(part: int, whole: int) -> str:
    if not part:
        return "0"
    share = part / whole
    if share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _most_confused(result: SplitScores) -> list[str]:
    """The classes of the most frequent mistakes, taken in pairs while both fit."""
    chosen: dict[str, None] = {}
    for cell in mistakes(result):
        if (
            len(wider := chosen | dict.fromkeys((cell.truth, cell.predicted)))
            <= MAX_CONFUSED_CLASSES
        ):
            chosen = wider
    return [label for label in chosen if label]


def pair_grid(data: DatasetResult, split: str) -> tuple[list[str], dict[tuple[str, str], Pair]]:
    """The compared classifiers, the best first, and each pair by its two names."""
    ranking = data.rankings[split]
    pairs = {(pair.first, pair.second): pair for pair in ranking.pairs}
    compared = {name for names in pairs for name in names}
    return [name for name in ranking.order if name in compared], pairs


@dataclass(frozen=True)
class Scale:
    """The axis of a leaderboard's plot of scores."""

    low: float
    high: float
    ticks: list[float]

    def place(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.1%}"


def scale(data: DatasetResult, split: str) -> Scale:
    """An axis just long enough for every interval, with at most six round ticks."""
    scores = [data.ranking_score(split, name) for name in data.rankings[split].order]
    ends = [end for s in scores for end in (s.low, s.value, s.high) if end is not None] or [0, 1]
    margin = 0.0 if max(ends) > min(ends) else 0.1
    low, high = min(ends) - margin, max(ends) + margin
    min_step = (high - low) / 5
    decade = 10.0 ** floor(log10(min_step))
    step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if decade * factor >= min_step)
    low, high = low - step / 5, high + step / 5
    steps = range(ceil(low / step), floor(high / step) + 1)
    return Scale(low, high, [round(step * position, 10) for position in steps])
