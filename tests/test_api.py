"""The Python API, with DataFrames, estimators and plugin files."""

import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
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


def test_the_api_takes_frames_and_objects(workdir):
    train, test = (pd.DataFrame(generated_rows(n, n), columns=["text", "label"]) for n in (200, 90))
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    results = harness.run(
        datasets={"train": train, "dev": train[:50], "test": test},
        classifiers={"<b>": model, "always": lambda texts: ["good"] * len(texts)},
        reporters=[],
        progress=False,
    )
    expected = model.fit(train.text, train.label).score(test.text, test.label)
    assert results.leaderboard.set_index("classifier").accuracy["<b>"] == pytest.approx(expected)
    page = results._repr_html_()
    assert "<table" in page and "&lt;b&gt;" in page and "<b>" not in page


def test_an_estimator_is_fitted_on_numbers_where_the_labels_are_numbers(workdir):
    train = pd.DataFrame(generated_rows(200, 0, (0, 1)), columns=["text", "label"])
    model = make_pipeline(CountVectorizer(), LogisticRegression(class_weight={0: 1, 1: 9}))
    options = {"seeds": [0], "reporters": [], "splits": ["test"]}
    splits = {"train": train, "dev": train, "test": train}
    rows = harness.run(datasets=splits, classifiers={"m": model}, **options).predictions("m")
    expected = model.fit(train.text, train.label).predict_proba(train.text)[:, 1]
    assert list(rows.p_1) == pytest.approx(list(expected))


def test_compare_takes_a_metric_from_a_plugin_file(project):
    (project.folder / "mine.py").write_text(
        "import harness\n@harness.hookimpl\ndef harness_metrics():\n    return [harness.Metric("
        "'hits', '', lambda true, given: (true == given).mean(), higher_is_better=True)]"
    )
    results = project.run({"majority": {}}, plugins=["mine.py"], metrics=["hits"])
    with pytest.raises(harness.UserError, match="--plugin"):
        harness.compare(results, results)
    assert harness.compare(results, results, plugins=["mine.py"]).datasets[0].metric == "hits"
