"""The commands, each in a process of its own."""

import json

import pytest

from tests.helpers.projects import cli


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "quikstart"], "Did you mean 'quickstart'?"),
        (["run", "train.csv"], "harness init"),
        (["run", "quickstart", "--only", "logrg"], "Did you mean 'logreg'?"),
        (["run", "quickstart", "--out", "train.csv"], "train.csv is a file"),
        (["report", "."], "holds no results.json"),
        (["list", "logrg"], "Did you mean 'logreg'?"),
    ],
)
def test_the_command_exits_2_with_one_message(project, arguments, message):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and len(done.stderr.splitlines()) == 1


def test_report_needs_no_data_and_no_model(project):
    project.run({"toy": project.toy()}, reporters=["html"])
    before = (project.out / "report.html").read_text()
    for file in (*project.folder.glob("*.csv"), project.out / "report.html"):
        file.unlink()
    assert cli("report", project.out, HARNESS_CACHE_DIR=str(project.folder / "new")).returncode == 0
    assert (project.out / "report.html").read_text() == before


def test_predict_uses_the_fitted_model_and_keeps_no_text(project):
    results = project.run({"toy": project.toy()})
    project.events("fit")
    kept = sorted((project.folder / ".cache/entries/predictions").iterdir())
    text = results.rows().query("split == 'test'").text.iloc[0]
    done = cli("predict", "suite.toml", "toy", text, "--explain", "--json")
    record = json.loads(done.stdout)
    expected = results.predictions("toy").query("split == 'test'").iloc[0]
    assert record["probabilities"]["good"] == pytest.approx(expected.p_good)
    assert record["explanation"]["tokens"] == text.split()
    assert not project.events("fit")
    assert sorted((project.folder / ".cache/entries/predictions").iterdir()) == kept


def test_splits_are_exported_before_the_answers_to_them_exist(project):
    suite = project.suite({"theirs": {"plugin": "predictions", "test": "to-come.csv"}})
    assert cli("splits", suite, "--out", project.out).returncode == 0
    assert len((project.out / "data" / "test.jsonl").read_text().splitlines()) == 200
