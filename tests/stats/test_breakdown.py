import numpy as np
import pytest
from hypothesis import given
from sklearn import metrics as sk

from harness import stats
from harness.contract.predicted import Predicted
from tests.helpers.fits import awkward_cases, fit_of, noisy_fit, random_truth, truth_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


@given(awkward_cases())
def test_classes_and_confusion_equal_scikit_learns(case):
    truth, fit = case
    found, every = stats.breakdown(truth, [fit]), range(len(truth.labels))
    table = sk.precision_recall_fscore_support(truth.codes, fit.codes, labels=every)
    for scores, *expected, support in zip(found.classes, *table, strict=True):
        values = [scores.precision.value, scores.recall.value, scores.f1.value]
        assert values == pytest.approx(expected if support else [None] * 3)
        assert scores.support == support
    matrix = sk.confusion_matrix(truth.codes, fit.codes, labels=every)
    cells = {(f"c{t}", f"c{p}"): n for (t, p), n in np.ndenumerate(matrix) if n}
    assert {(c.truth, c.predicted): c.count for c in found.confusion} == cells
    assert [c.count for c in found.confusion] == sorted(cells.values(), reverse=True)
    assert sum(b.count for b in found.calibration.bins) == len(truth.codes)


@pytest.mark.parametrize(("rows", "classes"), [(30, 2), (20_000, 2), (3000, 3), (3000, 77)])
def test_thinned_curves_keep_their_areas(rows, classes):
    truth = random_truth(rows, classes)
    fit = noisy_fit(truth, 1, skill=2)
    found = stats.breakdown(truth, [fit])
    for c, (scores, roc, pr) in enumerate(zip(found.classes, found.roc, found.pr, strict=True)):
        assert (roc.x[0], roc.y[0], roc.x[-1], roc.y[-1]) == (0, 0, 1, 1)
        assert (pr.x[0], pr.x[-1]) == (0, 1)
        slack = 0.08 if rows < 100 or classes > 3 else 0.003
        assert np.trapezoid(roc.y, roc.x) == pytest.approx(scores.roc_auc, abs=slack)
        assert np.trapezoid(pr.y, pr.x) == pytest.approx(scores.pr_auc, abs=slack)
        if c < 3:
            of_class = (truth.codes == c, fit.probabilities[:, c])
            assert scores.roc_auc == pytest.approx(sk.roc_auc_score(*of_class))
            assert scores.pr_auc == pytest.approx(sk.average_precision_score(*of_class))
    assert sum(len(curve.x) for curve in found.roc + found.pr) < 2000


def test_a_perfect_curve_keeps_its_corner():
    truth = random_truth(5000)
    roc = stats.breakdown(truth, [noisy_fit(truth, 1, skill=9, sharpness=0.02)]).roc[1]
    assert (0, 1) in zip(roc.x, roc.y, strict=True)


def test_labels_alone_have_no_curves():
    truth = random_truth(20)
    found = stats.breakdown(truth, [Predicted(truth.codes)])
    assert (found.roc, found.pr, found.calibration, found.classes[0].roc_auc) == (
        [],
        [],
        None,
        None,
    )


@pytest.mark.parametrize(("sharpness", "verdict"), [(2, "over"), (0.5, "under")])
def test_the_direction_of_miscalibration(sharpness, verdict):
    truth = random_truth(1000, 3)
    found = stats.breakdown(truth, [noisy_fit(truth, 1, sharpness=sharpness)]).calibration
    assert found.verdict == f"{verdict}-confident"


def test_gaps_that_cancel_are_miscalibration():
    truth = truth_of(np.arange(2000) % 4 > 0)
    confidence = np.where(np.arange(2000) < 1000, 0.55, 0.95)
    fit = fit_of(np.column_stack([1 - confidence, confidence]))
    assert stats.breakdown(truth, [fit]).calibration.verdict == "miscalibrated"


def test_a_calibrated_model_is_seldom_accused():
    truths = [random_truth(400, seed=seed) for seed in range(200)]
    found = [stats.breakdown(t, [noisy_fit(t, n)]).calibration for n, t in enumerate(truths)]
    assert np.mean([c.verdict != "well calibrated" for c in found]) <= 0.07
