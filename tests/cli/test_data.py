"""`harness inspect` and `harness init`."""

import json
import shlex
import tomllib

import pytest
from typer.testing import CliRunner

from harness import UserError
from harness.cli import app
from harness.suite.datasets import load_datasets
from harness.suite.loading import load_suite
from tests.helpers.saving import ROWS, SAVERS, as_csv, frame, rows_in, write


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def dataset_of(output):
    """What the suite that the printed command names would load."""
    program, verb, suite = shlex.split(output.splitlines()[-1])
    assert (program, verb) == ("harness", "run")
    (dataset,) = load_datasets(load_suite(suite)).values()
    return dataset


def test_inspect_as_json(workdir):
    content = as_csv([*ROWS, ("one more", "Positive"), ("no label", "")], sep=";")
    facts = json.loads(command("inspect", write(workdir / "a.csv", content), "--json"))
    assert (facts["rows"], facts["labels"]) == (9, {"negative": 4, "positive": 5})
    assert (facts["separator"], facts["text"], facts["label"]) == ("semicolon", "text", "label")
    assert len(facts["notes"]) == 2


def test_inspect_keeps_text_as_text(workdir):
    rows = [("[red]a\x1b[2J\nb", "[bold]\x1b[31m")] * 2 + ROWS
    output = command("inspect", write(workdir / "a.csv", as_csv(rows)))
    assert "\x1b" not in output
    assert r"[bold]\x1b[31m: [red]a\x1b[2J\nb" in output


@pytest.mark.parametrize("verb", ["inspect", "init"])
def test_candidates_are_listed_not_guessed(workdir, verb):
    rows = frame().rename(columns={"label": "mood"}).assign(region=list("NNSSNNSS"))
    rows.to_csv("a.csv", index=False)
    with pytest.raises(UserError, match="could be any of 'mood', 'region'"):
        command(verb, "a.csv")
    assert not list(workdir.glob("*.toml"))


@pytest.mark.parametrize("form", sorted(set(SAVERS) - {"frame", "paired"}))
def test_init_writes_a_suite_that_reads_the_file(workdir, form):
    output = command("init", SAVERS[form](workdir, ROWS))
    assert sorted(rows_in(dataset_of(output))) == sorted(ROWS)


def test_init_with_a_file_for_each_split(workdir):
    names = ["my data/Test.csv", "my data/tickets_val.csv", "my data/tickets-train.csv", "hard.csv"]
    for name in names:
        write(workdir / name, as_csv(header=False))
    (workdir / "a folder").mkdir()
    output = command("init", *names, "--text", 1, "--label", 2, "--out", "a folder/it's.toml")
    data = dataset_of(output)
    assert {name: rows_in(data, name) for name in data.splits} == dict.fromkeys(
        ["train", "dev", "test", "hard"], ROWS
    )


def test_init_has_baselines_and_the_files_ids_and_never_overwrites(workdir):
    frame().assign(id=list("abcdefgh")).to_csv("tickets.csv", index=False)
    assert dataset_of(command("init", "tickets.csv")).splits["test"].ids == list("abcdefgh")
    suite = workdir / "tickets.toml"
    assert {"majority", "logreg"} <= set(tomllib.loads(suite.read_text())["classifiers"])
    suite.write_text("mine")
    with pytest.raises(UserError, match="exists already"):
        command("init", "tickets.csv")
    assert suite.read_text() == "mine"
