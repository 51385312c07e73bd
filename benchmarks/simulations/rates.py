"""How often tests reject and intervals cover, over seeded trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

from harness import stats
from harness.results import Estimate

from .designs import Design, mixed
from .populations import Population
from .reference import metrics_for, textbook_p_value


@dataclass
class Intervals:
    true: float
    found: list[Estimate] = field(default_factory=list)

    def covered(self, marked: bool) -> list[bool]:
        """For each interval with a caution, or each without, whether it holds the true value."""
        return [e.low <= self.true <= e.high for e in self.found if bool(e.caution) == marked]

    def width(self) -> float:
        """The mean width of those without a caution, over that of 95% of the estimates."""
        widths = [e.high - e.low for e in self.found if not e.caution]
        return np.mean(widths) / (2 * 1.96 * np.std([e.value for e in self.found]) or np.nan)


@dataclass
class Cell:
    """The trials of one metric under one design."""

    name: str
    scores: Intervals
    gaps: Intervals
    rejected: list[bool] = field(default_factory=list)
    by_reference: list[bool] = field(default_factory=list)


def simulate(design: Design, names: Sequence[str], trials: int, intervals: bool) -> list[Cell]:
    """With `intervals`, the first model's and the gap's are kept, and the textbook test is run."""
    metrics, cells = metrics_for(design.population.truth, names), []
    for metric in metrics:
        first, second = (design.true_score(metric, name) for name in (design.first, design.second))
        cells.append(Cell(f"{design}, {metric.name}", Intervals(first), Intervals(first - second)))
    random = np.random.default_rng(crc32(str(design).encode()))
    for _ in range(trials):
        truth, models = design.draw(random)
        scores = stats.estimates(metrics, truth, models["first"]) if intervals else {}
        for metric, cell in zip(metrics, cells, strict=True):
            for pair in stats.all_pairs(metric, truth, models):
                cell.rejected.append(pair.significant)
                if intervals:
                    cell.scores.found.append(scores[metric.name])
                    cell.gaps.found.append(pair.difference)
                if intervals and metric.name == "macro_f1" and design.seeds == 1:
                    fits = (models["first"][0], models["second"][0])
                    cell.by_reference.append(textbook_p_value(truth, *fits) < 0.05)
    return cells


def lead_found(population: Population, trials: int) -> tuple[int, list[bool], list[bool]]:
    """The rows at which a gap should be found 80% of the time, and for each trial whether it is:
    between the two models alone, and with seven weak ones added."""
    truth, fits = population.truth, {name: seeds[0] for name, seeds in population.models.items()}
    [metric] = metrics_for(truth, ["macro_f1"])
    weak = [fits[name] for name in ("majority", "words_100", "words_150", "words_200", "words_300")]
    halves = np.arange(len(truth.codes)) % 2 == 0
    weak += [mixed(weak[1], weak[0], halves), mixed(weak[4], weak[0], halves)]
    models = [fits["logreg"], fits["words_1000"], *weak]
    [whole] = stats.all_pairs(metric, truth, {"0": models[:1], "1": models[1:2]})
    size = round(len(truth.codes) * (whole.detectable / whole.difference.value) ** 2)
    random, alone, among_weak = np.random.default_rng(0), [], []
    for _ in range(trials):
        rows = random.integers(len(truth.codes), size=size)
        split, drawn = truth.take(rows), {str(n): [fit.take(rows)] for n, fit in enumerate(models)}
        leader = max(drawn, key=lambda name: stats.score(metric, split, drawn[name][0]))
        pair = stats.all_pairs(metric, split, drawn, leader)[0]
        alone.append(pair.p_value < 0.05)
        among_weak.append(pair.significant)
    return size, alone, among_weak
