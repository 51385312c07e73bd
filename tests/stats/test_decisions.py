import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn import metrics as sk

import harness
from harness import stats
from harness.contract.predicted import Predicted
from tests.helpers.fits import awkward_cases, bound, fit_of, noisy_fit, random_truth, truth_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def decide(truth, fit, metric="macro_f1", target=0.9, extra=()):
    return stats.decide(bound(metric, truth, *extra), {"dev": truth}, {"dev": fit}, target)


def rare_case(positive):
    rare = np.random.default_rng(0).random(150) < 0.15
    truth = truth_of(np.where(rare, positive, 1 - positive), positive=positive)
    return truth, noisy_fit(truth, 1, skill=1)


@pytest.mark.parametrize("sharpness", [0.1, 1, 2.5])
def test_the_temperature_has_the_least_log_loss(sharpness):
    truth = random_truth(500, 3)
    fit = noisy_fit(truth, 1, sharpness=sharpness)

    def loss(temperature):
        return sk.log_loss(truth.codes, softmax(np.log(fit.probabilities) / temperature, axis=1))

    best = minimize_scalar(loss, bounds=(0.02, 10), method="bounded")
    found = decide(truth, fit).temperature
    assert found.value == pytest.approx(best.x, rel=1e-3)
    assert found.splits["dev"]["log_loss"].after == pytest.approx(best.fun)


def test_a_dev_split_without_mistakes_gives_no_temperature():
    truth = random_truth(50)
    assert decide(truth, noisy_fit(truth, 1, skill=9, sharpness=0.05)).temperature is None


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(
    ("metric", "goal"),
    [("accuracy", "accuracy"), ("macro_f1", "macro_f1"), ("recall", "f1"), ("roc_auc", "f1")],
)
def test_no_threshold_beats_the_chosen_one(metric, goal, positive):
    truth, fit = rare_case(positive)
    found, column = decide(truth, fit, metric).threshold, fit.probabilities[:, positive]
    assert (found.label, found.metric) == (f"c{positive}", goal)

    def at(threshold):
        answers = Predicted(np.where(column >= threshold, positive, 1 - positive))
        return stats.score(bound(goal, truth), truth, answers)

    assert found.splits["dev"][goal].after == at(found.value)
    assert at(found.value) == pytest.approx(max(map(at, np.sort(column)[1:])))


def test_a_plain_metric_gets_a_threshold():
    def cost(true, predicted):
        return np.mean((true != predicted) * np.where(true == "c1", 1, 5))

    mine = harness.Metric("cost", "A test.", cost, higher_is_better=False)
    found = decide(*rare_case(1), "cost", extra=[mine]).threshold
    assert found.value > 0.5
    assert found.splits["dev"]["cost"].after < found.splits["dev"]["cost"].before


def test_abstention_is_at_the_lowest_confidence_that_reaches_the_target():
    truth = random_truth(600, 3)
    fit = noisy_fit(truth, 1)
    confidence, right = fit.probabilities.max(axis=1), fit.codes == truth.codes
    found = decide(truth, fit).abstention
    lowest = min(c for c in confidence if right[confidence >= c].mean() >= 0.9)
    assert found.chosen["dev"].coverage == np.mean(confidence >= lowest)
    assert {n / 20 for n in range(21)} <= {point.confidence for point in found.curves["dev"]}
    for point in found.curves["dev"]:
        kept = confidence >= point.confidence
        assert point.coverage == kept.mean()
        assert point.accuracy == (right[kept].mean() if kept.any() else None)
    assert decide(truth, fit, target=0.5).abstention.confidence == 0


def test_a_few_lucky_rows_do_not_reach_the_target():
    confidence = np.linspace(0.99, 0.6, 100)
    truth = truth_of((np.arange(100) < 5) | (np.arange(100) % 2 == 0))
    found = decide(truth, fit_of(np.column_stack([1 - confidence, confidence]))).abstention
    assert (found.confidence, found.chosen) == (None, {})


def test_only_dev_chooses():
    dev, test = random_truth(300), random_truth(300, seed=1)
    truths = {"train": test, "dev": dev, "test": test}
    fits = {"train": noisy_fit(test, 3), "dev": noisy_fit(dev, 1), "test": noisy_fit(test, 2, 1, 5)}
    metric = bound("macro_f1", dev)
    both, alone = stats.decide(metric, truths, fits, 0.9), decide(dev, fits["dev"])
    assert both.temperature.value == alone.temperature.value
    assert both.threshold.value == alone.threshold.value
    assert both.abstention.confidence == alone.abstention.confidence
    assert list(both.temperature.splits) == ["dev", "test"]
    assert stats.decide(metric, {"test": test}, fits, 0.9) is None
    assert stats.decide(metric, truths, {"dev": Predicted(dev.codes)}, 0.9) is None


@given(awkward_cases())
def test_a_temperature_never_harms_dev(case):
    found = decide(*case)
    assert "NaN" not in repr(found).replace("nan", "NaN")
    if found.temperature:
        loss = found.temperature.splits["dev"]["log_loss"]
        assert loss.after <= loss.before + 1e-9
