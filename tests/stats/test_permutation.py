from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import permutation_test
from sklearn import metrics as sk

import harness
from harness import stats
from harness.contract.predicted import Predicted
from harness.stats.fit import Fit
from harness.stats.permutation import Swaps
from harness.stats.units import Units
from tests.helpers.fits import bound, fit_of, noisy_fit, random_truth, truth_of

pytestmark = pytest.mark.filterwarnings("error")


def plain_f1(true, predicted):
    classes = np.unique(true)[:, None]
    is_true, is_predicted = true == classes, predicted == classes
    return np.mean(2 * (is_true & is_predicted).sum(1) / (is_true.sum(1) + is_predicted.sum(1)))


PLAIN_F1 = harness.Metric("plain_f1", "", plain_f1, higher_is_better=True)


def by_swaps(name, truth, first, second, rows):
    fits = ([Fit(truth, fit, Units.of(truth))] for fit in (first, second))
    return Swaps(bound(name, truth, PLAIN_F1), *fits, rows).p_value()


@pytest.mark.parametrize("name", ["macro_f1", "plain_f1"])
@pytest.mark.parametrize("seed", range(3))
def test_few_differing_rows_give_scipys_exact_test(name, seed):
    truth = random_truth(90, 3, seed)
    first, rows = noisy_fit(truth, 1, 2).codes, np.arange(7)
    second = np.append((first[rows] + 1) % 3, first[7:])

    def gap(ours, theirs):
        f1 = (plain_f1(truth.codes, np.append(codes, first[7:])) for codes in (ours, theirs))
        return abs(np.subtract(*f1))

    data = (first[rows], second[rows])
    expected = permutation_test(data, gap, permutation_type="samples", alternative="greater")
    found = by_swaps(name, truth, Predicted(first), Predicted(second), rows)
    assert found == pytest.approx(expected.pvalue)


def test_many_differing_rows_give_scipys_test_of_a_mean():
    truth = random_truth(200)
    fits = [noisy_fit(truth, 1, 1.9), noisy_fit(truth, 2, 1.4)]
    first, second = ((fit.probabilities[:, 1] - truth.codes) ** 2 for fit in fits)
    expected = permutation_test(
        (first - second,), np.mean, permutation_type="samples", random_state=0
    )
    assert 0.005 < expected.pvalue < 0.2
    assert by_swaps("brier", truth, *fits, np.arange(200)) == pytest.approx(
        expected.pvalue, rel=0.3
    )


@pytest.mark.parametrize("name", ["macro_f1", "plain_f1", "log_loss"])
def test_a_clear_gap_passes_holm_with_190_pairs(name):
    truth = random_truth(400)
    models = {"a": [noisy_fit(truth, 1, 2.5)], "b": [noisy_fit(truth, 2, 1)]}
    [pair] = stats.all_pairs(bound(name, truth, PLAIN_F1), truth, models)
    assert pair.p_value < 0.05 / 190


def test_the_scale_of_probabilities_does_not_change_a_test_of_roc_auc():
    truth = truth_of(np.arange(600) % 6 == 0)
    first, second = noisy_fit(truth, 1, 1.6), noisy_fit(truth, 2, 1.2)
    shrunk = second.probabilities[:, 1] / 100
    rescaled = replace(second, probabilities=np.column_stack([1 - shrunk, shrunk]))
    area = bound("roc_auc", truth)
    one, other = (
        stats.all_pairs(area, truth, {"a": [first], "b": [b]}) for b in (second, rescaled)
    )
    assert one[0].p_value == pytest.approx(other[0].p_value)
    areas = [sk.roc_auc_score(truth.codes, fit.probabilities[:, 1]) for fit in (first, second)]
    assert one[0].difference.value == pytest.approx(areas[0] - areas[1])


@pytest.mark.parametrize(
    "name",
    [
        "macro_f1",
        "roc_auc:c2",
        "pr_auc:c2",
        "recall:c2",
        "roc_auc",
        "pr_auc",
        "log_loss",
        "plain_f1",
    ],
)
@pytest.mark.parametrize("noise", [0, 0.2])
def test_no_p_value_is_below_what_swapping_a_rare_class_allows(name, noise):
    for rare in (1, 2, 3, 4, 5, 6, 8, 20):
        truth = truth_of([2] * rare + [0, 1] * 150, 3)
        weights = np.eye(3)[[truth.codes, truth.codes % 2]]
        weights += noise * np.random.default_rng(rare).random(weights.shape)
        finds, misses = map(fit_of, weights / weights.sum(axis=2, keepdims=True))
        models = {"a": [finds], "b": [misses]}
        [pair] = stats.all_pairs(bound(name, truth, PLAIN_F1), truth, models)
        assert pair.p_value >= 2.0 ** (1 - rare), rare
    assert pair.significant


@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "log_loss"])
@pytest.mark.parametrize("skill", [0, 0.3])
def test_nor_when_two_classes_are_ranked_perfectly_or_hardly_at_all(name, skill):
    for rare in range(1, 9):
        truth = truth_of(np.arange(200) < rare)
        poor = noisy_fit(truth, rare, skill).probabilities[:, 1] * rare / 100
        perfect = np.where(truth.codes, 0.9, poor.mean())
        fits = [[fit_of(np.column_stack([1 - p, p]))] for p in (perfect, poor)]
        [pair] = stats.all_pairs(bound(name, truth), truth, dict(zip("ab", fits, strict=True)))
        assert pair.p_value >= 2.0 ** (1 - rare), rare
