"""A row with no answer is wrong for its class and a false alarm for none, from end to end."""

import pytest
from sklearn.metrics import accuracy_score, f1_score, log_loss

import harness
from tests.helpers.projects import generated_rows

TRUE = [label for _, label in generated_rows(200, 2)]
GIVEN = ["unsure" if row % 10 == 0 else "good" if row % 7 == 0 else y for row, y in enumerate(TRUE)]
SETTINGS = {"metrics": ["macro_f1", "accuracy", "unanswered"], "splits": ["test"]}
STORED = {"plugin": "predictions", "test": "theirs.csv"}
FUNCTION = f"def predict(texts):\n    return {[None if y == 'unsure' else y for y in GIVEN]!r}\n"


@pytest.fixture
def files(project):
    (project.folder / "theirs.csv").write_text("\n".join(["prediction", *GIVEN]))
    (project.folder / "model.py").write_text(FUNCTION)
    rows = [f"{y},{0.8 if y == 'good' else 0.2},{0.2 if y == 'good' else 0.8}" for y in GIVEN]
    (project.folder / "scored.csv").write_text("\n".join(["prediction,p_good,p_bad", *rows]))
    return project


@pytest.mark.parametrize(
    "table",
    [
        STORED | {"unknown": "wrong"},
        STORED | {"labels": {"unsure": ""}},
        STORED | {"test": "scored.csv", "unknown": "wrong"},
        {"plugin": "python", "object": "model.py:predict"},
    ],
    ids=["unknown", "mapped to nothing", "with probabilities", "None"],
)
def test_it_is_scored_as_wrong_counted_and_shown(files, table):
    results = files.run({"m": table, "rule": {}}, reporters=["html", "csv", "cards"], **SETTINGS)
    scores = results.leaderboard.set_index("classifier").loc["m"]
    assert scores.accuracy == pytest.approx(accuracy_score(TRUE, GIVEN))
    expected = f1_score(TRUE, GIVEN, labels=["bad", "good"], average="macro")
    assert (scores.macro_f1, scores.unanswered) == pytest.approx((expected, 0.1))
    assert list(results.predictions("m").prediction) == [y.replace("unsure", "") for y in GIVEN]
    verdict = results.dataset().rankings["test"].verdict
    assert "m gave no answer on 20 test rows, scored as wrong." in verdict
    assert "no answer</th>" in (files.out / "report.html").read_text()


def test_an_unknown_label_stays_an_error_by_default(files):
    with pytest.raises(harness.UserError, match='unknown = "wrong"'):
        files.run({"m": STORED}, **SETTINGS)


def test_compare_lists_the_rows_that_lost_their_answer(files):
    (files.folder / "true.csv").write_text("\n".join(["prediction", *TRUE]))
    base = files.run({"m": STORED | {"test": "true.csv"}}, {"out": "base"}, **SETTINGS)
    new = files.run({"m": STORED | {"unknown": "wrong"}}, **SETTINGS)
    (change,) = harness.compare(base, new).datasets[0].classifiers
    assert change.broken.count == sum(y != given for y, given in zip(TRUE, GIVEN, strict=True))
    assert {row.new for row in change.broken.examples if int(row.id) % 10 == 0} == {""}


def test_a_runs_own_file_with_rows_that_have_no_answer_is_read_again(files):
    first = files.run({"m": STORED | {"unknown": "wrong"}}, {"out": "first"}, **SETTINGS)
    again = STORED | {"test": "first/predictions/data/m.csv"}
    with pytest.raises(harness.UserError, match=r"m\.csv, row 2: the prediction is empty.*unknown"):
        files.run({"m": again}, **SETTINGS)
    assert files.run({"m": again | {"unknown": "wrong"}}, **SETTINGS).metrics.equals(first.metrics)


def test_a_refusal_is_not_free_by_log_loss(files):
    table = STORED | {"test": "scored.csv", "unknown": "wrong"}
    results = files.run({"m": table}, metrics=["log_loss"], splits=["test"])
    good = [{"good": 0.8, "bad": 0.2, "unsure": 0.5}[y] for y in GIVEN]
    assert results.leaderboard.log_loss[0] == pytest.approx(log_loss(TRUE, good))
