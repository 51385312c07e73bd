"""`suspects.csv`, on rows whose labels were flipped on purpose."""

import csv

import pytest

import harness

LABELS = ("=ham", "+spam")
FLIPPED = range(5, 200, 19)
LONG = " and so on" * 100


def text_of(row):
    return f'=cue{row % 2}x, "row" w{row}\nw{row % 7}{LONG if row == FLIPPED[0] else ""}'


def run(folder, flipped):
    """Stored predictions that know each true class, and are less confident row by row."""
    rows, predictions = [("id", "text", "label")], [("id", *(f"p_{label}" for label in LABELS))]
    for row in range(200):
        rows.append((f"@{row}", text_of(row), LABELS[(row + (row in flipped)) % 2]))
        error = 0.01 + row / 1000
        predictions.append((f"@{row}", *((error, 1 - error) if row % 2 else (1 - error, error))))
    for name, lines in {"test.csv": rows, "model.csv": predictions}.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(lines)
    suite = {
        "reporters": ["csv"],
        "datasets": {"mail": {"plugin": "files", "test": str(folder / "test.csv"), "id": "id"}},
        "classifiers": {"predictions": {"test": str(folder / "model.csv")}},
    }
    return harness.run(suite, out=folder / "out", jobs=1, progress=False)


@pytest.fixture(scope="module")
def suspects(tmp_path_factory):
    results = run(tmp_path_factory.mktemp("suspects"), FLIPPED)
    with (results.folder / "suspects.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_columns(suspects):
    assert list(suspects[0]) == ["dataset", "split", "id", "label", "suggested", "score", "text"]
    assert {(row["dataset"], row["split"]) for row in suspects} == {("mail", "test")}


def test_the_planted_errors_are_listed_the_most_confident_first(suspects):
    assert [row["id"].lstrip("'") for row in suspects] == [f"@{row}" for row in FLIPPED]
    scores = [float(row["score"]) for row in suspects]
    assert scores == sorted(set(scores), reverse=True)
    assert 0.5 < scores[-1] < scores[0] <= 1


def test_a_row_has_its_label_the_true_one_and_its_whole_text(suspects):
    for row, listed in zip(FLIPPED, suspects, strict=True):
        found = [listed[column].lstrip("'") for column in ("label", "suggested", "text")]
        assert found == [LABELS[1 - row % 2], LABELS[row % 2], text_of(row)]


def test_no_cell_is_a_spreadsheet_formula(suspects):
    starts = {
        row[column][:2] for row in suspects for column in ("id", "label", "suggested", "text")
    }
    assert starts == {"'@", "'=", "'+"}


def test_clean_labels_give_no_file(tmp_path):
    folder = run(tmp_path, flipped=()).folder
    assert (folder / "metrics.csv").exists()
    assert not (folder / "suspects.csv").exists()
