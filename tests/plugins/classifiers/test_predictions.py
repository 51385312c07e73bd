from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score, roc_auc_score

import harness
from harness.contract.labels import LabelMap
from harness_plugins.classifiers.predictions import Predictions, PredictionsOptions, traits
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
