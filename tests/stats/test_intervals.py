import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from harness import stats
from harness.contract.predicted import Predicted
from harness.results import Estimate
from harness.stats import units
from tests.helpers.fits import (
    awkward_cases,
    bound,
    every_metric,
    fit_of,
    noisy_fit,
    random_truth,
    truth_of,
)

pytestmark = pytest.mark.filterwarnings("error")


def widths(truth, fits):
    found = stats.estimates(every_metric(truth), truth, fits)
    return {name: estimate.high - estimate.low for name, estimate in found.items()}


@given(awkward_cases(), st.sampled_from([None, 1, 3, 50]), st.booleans())
def test_an_interval_holds_its_score_and_keeps_within_bounds(case, group_size, seeded):
    truth, fit = case
    groups = group_size and np.arange(len(truth.codes)) // group_size
    truth = truth_of(truth.codes, len(truth.labels), groups, truth.positive)
    fits = [fit, noisy_fit(truth, 1)][: 1 + seeded]
    metrics = every_metric(truth)
    for metric, found in zip(metrics, stats.estimates(metrics, truth, fits).values(), strict=True):
        values = [stats.score(metric, truth, fit) for fit in fits]
        if None in values:
            assert found == Estimate()
        else:
            assert found.value == pytest.approx(np.mean(values))
            assert found.low <= found.value <= found.high
            least, most = metric.metric.bounds
            assert least <= found.low < found.high <= most, metric.name


@pytest.mark.parametrize("classes", [2, 3, 77])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_perfect_score_has_a_real_interval(classes, grouped):
    truth = random_truth(1000, classes, groups=np.arange(1000) // 5 if grouped else None)
    for name, width in widths(truth, [fit_of(np.eye(classes)[truth.codes])]).items():
        assert 0.001 < width < 0.15, name


@pytest.mark.parametrize(("hits", "rows"), [(0, 10), (7, 10), (290, 300), (300, 300)])
def test_a_proportion_has_wilsons_interval(hits, rows):
    expected = binomtest(hits, rows).proportion_ci(method="wilson")
    found = stats.proportion(np.arange(rows) < hits)
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("hits", [0, 150, 290, 300])
def test_accuracy_has_nearly_wilsons_interval(hits):
    truth = random_truth(300)
    fit = Predicted(truth.codes ^ (np.arange(300) >= hits))
    found = stats.estimates([bound("accuracy", truth)], truth, [fit])["accuracy"]
    expected = binomtest(hits, 300).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-3)


def test_no_rows_have_no_score():
    truth = truth_of([])
    found = stats.estimates(every_metric(truth), truth, [fit_of(np.empty((0, 2)))])
    assert set(found.values()) == {stats.proportion(np.array([], bool))} == {Estimate()}


def test_copies_within_a_group_add_nothing():
    truth = random_truth(600, 3)
    fit, copies = noisy_fit(truth, 1), np.repeat(np.arange(600), 9)
    grouped = truth_of(truth.codes[copies], 3, groups=copies)
    assert widths(grouped, [fit.take(copies)]) == pytest.approx(widths(truth, [fit]), rel=0.1)
    right = fit.codes == truth.codes
    assert stats.proportion(right[copies], copies).low == pytest.approx(
        stats.proportion(right).low, abs=0.002
    )


def test_seeds_that_differ_widen_the_interval_and_equal_ones_do_not():
    truth = random_truth(2000)
    fits = [noisy_fit(truth, 1, skill) for skill in (1.1, 1.5, 1.9)]
    alone = widths(truth, fits[1:2])
    assert widths(truth, fits)["accuracy"] > 5 * alone["accuracy"]
    assert widths(truth, fits[1:2] * 3) == pytest.approx(alone, rel=0.02)


def test_the_order_of_rows_changes_nothing():
    truth = random_truth(500, 3)
    fit, order = noisy_fit(truth, 1), np.random.default_rng(0).permutation(500)
    assert widths(truth.take(order), [fit.take(order)]) == pytest.approx(widths(truth, [fit]))


def test_pooling_units_keeps_the_intervals(monkeypatch):
    truth = random_truth(6000, 70)
    fits = [noisy_fit(truth, 1, skill=3)]
    exact = widths(truth, fits)
    monkeypatch.setattr(units, "MOST_COUNTS", 70_000)
    assert units.Units.of(truth).count == 1000
    assert widths(truth, fits) == pytest.approx(exact, rel=0.1)


def test_the_worst_roc_auc_has_the_mirror_of_the_best_ones_interval():
    truth = truth_of(np.arange(200) < 4)
    fits = [fit_of(np.eye(2)[codes]) for codes in (truth.codes, 1 - truth.codes)]
    best, worst = (stats.estimates([bound("roc_auc", truth)], truth, [f])["roc_auc"] for f in fits)
    assert (worst.low, worst.high) == pytest.approx((1 - best.high, 1 - best.low))


def test_a_constant_model_has_finite_intervals():
    truth = random_truth(333, 3)
    found = widths(truth, [fit_of(np.tile([0.5, 0.3, 0.2], (333, 1)))])
    assert found.pop("precision") > 0.5, "nothing is known of answers that it never gives"
    assert all(0 < width < 0.3 for width in found.values()), found


def test_an_interval_names_its_method_and_is_marked_where_it_is_only_approximate():
    def found(name, truth, **more):
        return stats.estimates([bound(name, truth)], truth, [noisy_fit(truth, 1, **more)])[name]

    rare = truth_of([2] * 4 + [0, 1] * 150, 3)
    assert found("macro_f1", rare).caution == "a class has only 4 rows"
    assert found("recall:c2", rare).caution == "a class has only 4 rows"
    assert found("recall:c0", rare).caution is found("accuracy", rare).caution is None
    assert (
        found("accuracy", random_truth(300, groups=np.arange(300) % 6)).caution == "only 6 groups"
    )
    assert found("accuracy", rare, skill=6).caution == "too little variation"
    assert found("ece", random_truth(900)).caution == "noise may inflate the ECE"
    assert found("ece", random_truth(3000), sharpness=4).caution is None
    assert found("accuracy", rare).method == "jackknife Wilson"
    assert found("log_loss", rare).method == "jackknife t"


def test_a_rare_class_without_errors_still_widens_a_macro_mean():
    truth = truth_of([1] * 12 + [0] * 988)
    fit = Predicted(truth.codes ^ (np.arange(1000) >= 950))
    found = stats.estimates([bound("balanced_accuracy", truth)], truth, [fit])["balanced_accuracy"]
    least_recall = binomtest(12, 12).proportion_ci(method="wilson").low
    assert found.low == pytest.approx((least_recall + 938 / 988) / 2, abs=0.03)
