"""Short runs of the simulations. The limits allow for so few trials."""

from functools import partial

import numpy as np
import pytest

from benchmarks.simulations.rates import coverage, false_positives, rejections
from benchmarks.simulations.worlds import BALANCED, MANY, THREE, discordant

UNSTEADY = BALANCED.but(seeds=3, seed_spread=0.15)


@pytest.mark.parametrize(
    ("world", "trials"),
    [(BALANCED, 300), (THREE.but(group_size=10), 300), (UNSTEADY, 200), (MANY.but(skill=2.5), 120)],
    ids=["binary", "groups", "seeds", "77 classes"],
)
def test_intervals_cover(world, trials):
    rates = coverage(world, 300, trials, true=world.true_scores(200_000))
    assert min(rates.values()) >= 0.9, rates
    assert 0.93 <= np.mean(list(rates.values())) <= 0.975, rates


def test_a_very_weak_models_average_precision_is_covered_with_few_rows_a_class():
    world = MANY.but(skill=1.5)
    assert 0.9 <= coverage(world, 300, 200, world.metrics("pr_auc"))["pr_auc"] <= 0.98


def test_the_ece_of_a_calibrated_model_is_covered():
    world = BALANCED.but(sharpness=1)
    assert 0.92 <= coverage(world, 872, 500, world.metrics("ece"), {"ece": 0})["ece"] <= 0.98


@pytest.mark.parametrize(
    ("world", "models", "trials"),
    [
        (UNSTEADY, 2, 400),
        (THREE.but(group_size=10), 2, 400),
        (BALANCED, 6, 300),
        (UNSTEADY, 10, 100),
    ],
    ids=["seeds", "groups", "many models", "many seeded models"],
)
def test_equal_models_are_seldom_called_different(world, models, trials):
    rates = false_positives(world, 872, models, world.metrics("accuracy", "macro_f1"), trials)
    assert max(rates.values()) <= 0.07, rates


def test_a_five_point_gap_is_found():
    metrics = BALANCED.metrics("accuracy", "macro_f1")
    assert min(rejections(partial(discordant, 872, 0.05, 0.2), metrics, 400).values()) >= 0.85
