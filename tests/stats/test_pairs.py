import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_rel

from harness import stats
from harness.contract.predicted import Predicted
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
            assert pair.significant or abs(pair.difference.value) <= (pair.detectable or np.inf)


def test_a_mean_of_rows_gets_the_paired_t_test():
    truth = random_truth(3000)
    fits = [noisy_fit(truth, 1), noisy_fit(truth, 2, 1.45)]
    losses = [(fit.probabilities[:, 1] - truth.codes) ** 2 for fit in fits]
    [pair] = stats.all_pairs(bound("brier", truth), truth, {"a": fits[:1], "b": fits[1:]})
    expected = ttest_rel(*losses)
    assert expected.pvalue * (1 - 1e-9) <= pair.p_value < expected.pvalue + 0.03
    limits = (pair.difference.low, pair.difference.high)
    assert limits == pytest.approx(expected.confidence_interval(), abs=1e-4)


def test_a_model_is_no_different_from_itself():
    truth = random_truth(300, 3)
    fits = [noisy_fit(truth, 1)]
    for metric in every_metric(truth):
        [pair] = stats.all_pairs(metric, truth, {"a": fits, "b": fits * 3})
        assert (pair.p_value, pair.significant, pair.detectable) == (1, False, None)
        assert pair.difference.low == pair.difference.value == pair.difference.high == 0


def test_identical_seeds_in_any_order_differ_by_exactly_0():
    truth = random_truth(300, 3)
    fits = [noisy_fit(truth, seed, 1 + seed / 2) for seed in range(3)]
    for metric in every_metric(truth):
        [pair] = stats.all_pairs(metric, truth, {"a": fits, "b": fits[::-1]})
        assert pair.difference.low == pair.difference.value == pair.difference.high == 0
        assert (pair.p_value, pair.rows_needed) == (1, None)


def test_groups_and_differing_seeds_rule_out_mcnemar():
    def method(truth, seeds):
        models = {"a": [noisy_fit(truth, 9)], "b": [noisy_fit(truth, seed) for seed in seeds]}
        return stats.all_pairs(bound("accuracy", truth), truth, models)[0].method

    rows, groups = random_truth(100), random_truth(100, groups=np.arange(100) // 4)
    assert method(rows, [1, 1, 1]) == "exact McNemar"
    assert (
        method(rows, [1, 2, 3])
        == "jackknife t and permutation test by row, with seeds (Satterthwaite)"
    )
    assert method(groups, [1]) == "jackknife t and permutation test by group"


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


def test_a_large_gap_on_few_groups_is_real_and_has_the_width_of_a_bootstrap():
    truth = random_truth(300, groups=np.arange(300) // 15)
    models = {"a": [noisy_fit(truth, 1, 1.3)], "b": [Predicted(np.ones(300, np.int64))]}
    metric = bound("macro_f1", truth)
    [pair] = stats.all_pairs(metric, truth, models)
    gaps = []
    for groups in np.random.default_rng(0).integers(20, size=(300, 20)):
        rows = np.arange(300).reshape(20, 15)[groups].ravel()
        a, b = (stats.score(metric, truth.take(rows), f.take(rows)) for [f] in models.values())
        gaps.append(a - b)
    assert pair.p_value < 0.001
    assert 1 < (pair.difference.high - pair.difference.low) / (3.92 * np.std(gaps)) < 1.3


def of_skills(truth, skills):
    return {f"m{n}": [noisy_fit(truth, n, skill)] for n, skill in enumerate(skills)}


def test_weak_rivals_do_not_hide_a_lead():
    truth = random_truth(872)
    metric, models = bound("macro_f1", truth), of_skills(truth, [1.72, 1.5, *[0.8] * 7])
    [alone] = stats.all_pairs(metric, truth, {name: models[name] for name in ("m0", "m1")})
    by_holm, verified = (stats.all_pairs(metric, truth, models, name) for name in (None, "m0"))
    assert (alone.significant, alone.correction) == (True, "none")
    assert not by_holm[0].significant
    assert verified[0] == alone.model_copy(update={"correction": "rank verification"})
    assert {pair.correction for pair in verified[:8]} == {"rank verification"}
    assert verified[8:] == by_holm[8:]


@pytest.mark.parametrize("name", ["accuracy", "macro_f1", "roc_auc", "ece"])
@pytest.mark.parametrize("seed", range(3))
def test_the_detectable_gap_is_that_of_the_deciding_test(name, seed):
    truth = random_truth(400, seed=seed)
    models = of_skills(truth, np.linspace(2, 0.8, 6))
    pairs = stats.all_pairs(bound(name, truth), truth, models, "m0")
    for pair in pairs:
        assert pair.significant == (pair.p_adjusted < 0.05)
        if not pair.significant:
            assert abs(pair.difference.value) < pair.detectable
            assert pair.rows_needed is None or pair.rows_needed > 400


def test_rows_needed_find_the_gap_four_times_in_five():
    truth, models = differing(35, 25, 400)
    metric, random = bound("accuracy", truth), np.random.default_rng(0)
    [pair] = stats.all_pairs(metric, truth, models)
    wins, losses, _ = random.multinomial(pair.rows_needed, np.array([35, 25, 340]) / 400, 300).T
    found = [
        binomtest(won, won + lost).pvalue < 0.05 for won, lost in zip(wins, losses, strict=True)
    ]
    assert 0.75 < np.mean(found) < 0.9


def test_rows_needed_give_a_rare_class_enough_rows_to_swap():
    truth = truth_of([2] * 3 + [0, 1] * 150, 3)
    models = {"a": [Predicted(truth.codes)], "b": [Predicted(truth.codes % 2)]}
    [pair] = stats.all_pairs(bound("balanced_accuracy", truth), truth, models)
    assert pair.difference.low < 0
    assert (pair.detectable, pair.rows_needed) == (None, 620)


@pytest.mark.parametrize("name", ["roc_auc", "recall"])
def test_no_gap_is_detectable_on_a_class_of_four_rows(name):
    truth = truth_of(np.arange(200) < 4)
    [pair] = stats.all_pairs(bound(name, truth), truth, of_skills(truth, [3, 1]))
    assert pair.detectable is None


def test_no_number_of_rows_settles_a_gap_that_seeds_hide():
    truth = random_truth(3000)
    erratic = [noisy_fit(truth, seed, skill) for seed, skill in enumerate([1, 1.6, 2.2])]
    models = {"a": erratic, "b": [noisy_fit(truth, 9, 1.3)]}
    [pair] = stats.all_pairs(bound("accuracy", truth), truth, models)
    assert pair.difference.value > 0.02
    assert (pair.significant, pair.rows_needed) == (False, None)


def test_a_pair_depends_on_neither_the_order_nor_the_other_models():
    truth = random_truth(300, 3)
    models = {
        name: [noisy_fit(truth, s, k) for s in (1, 2)] for name, k in {"a": 1.5, "b": 1.2}.items()
    }
    erratic = {"c": [noisy_fit(truth, 3, 0.2), noisy_fit(truth, 4, 3)]}
    for metric in every_metric(truth):
        [pair] = stats.all_pairs(metric, truth, models)
        turned = stats.all_pairs(metric, truth, erratic | dict(reversed(models.items())))[-1]
        assert turned.p_value == pytest.approx(pair.p_value)
        assert -turned.difference.low == pytest.approx(pair.difference.high)


def test_pairs_tested_apart_are_corrected_together():
    splits = [differing(*counts, 400) for counts in [(40, 5), (30, 15), (20, 20)]]
    alone = [stats.all_pairs(bound("accuracy", t), t, models)[0] for t, models in splits]
    together = stats.correct_by_holm(alone)
    assert [pair.significant for pair in alone] == [True, True, False]
    assert [pair.significant for pair in together] == [True, False, False]
    assert [pair.p_adjusted for pair in together] == stats.holm([pair.p_value for pair in alone])
    assert together[1].detectable > alone[1].detectable
