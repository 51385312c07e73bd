"""Every format gives back the rows that were saved in it."""

import gzip
import json
import tempfile
import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import UserError
from harness.reading import PairedFiles, limits, read_rows, read_texts
from tests.helpers.saving import (
    ONE_LINE,
    ROWS,
    SAVERS,
    TEXTS,
    as_csv,
    frame,
    load,
    notes_of,
    rows_in,
    task,
    write,
)

AWKWARD = [*",;\t\"'\\|#{}[] ", '""', "\n", "NA", "null", "007", "1e3", "\u2028", "\x85", "\xa0"]
PIECES = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories=["L", "N", "P", "S"]), max_size=4
)
TEXT = (
    st.lists(PIECES, min_size=1, max_size=5)
    .map(lambda pieces: unicodedata.normalize("NFC", "".join(pieces)).strip())
    .filter(lambda text: text and not text.startswith("="))
)
LABELLED = st.lists(st.tuples(TEXT, st.sampled_from(["positive", "negative", "None"])), max_size=6)


@pytest.mark.parametrize("form", SAVERS)
@settings(max_examples=20)
@given(drawn=LABELLED)
def test_round_trip(form, drawn):
    if form in ONE_LINE:
        drawn = [(text.replace("\n", " "), label) for text, label in drawn]
    rows = drawn + ROWS
    with tempfile.TemporaryDirectory() as folder:
        source = SAVERS[form](Path(folder), rows)
        split = read_rows(PairedFiles(**source) if form == "paired" else source)
    arranged = sorted if form == "folders" else list
    assert arranged(zip(split.texts, split.labels, strict=True)) == arranged(rows)


def test_every_format_gives_the_same_split(tmp_path):
    rows = [(f"row number {at}", "ab"[at % 3 == 0]) for at in range(60)]
    found = set()
    for form, save in SAVERS.items():
        (tmp_path / form).mkdir()
        data = load(save(tmp_path / form, rows), folds=0)
        found.add(tuple(frozenset(split.texts) for split in data.splits.values()))
    assert [list(map(len, sides)) for sides in found] == [[48, 6, 6]]


@pytest.mark.parametrize("form", SAVERS)
def test_texts_that_look_like_missing_values_or_numbers_stay(tmp_path, form):
    rows = [(text, "None") for text in ("NA", "null", "None", "007", "1e3", "nan")] + ROWS
    assert sorted(rows_in(load(SAVERS[form](tmp_path, rows)))) == sorted(rows)


@pytest.mark.parametrize("form", SAVERS)
def test_unicode_line_separators_do_not_end_a_row(tmp_path, form):
    rows = [(f"one{mark}row", "positive") for mark in "\u2028\x85\xa0"] + ROWS
    assert sorted(rows_in(load(SAVERS[form](tmp_path, rows)))) == sorted(rows)


def test_json_numbers_keep_their_digits(tmp_path):
    lines = '{"text":1e3,"label":1}\n{"Text":0.10,"label":true}\n{"text":"a \\ud83d","label":1.0}'
    split = read_rows(write(tmp_path / "a.jsonl", lines))
    assert split.texts == ["1e3", "0.10", "a \ufffd"]
    assert split.labels == ["1", "true", "1"]


def test_json_with_nested_keys_and_a_list_for_each_split(tmp_path):
    records = [{"post": {"body": text}, "label": [label]} for text, label in ROWS]
    document = {"train": records[:4], "validation": records[4:6], "test": records[6:]}
    data = load(write(tmp_path / "a.json", json.dumps(document)), text="post.body")
    assert [rows_in(data, name) for name in ("train", "dev", "test")] == [
        ROWS[:4],
        ROWS[4:6],
        ROWS[6:],
    ]


def test_broken_json_is_refused_at_its_line(tmp_path):
    with pytest.raises(UserError, match=r"a\.jsonl, line 2.*not valid JSON"):
        load(write(tmp_path / "a.jsonl", '{"text": "a", "label": "b"}\n{"text": "c",}\n'))


def test_label_studio_counts_what_it_skips(tmp_path):
    tasks = [
        task("no one looked"),
        task("passed over", None),
        task("they differ", ["positive"], ["negative"]),
        *(task(text, None, [label], [label]) for text, label in ROWS),
    ]
    data = load(write(tmp_path / "export.json", json.dumps(tasks)))
    assert rows_in(data) == ROWS
    assert data.splits["test"].ids[0] == "3"
    for fault in ("unlabelled", "cancelled", "disputed"):
        assert f"Skipped 1 {fault} task." in notes_of(data)


def test_folders_for_splits_and_classes(tmp_path):
    for at, (text, label) in enumerate(ROWS):
        write(
            tmp_path / ("train", "val", "test", "train")[at // 2] / label / f"{at}.txt", text + "\n"
        )
    write(tmp_path / "README.md", "about")
    write(tmp_path / "train" / "positive" / "photo.png", b"\x89PNG")
    data = load(tmp_path)
    assert sorted(rows_in(data, "dev")) == sorted(ROWS[2:4])
    assert len(data.splits["train"]) == 4
    assert "Skipped 2 files" in notes_of(data)


def test_parallel_files_are_found_by_name_and_must_be_of_one_length(tmp_path):
    texts = write(tmp_path / "train_text.txt", "\n".join(TEXTS))
    labels = write(tmp_path / "train_labels.txt", "positive\nnegative\n" * 4)
    assert rows_in(load(texts)) == ROWS
    write(labels, "positive\nnegative\n" * 3)
    with pytest.raises(UserError, match=r"has 8 lines, but .* has 6"):
        load(texts)


def test_a_workbook_with_a_cover_sheet_a_title_and_number_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported for the team"])
    sheet = book.create_sheet("Rows")
    for row in [["Reviews"], [], [None, "Text", "Label"]]:
        sheet.append(row)
    for at, text in enumerate(TEXTS):
        sheet.append([None, text, at % 2])
    book.save(path := tmp_path / "a.xlsx")
    assert rows_in(load(path)) == [(text, str(at % 2)) for at, text in enumerate(TEXTS)]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(UserError, match="any of the sheets 'Rows', 'Rows Copy'"):
        load(path)
    assert len(load(path, sheet="Rows Copy").splits["test"]) == 8


@pytest.mark.parametrize("dtype", ["float64", "Int64", "category", "object"])
def test_missing_values_in_a_frame_are_never_a_class(dtype):
    labels = pd.Series([1, 0, None, 1, 0, 1, 0, 1]).astype(dtype)
    data = load(pd.DataFrame({"text": [None, *TEXTS[1:]], "label": labels}))
    assert data.labels == ("0", "1")
    assert data.splits["test"].texts == ["", TEXTS[1], *TEXTS[3:]]


def test_texts_alone(tmp_path):
    lines = ["well, it was good", '"Bad", she said']
    assert read_texts(write(tmp_path / "a.txt", "\r\n".join(lines))) == lines
    assert read_texts(write(tmp_path / "a.csv", frame()[["text"]].to_csv(index=False))) == TEXTS
    assert read_texts(write(tmp_path / "b.csv", as_csv())) == TEXTS


def test_a_pickle_is_never_loaded(tmp_path):
    frame().to_pickle(tmp_path / "a.pkl")
    with pytest.raises(UserError, match="pickle"):
        load(tmp_path / "a.pkl")


@pytest.mark.parametrize("form", ["parquet", "feather", "xlsx", "csv.gz", "json records"])
def test_a_file_that_was_cut_off_is_named(tmp_path, form):
    path = SAVERS[form](tmp_path, ROWS)
    write(path, path.read_bytes()[:-30])
    with pytest.raises(UserError, match=path.name):
        load(path)


def test_limit_on_decompressed_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 1 << 20)
    with pytest.raises(UserError, match="holds more than 1 MiB"):
        load(write(tmp_path / "a.csv.gz", gzip.compress(b"a,b\n" * (1 << 19))))


def test_limit_on_a_sheets_extent(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ400000"] = "text", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="400,000 rows and 702 columns"):
        load(tmp_path / "a.xlsx")


def test_limit_on_text_length(tmp_path):
    longest = "a" * limits.MAX_TEXT_CHARACTERS
    assert (
        read_texts(write(tmp_path / "a.csv", as_csv([(longest, "positive"), *ROWS])))[0] == longest
    )
    with pytest.raises(UserError, match=r"row 2: the text has 2,000,001 characters"):
        load(write(tmp_path / "a.csv", as_csv([(longest + "a", "positive"), *ROWS])))
