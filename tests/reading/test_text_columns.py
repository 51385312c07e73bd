"""Every other file of texts is read by the columns that the dataset's text comes from."""

import pandas as pd
import pytest

import harness
from tests.helpers.projects import cli, generated_rows

ROWS = generated_rows(200, 5)
TEXTS = [text for text, _ in ROWS]


@pytest.fixture(params=["body", "text"])
def tickets(project, request):
    """Each text is cut in two columns, and all splits are this one file."""
    cells = [(*text.split(" ", 1), label) for text, label in ROWS]
    frame = pd.DataFrame(cells, columns=["subject", request.param, "label"])
    frame.to_csv(project.folder / "tickets.csv", index=False)
    project.data |= dict.fromkeys(("train", "dev", "test"), "tickets.csv")
    project.data["text"] = ["subject", request.param]
    return frame


def test_trained_on(project, tickets):
    tickets[:50].to_csv(project.folder / "old.csv", index=False)
    pd.DataFrame({"text": TEXTS[50:70]}).to_csv(project.folder / "joined.csv", index=False)
    seen = ["old.csv", "joined.csv", tickets[70:100]]
    suite = project.suite({"rule": {}})
    results = harness.run(suite, classifiers={"rule": {"trained_on": seen}}, progress=False)
    overlaps = results.dataset().diagnostics.audit.overlaps
    assert [o.exact for o in overlaps if (o.split, o.classifier) == ("test", "rule")] == [100]


def test_predict(project, tickets):
    suite = project.suite({"rule": {}})
    lines = cli("predict", suite, "rule", "--input", project.folder / "tickets.csv").stdout
    assert [line.split("\t")[2] for line in lines.splitlines()] == TEXTS
    assert harness.predict(suite, "rule", tickets, progress=False)["text"].tolist() == TEXTS


def test_a_file_with_other_columns_is_refused_with_the_ones_expected(project, tickets):
    other = pd.DataFrame({"first": TEXTS, "second": TEXTS[::-1]})
    with pytest.raises(harness.UserError, match="Give it 'subject'"):
        harness.predict(project.suite({"rule": {}}), "rule", other, progress=False)


def test_a_header_above_one_column_is_not_a_text(project):
    for split in ("train", "dev", "test"):
        project.write_split(split, ROWS, header=("内容", "label"))
    pd.DataFrame({"内容": ["很好", "不好"]}).to_csv(project.folder / "new.csv", index=False)
    done = cli(
        "predict", project.suite({"rule": {}}), "rule", "--input", project.folder / "new.csv"
    )
    assert [line.split("\t")[2] for line in done.stdout.splitlines()] == ["很好", "不好"]


def test_predictions_in_another_order_are_refused(project, tickets):
    answers = tickets.assign(prediction=tickets["label"])
    table = {"theirs": {"plugin": "predictions", "test": "theirs.csv"}}
    answers.to_csv(project.folder / "theirs.csv", index=False)
    assert project.run(table).leaderboard.accuracy[0] == 1
    answers.sort_values("subject").to_csv(project.folder / "theirs.csv", index=False)
    with pytest.raises(harness.UserError, match="another row's text"):
        project.run(table)
