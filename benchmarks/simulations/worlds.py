"""Made-up populations of rows and models, whose true scores are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from harness import stats
from harness.contract.metric import BoundMetric, Metric, bind
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from harness_plugins.metrics import harness_metrics

METRICS = {metric.name: metric for metric in harness_metrics()}
SHARED_BY_MODELS = 0.6
"""The part of a row's noise that all models have in common."""
SHARED_BY_GROUP = 0.3


@dataclass(frozen=True)
class World:
    """A model sees `skill` on the true class, plus normal noise on every class."""

    shares: tuple[float, ...]
    skill: float
    sharpness: float = 1.3
    """1 is calibrated; more is over-confident."""
    group_size: int = 1
    seeds: int = 1
    seed_spread: float = 0.0
    """The standard deviation of `skill` between seeds."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(str(number) for number in range(len(self.shares)))

    def metrics(self, *names: str) -> list[BoundMetric]:
        return bind(names or None, METRICS, self.labels, None)

    def draw(
        self, rows: int, random: np.random.Generator, like: Sequence["World"] = ()
    ) -> tuple[Truth, list[list[Predicted]]]:
        """A split, and on it the seeds of its model, or of one like each of `like`."""
        codes = random.choice(len(self.shares), rows, p=self.shares)
        common, groups = self._normal(rows, random), None
        if self.group_size > 1:
            # Sizes are geometric. Half of a group's rows take the label of its first.
            starts = np.append(True, random.random(rows - 1) < 1 / self.group_size)
            groups = starts.cumsum() - 1
            codes = np.where(random.random(rows) < 0.5, codes[starts][groups], codes)
            of_group = self._normal(groups[-1] + 1, random)[groups]
            common = _blend(of_group, common, SHARED_BY_GROUP / SHARED_BY_MODELS)
        models = [
            [world._fit(codes, common, random) for _ in range(self.seeds)]
            for world in like or (self,)
        ]
        return Truth(self.labels, codes, groups), models

    def _normal(self, rows: int, random: np.random.Generator) -> np.ndarray:
        return random.standard_normal((rows, len(self.shares)), np.float32)

    def _fit(self, codes: np.ndarray, common: np.ndarray, random: np.random.Generator) -> Predicted:
        skill = self.skill + self.seed_spread * random.standard_normal()
        seen = _blend(common, self._normal(len(codes), random), SHARED_BY_MODELS)
        seen[np.arange(len(codes)), codes] += skill
        weights = np.exp(self.sharpness * (skill * seen + np.log(self.shares)))
        return Predicted(weights.argmax(axis=1), weights / weights.sum(axis=1, keepdims=True))

    def true_scores(self, rows: int = 1_000_000) -> dict[str, float]:
        """Every standard metric on a very large split, as the mean over all possible seeds."""
        # Gauss-Hermite quadrature over the seeds' skill.
        nodes = {0.0: 1.0}
        if self.seed_spread:
            nodes = {-(3**0.5): 1 / 6, 0.0: 2 / 3, 3**0.5: 1 / 6}
        scores = {metric.name: 0.0 for metric in self.metrics()}
        for node, weight in nodes.items():
            one_seed = World(self.shares, self.skill + node * self.seed_spread, self.sharpness)
            for name, value in _population_scores(one_seed, rows).items():
                scores[name] += weight * value
        return scores | ({"ece": 0.0} if self.sharpness == 1 else {})

    def but(self, **changes: object) -> "World":
        return replace(self, **changes)


def _blend(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    return share**0.5 * first + (1 - share) ** 0.5 * second


@cache
def _population_scores(world: World, rows: int) -> dict[str, float]:
    rows = min(rows, 8 * rows // len(world.shares))
    truth, [[fit]] = world.draw(rows, np.random.default_rng(12345))
    return {metric.name: stats.score(metric, truth, fit) for metric in world.metrics()}


BALANCED = World((0.5, 0.5), 1.8)
RARE = World((0.9, 0.1), 2.2)
THREE = World((0.63, 0.21, 0.16), 1.8)
MANY = World(tuple(np.linspace(1, 2, 77) / 115.5), 3.5)


def discordant(
    rows: int, gap: float, differing: float, random: np.random.Generator
) -> tuple[Truth, list[list[Predicted]]]:
    """Two models that differ on a share `differing` of rows, the first more accurate by `gap`."""
    codes = random.integers(2, size=rows)
    shares = [(differing + gap) / 2, (differing - gap) / 2, 0.08, 0.92 - differing]
    kind = random.choice(4, rows, p=shares)
    wrong = [np.isin(kind, (1, 2)), np.isin(kind, (0, 2))]
    return Truth(BALANCED.labels, codes), [[Predicted(codes ^ flipped)] for flipped in wrong]


def plain_metrics(world: World) -> list[BoundMetric]:
    """Three of the standard metrics as a third party might write them, with no bounds given."""

    def accuracy(true, predicted):
        return np.mean(true == predicted)

    def macro_f1(true, predicted):
        names, true = np.unique(true, return_inverse=True)
        known = np.searchsorted(names, predicted).clip(max=len(names) - 1)
        answered = np.bincount(known, names[known] == predicted, len(names))
        right = np.bincount(true, names[true] == predicted)
        return np.mean(2 * right / (np.bincount(true) + answered))

    def log_loss(true, probabilities, labels):
        return -np.log(probabilities[true[:, None] == np.array(labels)]).mean()

    plain = [
        Metric("accuracy", "", accuracy, higher_is_better=True),
        Metric("macro_f1", "", macro_f1, higher_is_better=True),
        Metric("log_loss", "", log_loss, higher_is_better=False, takes="probabilities"),
    ]
    return bind([m.name for m in plain], {m.name: m for m in plain}, world.labels, None)
