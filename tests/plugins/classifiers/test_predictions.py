from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score, roc_auc_score

import harness
from harness.contract.labels import LabelMap
from harness_plugins.classifiers.predictions import (
    Predictions,
    PredictionsOptions,
    traits,
    validate,
)
from tests.helpers.projects import generated_rows
from tests.helpers.saving import frame, load, write

DATA = harness.Dataset(
    {"test": harness.Split(["a b", "c d", "e f"], ["ham", "spam", "ham"])},
    labels=("ham", "spam"),
    aliases={"0": "ham", "1": "spam"},
)


def answers(data, split="test", **files):
    """What the core makes of the files: label names, and ordered probabilities."""
    options, mapping = PredictionsOptions(**files), LabelMap(data.labels, {})
    mapping.codes(traits(options, data).labels)
    validate(options, data)
    model = Predictions(options, harness.Context(data.labels, aliases=data.aliases))
    rows = data.splits[split]
    aligned = mapping.align(model.lookup(split, rows.ids), len(rows), model.labels)
    return [data.labels[code] for code in aligned.codes], aligned.probabilities


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "spam\nham\nham\n"),
        ("a.txt", "prediction\r\nSpam\r\nham \r\nHAM\r\n\r\n"),
        ("a.txt", "1.000000e+00\n0.000000e+00\n0.0"),
        ("a.csv", "1\n0\n0\n"),
        ("a.csv", ",y_pred\n0,1\n1,0\n2,0\n"),
        ("a.csv", "ID;Prediction\n2.0;ham\n0.0;spam\n1.0;ham\n"),
        ("a.csv", "id,text,label,prediction\n1,c d,spam,ham\n0,a b,ham,spam\n2,e f,ham,ham\n"),
        ("a.tsv", "index\tprediction\n0\t1\n1\t0\n2\t0\n"),
        ("a.csv", "row_id,prediction\n2,ham\n0,spam\n1,ham\n"),
        ("a.txt", "__label__spam\n__label__ham\n__label__ham\n"),
        ("a.txt", "__label__1 0.9\n__label__0 1.00001\n__label__0 0.6\n"),
        ("a.json", '["spam", "ham", "ham"]'),
    ],
)
def test_labels(tmp_path, name, content):
    assert answers(DATA, test=write(tmp_path / name, content)) == (["spam", "ham", "ham"], None)


@pytest.mark.parametrize(
    "content",
    [
        "p_ham,p_spam\n0.25,0.75\n0.5,0.5\n1,0\n",
        "id,p_1,p_0\n2,0,1\n0,0.75,0.25\n1,0.5,0.5\n",
        "P Spam;P Ham\n0,75;0,25\n0,5;0,5\n0;1\n",
        "__label__spam 0.75 __label__ham 0.25\n__label__ham 0.5 __label__spam 0.5\n"
        "__label__ham 1.00001 __label__spam 0\n",
        "p_spam\n0.75\n0.5\n0\n",
    ],
)
def test_probabilities(tmp_path, content):
    labels, probabilities = answers(DATA, test=write(tmp_path / "a.csv", content))
    assert labels == ["spam", "ham", "ham"]
    assert probabilities.tolist() == [[0.25, 0.75], [0.5, 0.5], [1, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("spam\nham\n", "has 2 rows, and test has 3"),
        ("spam\nham\nham\nham\n", "has 4 rows, and test has 3"),
        ("id,prediction\n0,ham\n2,ham\n", "has 2 rows, and test has 3.*no answer, such as '1'"),
        ("id,prediction\n0,ham\n1,ham\n1,spam\n2,ham\n", "the id '1' comes 2 times"),
        ("id,prediction\n1,ham\n2,ham\n3,ham\n", "no answer, such as '0'"),
        ("id,prediction\n0,ham\n1,ham\n2,ham\n3,ham\n", "no ids such as '3'"),
        ("text,prediction\nc d,spam\na b,ham\ne f,ham\n", "2 answers are for another row's text"),
        (",prediction\n2,ham\n0,spam\n1,ham\n", "ids in another order, or an index left over"),
        ("id,prediction\n0,ham\n1,\n2,ham\n", "row 3: the prediction is empty"),
        ("id,text,label\n0,a b,ham\n1,c d,spam\n2,e f,ham\n", "header with `prediction`"),
        ("p_ham,p_spam\n2.5,-1\n0,1\n0,1\n", "row 2: p_ham is '2.5'"),
        ("p_ham,p_spam\n0,1\nnan,1\n0,1\n", "row 3: p_ham is 'nan'"),
        ("p_ham,p_spam\n0,1\n0,1\n0.7,0.7\n", "row 4: .* sum to 1.4"),
        ("1\n2\n1\n", "labels are '1', '2', and the corpus's are 'ham', 'spam'"),
    ],
)
def test_a_mismatch_is_refused(tmp_path, content, message):
    with pytest.raises(harness.UserError, match=message):
        answers(DATA, test=write(tmp_path / "a.csv", content))


def test_any_split_name_and_splits_not_provided(tmp_path):
    data = replace(DATA, splits={**DATA.splits, "later": DATA.splits["test"]})
    path = write(tmp_path / "a.txt", "1\n1\n0\n")
    assert answers(data, "later", later=path)[0] == ["spam", "spam", "ham"]
    model = Predictions(PredictionsOptions(later=path), harness.Context(data.labels))
    assert model.lookup("test", ["0", "1", "2"]) is None
    with pytest.raises(harness.UserError, match="no split 'dev'"):
        answers(data, dev=path)


def test_answers_for_a_whole_file_that_the_harness_divided():
    rows = frame([(f"some words {at}", "ab"[at % 2]) for at in range(50)])
    theirs = pd.DataFrame({"id": range(50), "prediction": rows["label"]})
    data = load(rows, folds=0)
    assert answers(data, test=theirs)[0] == data.splits["test"].labels
    with pytest.raises(harness.UserError, match="from 0"):
        answers(data, test=theirs.assign(id=range(1, 51)))


@pytest.mark.parametrize("cleaned", [str, str.upper, lambda text: f"{text}!"])
def test_two_rows_with_each_others_texts_are_refused(cleaned):
    rows = frame(generated_rows(500, 0))
    data = load(test=rows)
    theirs = rows.assign(text=rows["text"].map(cleaned)).rename(columns={"label": "prediction"})
    assert answers(data, test=theirs)[0] == data.splits["test"].labels
    theirs.iloc[[40, 300]] = theirs.iloc[[300, 40]].to_numpy()
    with pytest.raises(harness.UserError, match="another row's text, first in row 41"):
        answers(data, test=theirs)


def test_a_text_that_cleaning_makes_another_rows_is_no_mismatch():
    data = load(test=frame([("@ann thanks", "a"), ("thanks", "b")]))
    theirs = pd.DataFrame({"text": ["thanks", "thanks"], "prediction": ["a", "b"]})
    assert answers(data, test=theirs)[0] == ["a", "b"]


def test_predictions_for_other_texts_are_refused():
    theirs = frame([(text, "positive") for text, _ in generated_rows(8, 0)])
    with pytest.raises(harness.UserError, match="most texts are unlike those of test"):
        answers(load(test=frame()), test=theirs.rename(columns={"label": "prediction"}))


def test_a_runs_own_file_is_refused_once_its_labels_contradict_the_data(project):
    first = project.run({"rule": {}})
    pd.read_csv(project.out / "predictions/data/rule.csv").to_csv(project.folder / "old.csv")
    stored = {"old": {"plugin": "predictions", "test": "old.csv"}}
    assert project.run(stored).leaderboard.accuracy[0] == first.leaderboard.accuracy[0]
    rows = generated_rows(200, 2)
    rows[7] = (rows[7][0], {"good": "bad", "bad": "good"}[rows[7][1]])
    project.write_split("test", rows)
    with pytest.raises(harness.UserError, match=r"row \d+: label is .* id '7'.* 1 of 200 rows"):
        project.run(stored)


def test_true_labels_in_other_names_and_a_label_that_is_the_prediction():
    def check(**columns):
        validate(PredictionsOptions(test=pd.DataFrame(columns)), data)

    data = load(test=frame())
    check(prediction=["positive"] * 8, gold=["P", "N"] * 4)
    check(p_positive=[0.9] * 4 + [0.1] * 4, label=["positive"] * 4 + ["negative"] * 4)
    with pytest.raises(harness.UserError, match="row 8: gold is 'P'"):
        check(prediction=["positive"] * 8, gold=["P", "N"] * 3 + ["P", "P"])


def test_no_mapping_is_advised_at_a_guess(tmp_path):
    data = load(test=frame().assign(label=[1, 0] * 4))
    with pytest.raises(harness.UserError, match="Say which is which") as caught:
        answers(data, test=write(tmp_path / "a.txt", "True\nFalse\n" * 4))
    assert '= "0"' not in str(caught.value)


def test_the_published_airline_predictions(corpus, reference):
    data = corpus("airline")
    truth = data.splits["test"].labels
    labels, probabilities = answers(data, test=reference("airline_distilbert_test.csv"))
    assert confusion_matrix(truth, labels).tolist() == [[825, 61, 32], [64, 215, 31], [25, 27, 184]]
    areas = roc_auc_score(truth, probabilities, multi_class="ovr", average=None)
    np.testing.assert_allclose(areas, [0.9370, 0.9072, 0.9526], atol=5e-5)


def test_the_published_tweeteval_predictions(corpus, reference):
    data = corpus("tweeteval_emotion")
    truth = data.splits["test"].labels
    labels, _ = answers(data, test=reference("tweeteval_emotion_roberta_test.txt"))
    scores = accuracy_score(truth, labels), f1_score(truth, labels, average="macro")
    assert scores == pytest.approx((0.8339, 0.7983), abs=5e-5)


@pytest.mark.parametrize(
    ("column", "values", "problem"),
    [
        ("query", ["A b", "c d!", "e f"], "another row's text"),
        ("intent", ["ham", "spam", "ham"], "row 2: intent is 'spam'"),
        ("ground_truth", ["ham", "spam", "ham"], "row 2: ground_truth is 'spam'"),
    ],
)
def test_texts_and_true_labels_under_other_names_show_another_order(
    tmp_path, column, values, problem
):
    def checked(table):
        path = write(tmp_path / "a.csv", table.to_csv(index=False))
        validate(PredictionsOptions(test=path), DATA)
        return answers(DATA, test=path)[0]

    # Neither of the further columns is the text or the true label.
    further = {"reason": ["so it is", "who knows", "a b"], "topic": ["spam", "spam", "ham"]}
    table = pd.DataFrame({**further, column: values, "prediction": ["spam", "ham", "ham"]})
    assert checked(table) == ["spam", "ham", "ham"]
    with pytest.raises(harness.UserError, match=problem):
        checked(table.iloc[[1, 0, 2]])
