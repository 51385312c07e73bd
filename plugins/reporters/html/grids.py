"""What the page draws as tables: confusion matrices, the grid of pairs and the intervals' scale."""

from collections import Counter
from dataclasses import dataclass
from math import ceil, floor, log10

from harness.results import DatasetResult, Pair, SplitScores

from ..content.scores import mistakes

WHOLE_MATRIX = 16
MOST_CONFUSED = 10


@dataclass(frozen=True, slots=True)
class Square:
    text: str
    shade: int
    """From 0 to 9."""
    wrong: bool
    predicted: str | None
    """None where there are no mistakes to open, or for the column of all other classes."""


@dataclass(frozen=True)
class Matrix:
    title: str
    rows: dict[str, list[Square]]


@dataclass(frozen=True)
class Confusions:
    labels: list[str]
    partial: bool
    """Only the most-confused classes are shown, and a last column holds the others."""
    views: list[Matrix]

    @property
    def numbered(self) -> bool:
        """The columns are too many or too long to be headed by name."""
        return len(self.labels) > 5 or max(map(len, self.labels)) > 12


def confusions(labels: list[str], result: SplitScores) -> Confusions:
    shown = labels if len(labels) <= WHOLE_MATRIX else _most_confused(result)
    columns: list[str | None] = [*shown, *[None] * (len(shown) < len(labels))]
    counts: dict[str, Counter[str | None]] = {label: Counter() for label in shown}
    for cell in result.breakdown.confusion:
        if cell.truth in counts:
            counts[cell.truth][cell.predicted if cell.predicted in counts else None] += cell.count
    cells = [(n, truth != said) for truth, row in counts.items() for said, n in row.items()]
    largest = max((n for n, _ in cells), default=1)
    largest_error = max((n for n, wrong in cells if wrong), default=1)

    def square(view: str, truth: str, said: str | None) -> Square:
        n, wrong = counts[truth][said], truth != said
        if view == "Errors alone" and not wrong:
            return Square("–", 0, False, None)
        whole = {"Counts": largest, "By row": counts[truth].total()}.get(view, largest_error)
        text = _share(n, whole) if view == "By row" else f"{n:,}"
        return Square(text, ceil(9 * n / (whole or 1)), wrong, said if wrong and n else None)

    views = [
        Matrix(view, {truth: [square(view, truth, said) for said in columns] for truth in shown})
        for view in ("Counts", "By row", "Errors alone")
        if shown
    ]
    return Confusions(shown, len(shown) < len(labels), views)


def _share(part: int, whole: int) -> str:
    if not part:
        return "0"
    share = part / whole
    return "<1%" if share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _most_confused(result: SplitScores) -> list[str]:
    """The classes of the most frequent mistakes, taken in pairs while both fit."""
    chosen: dict[str, None] = {}
    for cell in mistakes(result):
        if len(wider := chosen | dict.fromkeys((cell.truth, cell.predicted))) <= MOST_CONFUSED:
            chosen = wider
    return list(chosen)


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
    scores = [
        m.splits[split].scores[data.metrics[0]] for m in data.classifiers if split in m.splits
    ]
    ends = [end for s in scores for end in (s.low, s.value, s.high) if end is not None] or [0, 1]
    margin = 0.0 if max(ends) > min(ends) else 0.1
    low, high = min(ends) - margin, max(ends) + margin
    rough = (high - low) / 5
    decade = 10.0 ** floor(log10(rough))
    step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if decade * factor >= rough)
    low, high = low - step / 5, high + step / 5
    steps = range(ceil(low / step), floor(high / step) + 1)
    return Scale(low, high, [round(step * position, 10) for position in steps])
