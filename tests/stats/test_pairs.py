import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_rel

from benchmarks.simulations.worlds import THREE
from harness import stats
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from tests.helpers.fits import awkward_cases, bound, every_metric, noisy_fit, random_truth, truth_of

pytestmark = pytest.mark.filterwarnings("error")


def differing(wins, losses, rows):
    truth, row = random_truth(rows), np.arange(rows)
    first, second = truth.codes ^ (row < losses), truth.codes ^ (row >= rows - wins)
    return truth, {"a": [Predicted(first)], "b": [Predicted(second)]}


def agrees(pair):
    return (pair.p_value < 0.05) == (pair.difference.low > 0 or pair.difference.high < 0)


def test_mcnemar_is_exact_and_agrees_with_its_interval():
    for wins in range(1, 30):
        for losses in range(12):
            truth, models = differing(wins, losses, 60)
            [pair] = stats.all_pairs(bound("accuracy", truth), truth, models)
            assert pair.method == "exact McNemar"
            assert (pair.only_first_right, pair.only_second_right) == (wins, losses)
            assert pair.difference.value == pytest.approx((wins - losses) / 60)
            assert pair.p_value == pytest.approx(binomtest(wins, wins + losses).pvalue)
            assert agrees(pair)


@given(awkward_cases(), st.booleans(), st.booleans())
def test_every_interval_agrees_with_its_p_value(case, grouped, seeded):
    truth, fit = case
    groups = np.arange(len(truth.codes)) // 3 if grouped else None
    truth = truth_of(truth.codes, len(truth.labels), groups, truth.positive)
    models = {"a": [fit], "b": [noisy_fit(truth, seed) for seed in range(1 + 2 * seeded)]}
    for metric in every_metric(truth):
        for pair in stats.all_pairs(metric, truth, models):
            assert pair.difference.low <= pair.difference.value <= pair.difference.high
            assert agrees(pair), metric.name


def test_a_mean_of_rows_gets_the_paired_t_test():
    truth = random_truth(3000)
    fits = [noisy_fit(truth, 1), noisy_fit(truth, 2, 1.45)]
    losses = [(fit.probabilities[:, 1] - truth.codes) ** 2 for fit in fits]
    [pair] = stats.all_pairs(bound("brier", truth), truth, {"a": fits[:1], "b": fits[1:]})
    expected = ttest_rel(*losses)
    assert pair.p_value == pytest.approx(expected.pvalue, rel=0.03)
    limits = (pair.difference.low, pair.difference.high)
    assert limits == pytest.approx(expected.confidence_interval(), abs=1e-4)


def test_a_model_is_no_different_from_itself():
    truth = random_truth(300, 3)
    fits = [noisy_fit(truth, 1)]
    for metric in every_metric(truth):
        [pair] = stats.all_pairs(metric, truth, {"a": fits, "b": fits * 3})
        assert (pair.p_value, pair.significant, pair.detectable) == (1, False, None)
        assert pair.difference.low < 0 < pair.difference.high


def test_groups_and_differing_seeds_rule_out_mcnemar():
    def method(truth, seeds):
        models = {"a": [noisy_fit(truth, 9)], "b": [noisy_fit(truth, seed) for seed in seeds]}
        return stats.all_pairs(bound("accuracy", truth), truth, models)[0].method

    rows, groups = random_truth(100), random_truth(100, groups=np.arange(100) // 4)
    assert method(rows, [1, 1, 1]) == "exact McNemar"
    assert method(rows, [1, 2, 3]) == "paired resampling of rows and seeds"
    assert method(groups, [1]) == "paired resampling of groups"


def test_one_group_proves_nothing():
    truth = random_truth(500, groups=np.zeros(500, np.int64))
    models = {"a": [noisy_fit(truth, 1, 3)], "b": [noisy_fit(truth, 2, 0.5)]}
    assert not stats.all_pairs(bound("macro_f1", truth), truth, models)[0].significant


def test_a_real_gap_survives_holm_over_45_pairs():
    truth = random_truth(872)
    models = {f"m{n}": [noisy_fit(truth, n, 2.2 if n == 3 else 1.5)] for n in range(10)}
    pairs = stats.all_pairs(bound("macro_f1", truth), truth, models)
    assert [(p.first, p.second) for p in pairs[:2]] == [("m0", "m1"), ("m0", "m2")]
    assert [p.significant for p in pairs] == ["m3" in (p.first, p.second) for p in pairs]


def test_a_model_without_a_score_is_left_out():
    truth = random_truth(50)
    models = {"a": [noisy_fit(truth, 1)], "b": [Predicted(truth.codes)], "c": [noisy_fit(truth, 2)]}
    [pair] = stats.all_pairs(bound("roc_auc", truth), truth, models)
    assert (pair.first, pair.second) == ("a", "c")


def test_holm():
    assert stats.holm([0.04, 0.01, 0.6, 0.011, 0.7]) == pytest.approx([0.12, 0.05, 1, 0.05, 1])
    assert stats.holm([]) == []


@pytest.mark.parametrize("metric", ["macro_f1", "balanced_accuracy", "roc_auc", "pr_auc"])
@pytest.mark.parametrize(("rare", "real"), [(1, False), (2, False), (3, False), (20, True)])
def test_a_few_rows_of_a_rare_class_make_no_real_difference(metric, rare, real):
    """An exact test that swaps the answers of k rows cannot give a p-value below 2 ** (1 - k)."""
    codes = np.array([2] * rare + [0, 1] * 150)
    finds, misses = np.eye(3)[codes], np.eye(3)[codes % 2]
    models = {n: [Predicted(p.argmax(axis=1), p)] for n, p in {"a": finds, "b": misses}.items()}
    (pair,) = stats.all_pairs(THREE.metrics(metric)[0], Truth(THREE.labels, codes), models)
    assert pair.difference.value > 0.1
    assert pair.significant == real
