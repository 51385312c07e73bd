"""The single-label task against scikit-learn, and the refusal of a task that is not declared."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import label_binarize

import harness
from harness.contract.predicted import Predicted
from harness.contract.task import SINGLE_LABEL

LABELS = ("c", "a", "b")
OTHER_TASK = """
import harness
from harness.contract.task import SingleLabel

class Other(SingleLabel):
    name = "other"

@harness.hookimpl
def harness_datasets():
    split = harness.Split(["fine", "awful"], ["good", "bad"])
    dataset = harness.Dataset({"train": split, "dev": split}, task=Other())
    return [harness.DatasetPlugin("other", "", lambda options: dataset)]

@harness.hookimpl
def harness_metrics():
    return [harness.Metric("able", "", len, higher_is_better=True, tasks=("other",))]

@harness.hookimpl
def harness_classifiers():
    return [harness.ClassifierPlugin("able", "", harness.Classifier, tasks=("other",))]
"""


@given(st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS)), min_size=1))
def test_single_labels_agree_with_scikit_learn(rows):
    true, predicted = map(list, zip(*rows, strict=True))
    codes = SINGLE_LABEL.encode(true, LABELS)
    assert SINGLE_LABEL.decode(codes, LABELS).tolist() == true
    assert (SINGLE_LABEL.indicators(codes, 3) == label_binarize(true, classes=LABELS)).all()
    correct = SINGLE_LABEL.correct(codes, SINGLE_LABEL.encode(predicted, LABELS))
    assert correct.mean() == accuracy_score(true, predicted)
    names, strata = SINGLE_LABEL.strata(true)
    assert [names[stratum] for stratum in strata] == true


def test_confidence_is_that_of_the_label_predicted():
    probabilities = np.array([[0.2, 0.8], [0.4, 0.6]])
    assert list(SINGLE_LABEL.confidence(Predicted(np.array([1, 0]), probabilities))) == [0.8, 0.4]
    assert SINGLE_LABEL.confidence(Predicted(np.array([1, 0]))) is None


@pytest.mark.parametrize(
    ("metric", "classifier", "refused"),
    [
        ("accuracy", "able", "The metric 'accuracy'"),
        ("able", "majority", "The plugin 'majority'"),
        ("able", "able", "The analysis"),
    ],
)
def test_a_task_that_is_not_declared_is_refused(workdir, metric, classifier, refused):
    (workdir / "other.py").write_text(OTHER_TASK)
    suite = {"plugins": ["other.py"], "datasets": {"other": {}}, "metrics": [metric]}
    with pytest.raises(harness.UserError, match=f"{refused} does not support other data"):
        harness.run(suite, classifiers=[classifier])
