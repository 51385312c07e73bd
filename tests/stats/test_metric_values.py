import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics as sk

import harness
from harness import stats
from harness.contract.metric import bind
from harness.contract.predicted import NO_ANSWER, Predicted
from tests.helpers.fits import (
    METRICS,
    awkward_cases,
    bound,
    every_metric,
    fit_of,
    noisy_fit,
    random_truth,
    truth_of,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


def by_scikit_learn(truth, fit):
    true, predicted, probabilities = truth.codes, fit.codes, fit.probabilities
    present, every = np.unique(true), list(range(len(truth.labels)))
    focus = [truth.positive] if len(every) == 2 else present
    scored = set(focus) <= set(present)

    def averaged(function, labels, average="macro"):
        return function(true, predicted, labels=labels, average=average, zero_division=0)

    def area(function):
        if scored and len(present) > 1:
            return np.mean([function(true == c, probabilities[:, c]) for c in focus])
        return None

    def brier():
        # scikit-learn takes a column for each class only from 1.7.
        each = [sk.brier_score_loss(true == c, probabilities[:, c], pos_label=True) for c in every]
        return each[1] if len(every) == 2 else sum(each)

    return {
        "accuracy": sk.accuracy_score(true, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(true, predicted),
        "macro_f1": averaged(sk.f1_score, present),
        "weighted_f1": averaged(sk.f1_score, present, "weighted"),
        "f1": averaged(sk.f1_score, focus) if scored else None,
        "precision": averaged(sk.precision_score, focus) if scored else None,
        "recall": averaged(sk.recall_score, focus) if scored else None,
        "mcc": sk.matthews_corrcoef(true, predicted) if len(present) > 1 else None,
        "roc_auc": area(sk.roc_auc_score),
        "pr_auc": area(sk.average_precision_score),
        "log_loss": sk.log_loss(true, probabilities, labels=every),
        "brier": brier(),
    }


@given(awkward_cases())
def test_metrics_equal_scikit_learns(case):
    expected = by_scikit_learn(*case)
    found = {name: stats.score(bound(name, case[0]), *case) for name in expected}
    assert found == pytest.approx(expected, abs=1e-9)


@given(awkward_cases())
def test_no_answer_scores_as_a_label_outside_the_classes(case):
    truth, fit = case
    silent = np.arange(len(fit.codes)) % 3 == 0
    fit = Predicted(np.where(silent, NO_ANSWER, fit.codes), fit.probabilities)
    expected = by_scikit_learn(truth, fit) | {"unanswered": silent.mean()}
    found = stats.estimates([bound(name, truth) for name in expected], truth, [fit])
    assert {name: e.value for name, e in found.items()} == pytest.approx(expected, abs=1e-9)
    confusion = stats.breakdown(truth, [fit]).confusion
    assert sum(cell.count for cell in confusion if cell.predicted == "") == silent.sum()


def test_no_answer_leaves_the_ece_of_the_probabilities():
    truth = random_truth(200)
    fit, ece = noisy_fit(truth, 1), bound("ece", truth)
    silent = Predicted(np.full(200, NO_ANSWER), fit.probabilities)
    assert stats.score(ece, truth, silent) == stats.score(ece, truth, fit)


def test_areas_equal_scikit_learns_on_many_tied_rows():
    truth = random_truth(9000, positive=0)
    first = noisy_fit(truth, 1).probabilities[:, 0].round(4)
    fit = fit_of(np.column_stack([first, 1 - first]))
    for name, expected in by_scikit_learn(truth, fit).items():
        assert stats.score(bound(name, truth), truth, fit) == pytest.approx(expected)


@given(awkward_cases())
def test_ece_equals_its_definition(case):
    truth, fit = case
    confidence, right = fit.probabilities.max(axis=1), fit.codes == truth.codes
    bins = [(confidence > b / 10) & (confidence <= (b + 1) / 10) for b in range(10)]
    expected = sum(b.mean() * abs(confidence[b].mean() - right[b].mean()) for b in bins if b.any())
    assert stats.score(bound("ece", truth), truth, fit) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_one_classes_figures(classes):
    truth = random_truth(200, classes)
    fit = noisy_fit(truth, 1)
    true, predicted, probability = truth.codes == 0, fit.codes == 0, fit.probabilities[:, 0]
    expected = {
        "recall:c0": sk.recall_score(true, predicted),
        "precision:C0": sk.precision_score(true, predicted),
        "f1:c0": sk.f1_score(true, predicted),
        "roc_auc:c0": sk.roc_auc_score(true, probability),
        "pr_auc:c0": sk.average_precision_score(true, probability),
    }
    found = {name: stats.score(bound(name, truth), truth, fit) for name in expected}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "log_loss", "brier"])
@given(awkward_cases(fewest_rows=5))
def test_changes_are_those_of_leaving_out_each_row(name, case):
    truth, fit = case
    metric = bound(name, truth)
    scores = stats.Scores(truth.codes, fit.codes, fit.probabilities, metric.focus)
    influence = metric.metric.function(scores)
    if influence is None:
        assert stats.score(metric, truth, fit) is None
        return
    support = np.bincount(truth.codes)[truth.codes]
    for row in np.flatnonzero(support > 1):
        rest = np.delete(np.arange(len(truth.codes)), row)
        expected = influence.value - stats.score(metric, truth.take(rest), fit.take(rest))
        assert influence.changes[row] == pytest.approx(expected, abs=1e-9)


def test_a_perfect_model_scores_1_with_a_class_absent():
    truth = truth_of([0, 0, 2, 2], classes=3)
    fit = fit_of(np.eye(3)[truth.codes])
    assert stats.score(bound("macro_f1", truth), truth, fit) == 1
    assert stats.score(bound("roc_auc", truth), truth, fit) == 1
    assert stats.score(bound("roc_auc:c1", truth), truth, fit) is None


def test_without_probabilities_their_metrics_are_undefined():
    truth = random_truth(30)
    found = stats.estimates(every_metric(truth), truth, [Predicted(truth.codes)])
    undefined = {name for name, estimate in found.items() if estimate.value is None}
    assert undefined == {"roc_auc", "pr_auc", "log_loss", "brier", "ece"}


def test_the_standard_set():
    shuffled = dict(sorted(METRICS.items()))
    binary = [metric.name for metric in bind(None, shuffled, ("a", "b"), "a")]
    more = [metric.name for metric in bind(None, shuffled, ("a", "b", "c"), None)]
    assert binary[0] == more[0] == "macro_f1"
    assert set(binary) == set(METRICS) - {"unanswered"}
    assert set(binary) - set(more) == {"f1", "precision", "recall"}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["acuracy"], "Did you mean 'accuracy'"),
        (["recall:spamm"], "Did you mean 'spam'"),
        (["accuracy:spam"], "takes no class.*'recall'"),
        ([], "is empty"),
    ],
)
def test_a_wrong_name_is_explained(names, message):
    with pytest.raises(harness.UserError, match=message):
        bind(names, METRICS, ("ham", "spam"), "spam")


def test_a_label_may_hold_a_colon():
    assert bind(["recall:a:b"], METRICS, ("a", "a:b"), None)[0].focus == 1
