"""Users' functions and estimators: every form of answer, and no guessing of columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

import harness
from harness_plugins.classifiers.python import PythonOptions
from harness_plugins.classifiers.python.model import traits_of
from tests.helpers.classifiers import accuracy, answers, fitted, toy, unfitted

LABELS = ("negative", "positive")
BACKWARDS = ["positive", "negative"]
ROWS = [[0.9, 0.1], [0.2, 0.8]]


@pytest.fixture
def returning():
    def run(answer, **options):
        model = unfitted("python", harness.Context(LABELS), object=lambda _: answer, **options)
        return answers(model, ["good", "bad"])

    return run


@pytest.mark.parametrize(
    ("answer", "classes"),
    [
        (ROWS, BACKWARDS),
        (np.array(ROWS), BACKWARDS),
        (harness.Output(probabilities=np.array(ROWS)), BACKWARDS),
        (pd.DataFrame(ROWS), BACKWARDS),
        (pd.DataFrame(ROWS, columns=BACKWARDS), None),
        ([{"positive": 0.9, "negative": 0.1}, {"negative": 0.8, "positive": 0.2}], None),
        ({"positive": [0.9, 0.2], "negative": [0.1, 0.8]}, None),
        (
            [
                [{"label": k, "score": v} for k, v in zip(BACKWARDS, row, strict=True)]
                for row in ROWS
            ],
            None,
        ),
        ([0.9, 0.2], ["positive"]),
        (np.array([[0.1], [0.8]]), ["negative"]),
    ],
)
def test_probabilities_land_in_the_right_column(returning, answer, classes):
    labels, probabilities = returning(answer, classes=classes)
    assert labels == BACKWARDS
    np.testing.assert_allclose(probabilities, [[0.1, 0.9], [0.8, 0.2]])


@pytest.mark.parametrize(
    "answer",
    [
        BACKWARDS,
        np.array(BACKWARDS),
        pd.Series(BACKWARDS),
        iter(BACKWARDS),
        [{"label": label.upper(), "score": 0.9} for label in BACKWARDS],
    ],
)
def test_labels_in_any_container(returning, answer):
    assert returning(answer) == (BACKWARDS, None)


@pytest.mark.parametrize(
    ("answer", "classes", "message"),
    [
        (np.array(ROWS), None, "no names"),
        (pd.DataFrame(ROWS), None, "no names"),
        (harness.Output(probabilities=np.array(ROWS)), None, "no names"),
        ([0.9, 0.2], None, "no names"),
        ([0.9, 0.2], BACKWARDS, "2 names"),
        ([0.9, 0.2], ["spam"], "'spam' alone"),
        ([1, 0], None, "Say which is which"),
        ([["positive", "negative"], ["negative"]], None, "one label for each text"),
        ("positive", None, "a list of texts"),
        (None, None, "a list of texts"),
    ],
)
def test_an_ambiguous_answer_is_refused(returning, answer, classes, message):
    with pytest.raises(harness.UserError, match=message):
        returning(answer, classes=classes)


def pipeline(last=None):
    return make_pipeline(CountVectorizer(), LogisticRegression() if last is None else last)


def test_an_unfitted_estimator_is_cloned_and_seeded():
    theirs = pipeline(SGDClassifier())
    traits = traits_of(PythonOptions(object=theirs))
    assert (traits.trains, traits.random, traits.pretrained) == (True, True, False)
    first, again, other = (fitted("python", toy(), seed=s, object=theirs) for s in (1, 1, 2))
    assert (first.model[-1].coef_ == again.model[-1].coef_).all()
    assert (first.model[-1].coef_ != other.model[-1].coef_).any()
    assert accuracy(first, toy(seed=1)) > 0.9
    assert theirs[-1].random_state is None and not hasattr(theirs[-1], "coef_")
    assert not traits_of(PythonOptions(object=pipeline(SGDClassifier(random_state=7)))).random


def test_a_fitted_estimator_is_used_as_it_is_unless_asked():
    train = toy()
    theirs = pipeline().fit(train.texts, train.labels)
    traits = traits_of(PythonOptions(object=theirs))
    assert (traits.trains, traits.pretrained, traits.labels, traits.fingerprint) == (
        False,
        True,
        LABELS,
        None,
    )
    assert traits_of(PythonOptions(object=theirs, fit=True)).trains
    model = unfitted("python", harness.Context(tuple(BACKWARDS)), object=theirs)
    np.testing.assert_allclose(
        answers(model, train.texts)[1], theirs.predict_proba(train.texts)[:, ::-1]
    )


def test_an_estimators_own_threshold_is_kept():
    theirs = pipeline(FixedThresholdClassifier(LogisticRegression(), threshold=0.0))
    labels, probabilities = answers(fitted("python", toy(), object=theirs), ["cue0x0 cue0x1"])
    assert labels == ["positive"] and probabilities[0, 0] > 0.5


class Homemade:
    def fit(self, texts, labels):
        self.label = labels[0]

    def predict(self, texts):
        return [self.label] * len(texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"object": LogisticRegression}, "is a class"),
        ({"object": 3}, "expected a function"),
        ({"object": len, "fit": True}, "no `fit`"),
        ({"object": pipeline(), "fit": False}, "is not fitted"),
        ({"object": Homemade()}, "Cannot tell whether"),
    ],
)
def test_an_unusable_object_is_refused_before_any_run(options, message):
    with pytest.raises(harness.UserError, match=message):
        traits_of(PythonOptions(**options))


def test_an_object_of_the_users_own_trains_when_asked():
    model = fitted("python", toy(), object=Homemade(), fit=True)
    assert answers(model, ["any"])[0] == toy().labels[:1]


def test_an_estimator_with_no_vectoriser_is_explained():
    with pytest.raises(harness.UserError, match="Put a vectoriser"):
        fitted("python", toy(), object=LogisticRegression())


def test_a_function_in_a_file(tmp_path):
    (tmp_path / "mine.py").write_text("def predict(texts):\n    return texts[::-1]\n")
    model = unfitted("python", harness.Context(LABELS), object=f"{tmp_path}/mine.py:predict")
    assert answers(model, list(LABELS))[0] == BACKWARDS
