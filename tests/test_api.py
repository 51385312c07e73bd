"""DataFrames and estimators, given to the Python API as they are."""

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import harness
from tests.helpers.projects import generated_rows

FRAME = pd.DataFrame(generated_rows(200, 0), columns=["text", "label"])


def pipeline(**options):
    return make_pipeline(CountVectorizer(), LogisticRegression(random_state=0, **options))


def test_a_shuffled_frames_index_is_not_taken_for_row_numbers(workdir):
    shuffled = FRAME.sample(frac=1, random_state=0)
    answers = pd.DataFrame({"id": FRAME.index, "prediction": FRAME["label"]})
    theirs = {"theirs": {"plugin": "predictions", "test": answers}}
    with pytest.raises(harness.UserError, match='set id = "index"'):
        harness.run(datasets=shuffled, classifiers=theirs, progress=False)
    data = {"path": shuffled, "id": "index"}
    results = harness.run(datasets=data, classifiers=theirs, progress=False)
    assert results.leaderboard.accuracy[0] == 1


def test_an_estimator_is_given_truth_values_as_such(workdir):
    frame = FRAME.assign(label=FRAME["label"] == "good")
    weighted = {"m": pipeline(class_weight={True: 1000, False: 0.001})}
    results = harness.run(datasets=frame, classifiers=weighted, progress=False)
    assert set(results.predictions("m")["prediction"]) == {"true"}


def test_swept_objects_are_told_apart(workdir):
    table = {"plugin": "python", "sweep": {"object": [pipeline(C=1e-9), pipeline()]}}
    data = {"train": FRAME[:100], "dev": FRAME[100:]}
    results = harness.run(datasets=data, classifiers={"m": table}, progress=False)
    trials = results.dataset().classifier("m").trials
    assert [trial.options["object"] for trial in trials if trial.chosen] == ["<Pipeline> number 2"]
