"""Other ways in which labels are laid out, and formats that are not read."""

import json
import tomllib
import zipfile

import pandas as pd
import pytest

from harness import UserError
from harness.reading import read_texts
from tests.helpers.saving import LABELS, ROWS, TEXTS, as_csv, frame, load, rows_in, write


def lines_of(label):
    return "".join(f"{text}\n" for text, own in ROWS if own == label)


@pytest.mark.parametrize("labels", [("HUM:ind", "LOC:city"), ("1", "0"), ("spam", "ham")])
def test_a_label_then_a_space(tmp_path, labels):
    rows = [(f"{text}, too", labels[at % 2]) for at, text in enumerate(TEXTS * 2)]
    content = "".join(f"{label} {text}\n" for text, label in rows)
    assert rows_in(load(write(tmp_path / "q.label", content))) == rows
    small = write(tmp_path / "test.label", content.partition("\n")[0])
    assert rows_in(load(train=tmp_path / "q.label", test=small)) == rows[:1]


def test_first_words_are_labels_only_if_the_suite_says_so(tmp_path):
    lines = [f"{('What', 'How')[at % 2]} {text}" for at, text in enumerate(TEXTS)]
    path = write(tmp_path / "a.txt", "\n".join(lines))
    assert read_texts(path) == lines
    with pytest.raises(UserError, match='set `format` to "prefixed"'):
        load(path)
    assert load(path, format="prefixed").splits["test"].texts == TEXTS


def test_a_list_of_pairs_for_each_split(tmp_path):
    document = {"oos": [["what is this", "oos"]], "train": ROWS[:6], "val": ROWS[6:], "test": TEXTS}
    data = load(write(tmp_path / "a.json", json.dumps(document)))
    assert (rows_in(data, "train"), rows_in(data, "dev")) == (ROWS[:6], ROWS[6:])
    assert (data.splits["test"].texts, data.splits["test"].labels) == (TEXTS, None)
    assert data.splits["oos"].labels == ["oos"]


def one_hot(dtype=int):
    return frame()[["text"]].join(pd.get_dummies(LABELS, dtype=dtype))


@pytest.mark.parametrize("dtype", [int, float, bool])
def test_one_hot_columns(tmp_path, dtype):
    path = write(tmp_path / "a.csv", one_hot(dtype).to_csv())
    assert rows_in(load(train=path, dev=path, test=one_hot(dtype)[::2])) == ROWS[::2]


def test_columns_that_are_not_one_hot_are_refused():
    with pytest.raises(UserError, match=r"could be any of .* multi-label data are not"):
        load(one_hot().assign(urgent=[1, 1, 0, 0] * 2))
    with pytest.raises(UserError, match="row 1 has several labels, 'negative', 'positive'"):
        load(train=one_hot(), test=one_hot().assign(negative=1))
    with pytest.raises(UserError, match="row 2: expected a 1 in one of"):
        load(train=one_hot(), test=one_hot().assign(negative=0))


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["[1, 0, 0]", "[0, 0, 1]"], ["0", "2"]),
        (["[1. 0. 0.]", "[0. 0. 1.]"], ["0", "2"]),
        ([[0.0, 1.0], [1.0, 0.0]], ["1", "0"]),
        (["['a, b']", '["c"]'], ["a, b", "c"]),
    ],
)
def test_one_hot_vectors_and_lists_of_one(cells, labels):
    assert load(frame().assign(label=cells * 4)).splits["test"].labels == labels * 4


def test_a_zip_archive_of_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/a.csv", as_csv())
        archive.writestr("__MACOSX/data/._a.csv", "attributes")
    assert rows_in(load(path)) == ROWS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", as_csv())
    with pytest.raises(UserError, match=r"archive of 'data/a\.csv', 'b\.csv'"):
        load(path)


@pytest.mark.parametrize("name", ["reviews.{}", "{}.txt", "reviews_{}.txt"])
def test_a_file_for_each_class(tmp_path, name):
    for label in LABELS[:2]:
        write(tmp_path / name.format(label), lines_of(label))
    write(tmp_path / "README", "about\nthe data\n")
    assert sorted(rows_in(load(tmp_path))) == sorted(ROWS)


@pytest.mark.parametrize("name", ["{}.{}", "{}/{}.txt"])
def test_a_file_for_each_split_and_class(tmp_path, name):
    for split in ("train", "dev", "test"):
        for label in LABELS[:2]:
            write(tmp_path / name.format(split, label), lines_of(label))
    assert sorted(rows_in(load(tmp_path), "dev")) == sorted(ROWS)


def test_a_folder_of_unlabelled_documents_has_a_text_a_file(tmp_path):
    for name in ("alice.txt", "bob.txt"):
        write(tmp_path / name, "Dear all,\nhello")
    assert read_texts(tmp_path) == ["Dear all,\nhello"] * 2


@pytest.mark.parametrize("unlabelled", ["train/unsup", "unlabeled"])
def test_imdbs_unsup_is_no_class(tmp_path, unlabelled):
    for at, (text, label) in enumerate(ROWS):
        for folder in (f"train/{label}", f"test/{label}", unlabelled):
            write(tmp_path / folder / f"{at}.txt", text)
    data = load(tmp_path)
    assert data.labels == ("negative", "positive")
    assert data.splits[unlabelled.rpartition("/")[2]].labels is None
    assert load(tmp_path / "train").labels == data.labels


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "% about\n\n@RELATION goods\n@data\n", "an ARFF file"),
        ("nlu.yml", 'version: "3.1"\nnlu:\n- intent: hi\n  examples: |\n    - hey\n', "Rasa"),
        ("a.yaml", "- text: a\n", "YAML"),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\nsize 1\n", "a Git LFS pointer"),
        ("a.csv.gz", "version https://git-lfs.github.com/spec/v1\nsize 1\n", "a Git LFS pointer"),
        ("a.csv", "\n<!DOCTYPE html>\n<html>", "a web page"),
        ("a.txt", '<?xml version="1.0"?>\n<rows/>', "XML"),
        ("a.spacy", b"x\x9c", "a spaCy DocBin"),
        ("a.db", b"SQLite format 3\0", "an SQLite database"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=f" is {message}"):
        load(write(tmp_path / name, content))


@pytest.mark.parametrize(
    "second", ["__label__{1} {0}\n", "{1} {0}\n", "{0}\t{1}\n", "{1} ||| {0}\n", "{1}\n"]
)
def test_files_with_labels_of_their_own_are_not_classes(tmp_path, second):
    write(tmp_path / "monday.txt", "\n".join(TEXTS))
    write(tmp_path / "tuesday.txt", "".join(second.format(*row) for row in ROWS))
    with pytest.raises(UserError, match=r"the lines of tuesday\.txt have"):
        load(tmp_path)
    assert load(tmp_path, format="lines").labels == ("monday", "tuesday")


def test_the_names_of_loose_files_are_not_labels(tmp_path):
    for at, text in enumerate(TEXTS):
        write(tmp_path / f"part{at}.txt", text)
    with pytest.raises(UserError, match=r"has no labels\. Put the files of each class in a folder"):
        load(tmp_path)


def test_the_advice_for_one_hot_columns_beside_another_works():
    table = one_hot().assign(source=["web", "web", "app", "app"] * 2)
    with pytest.raises(UserError, match="one-hot labels") as caught:
        load(table)
    advice = tomllib.loads(str(caught.value).partition("set: ")[2].rstrip("."))
    assert rows_in(load(table, **advice)) == ROWS


@pytest.mark.parametrize("joiner", ["/", " & ", " and "])
def test_one_joined_name_is_a_class_and_several_are_multi_label(joiner):
    labels = ["arts", "food", "travel", f"arts{joiner}food"] * 2
    assert load(frame().assign(label=labels)).splits["test"].labels == labels
    with pytest.raises(UserError, match="row 4 has several labels"):
        load(frame().assign(label=[*labels[:-1], f"food{joiner}travel"]))


def test_an_empty_zip_archive(tmp_path):
    zipfile.ZipFile(tmp_path / "a.zip", "w").close()
    with pytest.raises(UserError, match="a zip archive of no data"):
        load(tmp_path / "a.zip")
