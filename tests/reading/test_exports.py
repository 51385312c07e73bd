"""Exports of annotation tools, in the forms that their makers write."""

import json
import zipfile

import pandas as pd
import pytest

from harness import UserError
from harness.reading import read_rows, read_table, read_texts
from tests.helpers.saving import (
    LABELS,
    ROWS,
    TEXTS,
    frame,
    jsonl,
    load,
    notes_of,
    rows_in,
    task,
    write,
)

OTHER = {"positive": "negative", "negative": "positive"}


def result(kind, value, name="mood"):
    return {"from_name": name, "to_name": "text", "type": kind, "value": {kind: value}}


def annotated(text, *results, **data):
    return {"id": 1, "data": {"text": text, **data}, "annotations": [{"result": list(results)}]}


@pytest.mark.parametrize("options", [{}, {"label": "label"}, {"label": "mood"}])
@pytest.mark.parametrize(
    ("kind", "value", "label"),
    [
        ("choices", lambda label: [label], "{}"),
        ("taxonomy", lambda label: [[label]], "{}"),
        ("taxonomy", lambda label: [["mood", label]], "mood / {}"),
    ],
)
def test_label_studio_annotations_come_before_imported_fields(
    tmp_path, kind, value, label, options
):
    tasks = [
        annotated(text, result(kind, value(own)), label=OTHER[own], mood=OTHER[own])
        for text, own in ROWS
    ]
    data = load(write(tmp_path / "a.json", json.dumps(tasks)), **options)
    assert rows_in(data) == [(text, label.format(own)) for text, own in ROWS]
    assert "imported fields are 'data.label', 'data.mood'" in notes_of(data)


def test_label_studio_with_a_rating_and_two_questions(tmp_path):
    tasks = [
        annotated(text, result("rating", 1 + at % 2, "stars"), result("choices", [own]), label="x")
        for at, (text, own) in enumerate(ROWS)
    ]
    path = write(tmp_path / "a.json", json.dumps(tasks))
    assert load(path, label="stars").splits["test"].labels == ["1", "2"] * 4
    with pytest.raises(UserError, match="could be any of 'stars', 'mood'"):
        load(path)


def test_label_studio_spans_are_not_classes(tmp_path):
    span = {"from_name": "label", "value": {"start": 0, "end": 3, "labels": ["PER"]}}
    tasks = [annotated(text, span) for text in TEXTS]
    with pytest.raises(UserError, match=r"no labels\. No task is annotated with choices"):
        load(write(tmp_path / "a.json", json.dumps(tasks)))


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
@pytest.mark.parametrize("cell", [lambda label: label, lambda label: [{"taxonomy": [[label]]}]])
def test_label_studios_flat_exports_have_a_record_for_each_annotation(tmp_path, name, cell):
    given = [(0, "they differ", "positive"), (0, "they differ", "negative")]
    given += [(at, *row) for at, row in enumerate(ROWS, 1) for _ in range(2)]
    records = [
        {"id": key, "text": text, "mood": cell(label), "annotator": at % 2, "annotation_id": at}
        for at, (key, text, label) in enumerate(given)
    ]
    table = pd.DataFrame(records)
    table["mood"] = [m if isinstance(m, str) else json.dumps(m) for m in table["mood"]]
    content = json.dumps(records) if name == "a.json" else table.to_csv(index=False)
    data = load(write(tmp_path / name, content))
    assert rows_in(data) == ROWS
    assert "Skipped 2 disputed annotations" in notes_of(data)


def test_doccanos_older_export(tmp_path):
    def record(text, *labels):
        return {"text": text, "annotations": [{"label": n, "user": u} for u, n in labels]}

    records = [record(text, (1, 7 + at % 2), (2, 7 + at % 2)) for at, text in enumerate(TEXTS)]
    records += [record("they differ", (1, 7), (2, 8)), record("no one looked")]
    data = load(write(tmp_path / "a.jsonl", jsonl(records)), labels={7: "positive", 8: "negative"})
    assert (rows_in(data), data.inferred["skipped rows"]) == (ROWS, "2")
    with pytest.raises(UserError, match="record 11 has several labels"):
        load(write(tmp_path / "a.jsonl", jsonl([*records, record("both", (1, 7), (1, 8))])))


def test_doccanos_zipped_fasttext_export_is_quoted_and_has_comments(tmp_path):
    rows = [("two\nlines", "positive"), *ROWS]
    lines = [f"__label__{label} {text} " for text, label in rows]
    lines[2] += "__comment__is it, though?"
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("all.txt", pd.Series(lines).to_csv(index=False, header=False))
    assert rows_in(load(tmp_path / "export.zip")) == rows


def decision(text, answer, **more):
    return {"text": text, "_input_hash": len(text), "answer": answer, **more}


def test_prodigy_reads_only_what_was_accepted(tmp_path):
    records = [decision(text, "reject", label=OTHER[label]) for text, label in ROWS]
    records += [decision(text, "accept", label=label) for text, label in ROWS]
    records += [decision("unclear", "ignore", label="positive")]
    records += [decision("differ", answer, label="positive") for answer in ("accept", "reject")]
    data = load(write(tmp_path / "a.jsonl", jsonl(records)))
    assert rows_in(data) == ROWS
    for skipped in ("9 rejected records", "1 ignored record", "1 disputed record"):
        assert skipped in notes_of(data)


def test_prodigy_with_one_label_is_a_binary_task(tmp_path):
    records = [decision(t, ("accept", "reject")[at % 2], label="FUN") for at, t in enumerate(TEXTS)]
    assert read_rows(write(tmp_path / "a.jsonl", jsonl(records))).labels == ["FUN", "not FUN"] * 4


def test_prodigys_choices(tmp_path):
    records = [decision(text, "accept", accept=[own], label=OTHER[own]) for text, own in ROWS] * 2
    records += [decision("differ", "accept", accept=[label]) for label in OTHER]
    assert rows_in(load(write(tmp_path / "a.jsonl", jsonl(records)))) == ROWS


def cats(label, kind=float):
    return {name: kind(name == label) for name in OTHER}


@pytest.mark.parametrize(
    "record",
    [
        lambda text, label: {"text": text, "cats": cats(label), "tokens": []},
        lambda text, label: [text, {"cats": cats(label, bool)}],
        lambda text, label: {
            "id": 0,
            "paragraphs": [
                {"raw": text, "cats": [{"label": k, "value": v} for k, v in cats(label).items()]}
            ],
        },
    ],
)
def test_spacys_cats(tmp_path, record):
    content = json.dumps([record(*row) for row in ROWS])
    assert rows_in(load(write(tmp_path / "a.json", content))) == ROWS


def test_spacys_single_cat_and_its_scores(tmp_path):
    records = [{"text": text, "cats": {"FUN": at % 2}} for at, text in enumerate(TEXTS)]
    assert read_rows(write(tmp_path / "a.jsonl", jsonl(records))).labels == ["not FUN", "FUN"] * 4
    scores = [{"text": text, "cats": {"a": 0.25, "b": 0.75}} for text in TEXTS]
    path = write(tmp_path / "b.jsonl", jsonl(scores))
    assert (read_rows(path).labels, read_table(path).values("p_b")) == (None, ["0.75"] * 8)


def chat(*contents, **more):
    roles = ["user", "assistant"] * len(contents)
    turns = [{"role": role, "content": c} for role, c in zip(roles, contents, strict=False)]
    return {"messages": [{"role": "system", "content": "Sort it."}, *turns], **more}


def test_openais_chat_format(tmp_path):
    records = [chat(*row) for row in ROWS]
    records[1] = chat("an example", "positive", *ROWS[1])
    records[2] = chat([{"type": "text", "text": TEXTS[2]}], LABELS[2])
    data = load(write(tmp_path / "a.jsonl", jsonl(records)))
    assert rows_in(data) == ROWS
    assert "Only the last turn" in notes_of(data)
    assert read_texts(write(tmp_path / "b.jsonl", jsonl(map(chat, TEXTS)))) == TEXTS


def test_a_reply_never_replaces_a_chats_own_label(tmp_path):
    records = [chat(text, OTHER[label], label=label) for text, label in ROWS]
    assert rows_in(load(write(tmp_path / "a.jsonl", jsonl(records)))) == ROWS


def test_a_damaged_export_names_its_tool(tmp_path):
    with pytest.raises(UserError, match="export of Label Studio"):
        load(write(tmp_path / "a.json", json.dumps([{**task("a"), "annotations": ["x"]}])))


def test_a_tab_ends_a_fasttext_label_but_not_a_title(tmp_path):
    rows = [
        (text, ("card lost", "card arrival", "refund")[at % 3]) for at, text in enumerate(TEXTS)
    ]
    content = "".join(f"__label__{label}\t{text}\n" for text, label in rows)
    assert rows_in(load(write(tmp_path / "a.txt", content))) == rows
    content = "".join(f"{text}\t__label__{label}\n" for text, label in rows)
    assert rows_in(load(write(tmp_path / "a.txt", content))) == rows
    titled = [(f"title {at}\t{text}", label) for at, (text, label) in enumerate(ROWS)]
    content = "".join(f"__label__{label} {text}\n" for text, label in titled)
    assert rows_in(load(write(tmp_path / "a.txt", content))) == titled


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("line", ["__label__{1} {0}\n", "{0} __label__{1}\n"])
def test_fasttext_under_the_name_of_a_table(tmp_path, name, line):
    content = "".join(line.format(*row) for row in ROWS)
    assert rows_in(load(write(tmp_path / name, content))) == ROWS


def test_a_table_whose_labels_have_fasttexts_prefix(tmp_path):
    rows = [(text, f"__label__{label}") for text, label in ROWS]
    content = frame(rows)[["label", "text"]].to_csv(index=False, header=False)
    assert rows_in(load(write(tmp_path / "a.txt", content), text=2, label=1)) == rows


def test_a_label_beside_annotations_is_not_replaced_by_them(tmp_path):
    records = [
        {"text": text, "label": label, "annotations": [{"label": OTHER[label], "user": 1}]}
        for text, label in ROWS
    ]
    assert rows_in(load(write(tmp_path / "a.jsonl", jsonl(records)), label="label")) == ROWS


@pytest.mark.parametrize("saver", ["to_csv", "to_parquet", "to_excel", None])
def test_prodigys_rejections_stay_rejected_in_a_table(tmp_path, saver):
    records = [decision(text, "reject", label=OTHER[label]) for text, label in ROWS]
    records += [decision(text, "accept", label=label) for text, label in ROWS]
    source = pd.DataFrame(records)
    if saver:
        path = tmp_path / f"a.{saver.removeprefix('to_').replace('excel', 'xlsx')}"
        getattr(source, saver)(path, index=False)
        source = path
    data = load(source)
    assert (rows_in(data), data.inferred["skipped rows"]) == (ROWS, "8")


@pytest.mark.parametrize(("question", "imported"), [("mood", LABELS[::-1]), ("topic", [0, 1] * 4)])
def test_an_imported_label_in_a_flat_export_is_not_taken_for_the_answer(question, imported):
    table = frame().rename(columns={"label": question})
    table = table.assign(label=imported, id=range(8), annotation_id=range(8), annotator=1)
    with pytest.raises(UserError, match=f"could be any of 'label', '{question}'"):
        load(table)
    assert rows_in(load(table, label=question)) == ROWS
    assert rows_in(load(table.assign(label=LABELS, **{question: None}).dropna(axis=1))) == ROWS
