"""How often intervals cover and tests reject, over seeded trials."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from harness import stats
from harness.contract.metric import BoundMetric
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth

from .worlds import World

Draw = Callable[[np.random.Generator], tuple[Truth, list[list[Predicted]]]]


def coverage(
    world: World,
    rows: int,
    trials: int,
    metrics: Sequence[BoundMetric] | None = None,
    true: dict[str, float] | None = None,
) -> dict[str, float]:
    """For each metric, the share of its intervals that hold the true score."""
    true, metrics = true or world.true_scores(), metrics or world.metrics()
    random, held = np.random.default_rng([1, rows]), defaultdict(list)
    for _ in range(trials):
        truth, [fits] = world.draw(rows, random)
        for name, estimate in stats.estimates(metrics, truth, fits).items():
            if estimate.value is not None:
                held[name].append(estimate.low <= true[name] <= estimate.high)
    return {name: float(np.mean(hits)) for name, hits in held.items()}


def rejections(draw: Draw, metrics: Sequence[BoundMetric], trials: int) -> dict[str, float]:
    """For each metric, the share of trials in which any two models are called different."""
    random, called = np.random.default_rng(2), defaultdict(list)
    for _ in range(trials):
        truth, models = draw(random)
        named = {str(number): fits for number, fits in enumerate(models)}
        for metric in metrics:
            pairs = stats.all_pairs(metric, truth, named)
            called[metric.name].append(any(pair.significant for pair in pairs))
    return {name: float(np.mean(hits)) for name, hits in called.items()}


def false_positives(
    world: World, rows: int, models: int, metrics: Sequence[BoundMetric], trials: int
) -> dict[str, float]:
    return rejections(lambda random: world.draw(rows, random, [world] * models), metrics, trials)


def difference_coverage(
    world: World, other: World, rows: int, metrics: Sequence[BoundMetric], trials: int
) -> dict[str, float]:
    """The share of intervals that hold the true lead over the model of `other`."""
    first, second = world.true_scores(), other.true_scores()
    random, held = np.random.default_rng(3), defaultdict(list)
    for _ in range(trials):
        truth, (strong, weak) = world.draw(rows, random, (world, other))
        for metric in metrics:
            true = first[metric.name] - second[metric.name]
            for pair in stats.all_pairs(metric, truth, {"strong": strong, "weak": weak}):
                held[metric.name].append(pair.difference.low <= true <= pair.difference.high)
    return {name: float(np.mean(hits)) for name, hits in held.items()}
