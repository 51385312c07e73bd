"""Short runs of the simulations, on a made-up population. The limits allow for so few trials."""

import numpy as np
import pytest

from benchmarks.simulations.designs import Design
from benchmarks.simulations.populations import Population
from benchmarks.simulations.rates import simulate
from harness import stats
from tests.helpers.fits import bound, noisy_fit, random_truth


@pytest.fixture(scope="module")
def population():
    truth = random_truth(6000, 3)
    good = noisy_fit(truth, 0, 1.8, sharpness=1.5)
    # A group's rows are alike in how hard they are.
    ease = good.probabilities[np.arange(6000), truth.codes]
    groups = (ease + np.random.default_rng(0).normal(0, 0.4, 6000)).argsort().argsort() // 10
    skills = np.random.default_rng(1).normal(1.8, 0.15, 20)
    models = {
        "good": [good],
        "weak": [noisy_fit(truth, 1, 1.3)],
        "erratic": [noisy_fit(truth, seed, skill) for seed, skill in enumerate(skills, 2)],
    }
    return Population("made up", truth, groups, models)


@pytest.mark.parametrize(
    "design",
    [{"size": 300}, {"size": 30, "grouped": True}, {"size": 300, "seeds": 3}],
    ids=["rows", "groups", "seeds"],
)
def test_intervals_cover_and_gaps_are_found_as_often_as_by_the_textbook(population, design):
    first = "erratic" if "seeds" in design else "good"
    metrics = ["macro_f1", "roc_auc", "log_loss"]
    for cell in simulate(Design(population, first, "weak", **design), metrics, 150, True):
        for intervals in (cell.scores, cell.gaps):
            assert np.mean(intervals.covered(marked=False)) >= 0.9, cell.name
            assert "seeds" in design or intervals.width() < 1.35, cell.name
        if cell.by_reference:
            assert np.mean(cell.rejected) > np.mean(cell.by_reference) - 0.03


@pytest.mark.parametrize(
    ("models", "design"),
    [
        (("good", "weak"), {"size": 100, "swapped": True, "rare": 3}),
        (("good", "weak"), {"size": 6, "swapped": True, "grouped": True}),
        (("erratic", "erratic"), {"size": 872, "seeds": 3}),
    ],
    ids=["rare class", "groups", "seeds"],
)
def test_equal_models_are_seldom_called_different(population, models, design):
    cells = simulate(Design(population, *models, **design), ["macro_f1", "roc_auc"], 150, False)
    assert max(np.mean(cell.rejected) for cell in cells) <= 0.09


def test_the_ece_of_a_calibrated_model_is_covered():
    truths = [random_truth(872, seed=seed) for seed in range(200)]
    ece = [bound("ece", truths[0])]
    found = [stats.estimates(ece, t, [noisy_fit(t, n)])["ece"] for n, t in enumerate(truths)]
    assert np.mean([estimate.low == 0 for estimate in found]) >= 0.95
