"""Other people's stored predictions give the figures measured from them independently."""

import pytest

import harness


def result_of(dataset, files, out):
    suite = {
        "name": "reference",
        "splits": list(files),
        "datasets": {dataset: {}},
        "classifiers": {
            "theirs": {"plugin": "predictions"} | {s: str(f) for s, f in files.items()}
        },
    }
    return harness.run(suite, out=out).dataset().classifier("theirs")


@pytest.fixture(scope="module")
def airline(corpus, reference, tmp_path_factory):
    corpus("airline")
    files = {split: reference(f"airline_distilbert_{split}.csv") for split in ("dev", "test")}
    return result_of("airline", files, tmp_path_factory.mktemp("airline"))


AIRLINE = {
    "dev": {
        "scores": [0.8402, 0.7980],
        "confusion": [823, 70, 25, 71, 208, 31, 16, 21, 199],
        "roc_auc": [0.9483, 0.9144, 0.9659],
        "pr_auc": [0.9686, 0.7606, 0.8699],
        "ece": [0.0556, 0.0236],
        "at 0.65": [0.903, 0.877],
    },
    "test": {
        "scores": [0.8361, 0.7880],
        "confusion": [825, 61, 32, 64, 215, 31, 25, 27, 184],
        "roc_auc": [0.9370, 0.9072, 0.9526],
        "pr_auc": [0.9592, 0.7812, 0.8425],
        "ece": [0.0658, 0.0298],
        "at 0.65": [0.914, 0.868],
    },
}


@pytest.mark.parametrize("split", AIRLINE)
def test_distilbert_on_airline(airline, split):
    scores, breakdown = airline.splits[split].scores, airline.splits[split].breakdown
    cells = sorted(breakdown.confusion, key=lambda cell: (cell.truth, cell.predicted))
    tempered = airline.decisions.temperature.splits[split]["ece"]
    [point] = [p for p in airline.decisions.abstention.curves[split] if p.confidence == 0.65]
    assert AIRLINE[split] == {
        "scores": [round(scores[name].value, 4) for name in ("accuracy", "macro_f1")],
        "confusion": [cell.count for cell in cells],
        "roc_auc": [round(c.roc_auc, 4) for c in breakdown.classes],
        "pr_auc": [round(c.pr_auc, 4) for c in breakdown.classes],
        "ece": [round(scores["ece"].value, 4), round(tempered.after, 4)],
        "at 0.65": [round(point.coverage, 3), round(point.accuracy, 3)],
    }
    assert breakdown.calibration.verdict == "over-confident"


def test_distilberts_temperature_and_confidence(airline):
    # The optimum is 1.27150, on the very edge between two roundings.
    assert airline.decisions.temperature.value == pytest.approx(1.271, abs=6e-4)
    assert round(airline.splits["test"].breakdown.calibration.confidence, 3) == 0.897


def test_roberta_on_tweeteval(corpus, reference, tmp_path):
    corpus("tweeteval_emotion")
    files = {"test": reference("tweeteval_emotion_roberta_test.txt")}
    scores = result_of("tweeteval_emotion", files, tmp_path).splits["test"].scores
    assert [round(scores[name].value, 4) for name in ("accuracy", "macro_f1")] == [0.8339, 0.7983]
    assert scores["roc_auc"].value is None
