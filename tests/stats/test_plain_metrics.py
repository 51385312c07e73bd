import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn import metrics as sk

import harness
from benchmarks.simulations.reference import recall_at_precision
from harness import stats
from harness.contract.predicted import NO_ANSWER, Predicted
from tests.helpers.fits import bound, fit_of, noisy_fit, random_truth, truth_of


def metric_of(function, **more):
    return harness.Metric("mine", "A test.", function, higher_is_better=True, **more)


def estimate(metric, truth, fits, name="mine"):
    return stats.estimates([bound(name, truth, metric)], truth, fits)[name]


def accuracy(true, predicted):
    return np.mean(true == predicted)


def brier(true, probabilities, labels):
    return np.square(probabilities - (true[:, None] == np.array(labels))).sum(axis=1).mean()


@pytest.mark.parametrize(("classes", "grouped"), [(3, False), (3, True), (12, False)])
@pytest.mark.parametrize(("function", "takes"), [(accuracy, "labels"), (brier, "probabilities")])
def test_a_plain_function_gets_what_the_built_in_gets(function, takes, classes, grouped):
    truth = random_truth(900, classes, groups=np.arange(900) // 4 if grouped else None)
    mine, name = metric_of(function, takes=takes), function.__name__
    models = {"a": [noisy_fit(truth, 1, 2.5)], "b": [noisy_fit(truth, 2, 1.5)]}
    pairs = [stats.all_pairs(bound(n, truth, mine), truth, models)[0] for n in ("mine", name)]
    assert pairs[0].significant
    for ours, built_in in (
        [estimate(mine, truth, models["a"], n) for n in ("mine", name)],
        [pair.difference for pair in pairs],
    ):
        assert ours.value == pytest.approx(built_in.value)
        assert ours.high - ours.low == pytest.approx(built_in.high - built_in.low, rel=0.25)


def test_a_perfect_score_has_an_interval_below_it():
    truth = random_truth(300)
    found = estimate(metric_of(accuracy), truth, [fit_of(np.eye(2)[truth.codes])])
    assert (found.low, found.high) == pytest.approx((0.985, 1), abs=0.003)


def test_a_per_class_function_gets_booleans():
    truth = random_truth(200, 3)
    fit = noisy_fit(truth, 1)
    jaccard = metric_of(sk.jaccard_score, per_class=True)
    area = metric_of(sk.roc_auc_score, per_class=True, takes="probabilities")
    by_class = sk.jaccard_score(truth.codes, fit.codes, average=None)
    assert stats.score(bound("mine:c2", truth, jaccard), truth, fit) == pytest.approx(by_class[2])
    assert stats.score(bound("mine", truth, jaccard), truth, fit) == pytest.approx(by_class.mean())
    assert stats.score(bound("mine", truth, area), truth, fit) == pytest.approx(
        sk.roc_auc_score(truth.codes, fit.probabilities, multi_class="ovr")
    )


def test_a_fast_form_with_a_kink_keeps_a_conservative_interval():
    worst = metric_of(lambda counts: (counts.right / counts.true).min(axis=-1), takes="counts")
    truth = truth_of(np.arange(400) % 2)
    tied = fit_of(np.eye(2)[truth.codes ^ (np.arange(400) < 80)])
    found = estimate(worst, truth, [tied])
    assert 0.7 < found.low < found.value == 0.8 < found.high


@pytest.mark.parametrize("other_skill", [0.01, 1.9])
def test_a_function_that_jumps_gets_the_paired_percentile_bootstrap(other_skill):
    truth = truth_of(np.arange(1000) % 20 == 0)
    fits = [noisy_fit(truth, 1, 2.2), noisy_fit(truth, 2, other_skill)]
    mine = metric_of(recall_at_precision, takes="probabilities", per_class=True)
    [pair] = stats.all_pairs(bound("mine", truth, mine), truth, {"a": fits[:1], "b": fits[1:]})

    def gap(true, first, second):
        return recall_at_precision(true, first) - recall_at_precision(true, second)

    rows = (truth.codes == 1, *(fit.probabilities[:, 1] for fit in fits))
    found = bootstrap(rows, gap, n_resamples=1000, paired=True, method="percentile", random_state=1)
    low, high = found.confidence_interval
    assert (pair.difference.low, pair.difference.high) == pytest.approx((low, high), abs=0.06)
    assert pair.significant == (low > 0) == (other_skill < 1)


def test_a_function_that_is_0_on_every_resample_has_a_marked_interval_above_it():
    truth = truth_of(np.arange(400) % 20 == 0)
    models = {"a": [fit_of(np.full((400, 2), 0.5))], "b": [fit_of(np.tile([0.6, 0.4], (400, 1)))]}
    mine = metric_of(recall_at_precision, takes="probabilities", per_class=True, bounds=(0, 1))
    [pair] = stats.all_pairs(bound("mine", truth, mine), truth, models)
    for found in (estimate(mine, truth, models["a"]), pair.difference):
        assert found.value == 0
        assert found.high > 0.05
        assert found.caution


def test_no_answer_is_an_empty_label():
    truth = random_truth(40)
    fit = Predicted(np.where(np.arange(40) < 10, NO_ANSWER, truth.codes))
    empty = metric_of(lambda true, predicted: np.mean(predicted == ""))
    assert estimate(empty, truth, [fit]).value == 0.25


def test_a_function_that_needs_an_absent_class_is_undefined():
    def spam_recall(true, predicted):
        return int(np.sum((true == "c1") & (predicted == "c1"))) / int(np.sum(true == "c1"))

    truth = truth_of([0, 0, 0])
    assert estimate(metric_of(spam_recall), truth, [noisy_fit(truth, 1)]).value is None


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda true, predicted: 1 / 0, "'mine' raised ZeroDivisionError"),
        (lambda true: 1, "'mine' raised TypeError"),
        (lambda true, predicted: true == predicted, "'mine' returned a ndarray"),
        (lambda true, predicted: "good", "'mine' returned a str"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    truth = random_truth(50)
    with pytest.raises(harness.UserError, match=message):
        estimate(metric_of(function), truth, [noisy_fit(truth, 1)])


def test_an_unknown_form_is_refused():
    with pytest.raises(harness.UserError, match="Did you mean 'probabilities'"):
        metric_of(accuracy, takes="probability")
