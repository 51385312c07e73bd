"""What a run infers is shown, and what the suite names is used or refused."""

import pytest

import harness
from tests.helpers.projects import cli, generated_rows
from tests.helpers.saving import ROWS, as_csv, frame, load, rows_in, write


def test_a_run_prints_one_line_of_what_it_inferred(project):
    rows = [
        (f"{text} at the café it’s “déjà vu” for £5", label)
        for text, label in generated_rows(60, 0)
    ]
    content = "Export\n" + as_csv([*rows, ("no label", ""), ("", "")], header=["body", "mood"])
    write(project.folder / "a.csv", content.encode("cp1252"))
    project.data = {"plugin": "files", "path": "a.csv"}
    printed = cli("run", project.suite({"majority": {}}), "--out", project.out).stderr
    rarer = min(("good", "bad"), key=[label for _, label in rows].count)
    assert [line for line in printed.splitlines() if "Inferred" in line] == [
        "Inferred for data: text column 'body'; label column 'mood'; header in row 2; "
        f"encoding cp1252; skipped rows 2; positive class {rarer!r}"
    ]


def test_what_the_suite_sets_is_not_inferred(tmp_path):
    named = {"text": "text", "label": "label", "positive": "positive"}
    data = load(write(tmp_path / "a.csv", as_csv()), header=True, encoding="utf-8", **named)
    assert data.inferred == {}


@pytest.mark.parametrize("options", [{}, {"label": "label"}])
@pytest.mark.parametrize("column", ["predicted_label", "PredictedClass", "model_label"])
def test_predictions_never_stand_in_for_labels(column, options):
    test = frame().rename(columns={"label": column})
    assert load(train=frame(), test=test, **options).splits["test"].labels is None


@pytest.mark.parametrize(("named", "other"), [("label", "sentiment"), ("category", "label")])
def test_a_named_label_column_is_never_replaced(named, other):
    train, test = (frame().rename(columns={"label": name}) for name in (named, other))
    with pytest.raises(harness.UserError, match=f"no column '{named}', but has '{other}'"):
        load(train=train, test=test, label=named)
    assert rows_in(load(train=train, test=test)) == ROWS


@pytest.mark.parametrize("option", [{"sheet": "Rows"}, {"separator": ";"}])
def test_an_option_that_no_file_uses_is_refused(tmp_path, option):
    frame().to_json(tmp_path / "a.json")
    with pytest.raises(harness.UserError, match="is read as json, which has none"):
        load(tmp_path / "a.json", **option)


def test_no_column_is_advised_at_a_guess():
    with pytest.raises(harness.UserError) as caught:
        load(frame().rename(columns={"text": "post"}).assign(place=frame()["text"] + "!"))
    assert str(caught.value).count("'post'") == 1 == str(caught.value).count("post")


def test_split_seed_chooses_the_dev_rows_of_a_train_file():
    train = frame(generated_rows(200, 0))
    first, again, other = (
        load(train=train, test=train, **seed).splits["dev"].ids
        for seed in ({}, {"split_seed": 0}, {"split_seed": 1})
    )
    assert first == again != other


def test_other_files_of_texts_follow_the_datasets_encoding(project):
    # Too few of these letters for the encoding to be detected.
    rows = [(f"{text} þ", label) for text, label in generated_rows(60, 0)]
    for split in ("train", "dev", "test"):
        write(project.folder / f"{split}.csv", as_csv(rows).encode("cp861"))
    project.data["encoding"] = "cp861"
    results = project.run({"rule": {"trained_on": ["test.csv"]}})
    overlaps = results.dataset().diagnostics.audit.overlaps
    assert [o.exact for o in overlaps if (o.split, o.classifier) == ("test", "rule")] == [60]
    suite = project.suite({"rule": {}})
    lines = cli("predict", suite, "rule", "--input", project.folder / "test.csv").stdout
    assert [line.split("\t")[2] for line in lines.splitlines()] == [text for text, _ in rows]
