"""How a trial's split and its two models are drawn from a population."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness import stats
from harness.contract.metric import BoundMetric
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth

from .populations import Population

Models = dict[str, list[Predicted]]


@dataclass(frozen=True)
class Design:
    """Rows are drawn with replacement, so the population's scores are the true ones."""

    population: Population
    first: str
    second: str
    size: int
    """How many rows, or groups, a split has."""
    grouped: bool = False
    seeds: int = 1
    swapped: bool = False
    """The models are made equal, by swapping their answers on a random half of the units."""
    rare: int = 0
    """If not 0, the smallest class has exactly so many rows."""

    def __str__(self) -> str:
        size = f"{self.size} {'groups' if self.grouped else 'rows'}"
        rare = f", {self.rare} of the rare class" if self.rare else ""
        return f"{self.population.name}: {self.first} and {self.second}, {size}{rare}"

    def true_score(self, metric: BoundMetric, model: str) -> float:
        fits = self._pool(model)
        return float(np.mean([stats.score(metric, self.population.truth, fit) for fit in fits]))

    def draw(self, random: np.random.Generator) -> tuple[Truth, Models]:
        rows, units = self._rows(random)
        truth = replace(self.population.truth.take(rows), groups=units if self.grouped else None)
        first, second = (self._seeds(name, rows, random) for name in (self.first, self.second))
        if self.swapped:
            swap = (random.random(self.size) < 0.5)[units]
            first, second = [mixed(first[0], second[0], swap)], [mixed(second[0], first[0], swap)]
        return truth, {"first": first, "second": second}

    def _rows(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The rows drawn, and the number of each one's unit."""
        codes, groups = self.population.truth.codes, self.population.groups
        if self.grouped:
            drawn = random.integers(groups.max() + 1, size=self.size)
            units, rows = np.nonzero(drawn[:, None] == groups)
            return rows, units
        rows = random.integers(len(codes), size=self.size)
        if self.rare:
            is_rare = codes == np.bincount(codes).argmin()
            rows = random.choice(np.flatnonzero(~is_rare), self.size)
            rows[: self.rare] = random.choice(np.flatnonzero(is_rare), self.rare)
        return rows, np.arange(self.size)

    def _pool(self, model: str) -> Sequence[Predicted]:
        return self.population.models[model][: None if self.seeds > 1 else 1]

    def _seeds(self, model: str, rows: np.ndarray, random: np.random.Generator) -> list[Predicted]:
        pool = self._pool(model)
        seeds = random.integers(len(pool), size=min(self.seeds, len(pool)))
        return [pool[seed].take(rows) for seed in seeds]


def mixed(own: Predicted, other: Predicted, swap: np.ndarray) -> Predicted:
    """`own`, with the answers of `other` where `swap` is true."""
    codes = np.where(swap, other.codes, own.codes)
    if own.probabilities is None or other.probabilities is None:
        return Predicted(codes)
    return Predicted(codes, np.where(swap[:, None], other.probabilities, own.probabilities))


def matched(population: Population, metric: BoundMetric, target: str) -> Population:
    """With the model `matched`, which scores as `target` does but is not exchangeable with it.

    It is the best model, with the answers of the weakest on just enough rows.
    """
    truth, models = population.truth, population.models
    goal = np.mean([stats.score(metric, truth, fit) for fit in models[target]])
    order = np.random.default_rng(0).permutation(len(truth.codes))
    candidates = [
        mixed(models["logreg"][0], models["words_100"][0], order < rows)
        for rows in range(0, len(order), 5)
    ]
    nearest = min(candidates, key=lambda fit: abs(stats.score(metric, truth, fit) - goal))
    return replace(population, models=models | {"matched": [nearest]})


def with_rare_class(population: Population, share: float) -> Population:
    """With rows of the smallest class left out until it has this share."""
    codes = population.truth.codes
    is_rare = codes == np.bincount(codes).argmin()
    kept = ~is_rare | (is_rare.cumsum() <= share / (1 - share) * np.sum(~is_rare))
    rows = np.flatnonzero(kept)
    models = {name: [fit.take(rows) for fit in fits] for name, fits in population.models.items()}
    return Population(population.name, population.truth.take(rows), population.groups[rows], models)
