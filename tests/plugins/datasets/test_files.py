"""The `files` dataset: columns, labels and splits."""

import json
import os
import tomllib
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from harness import UserError
from harness.reading.limits import MAX_CLASSES
from tests.helpers.saving import (
    LABELS,
    ROWS,
    TEXTS,
    as_csv,
    frame,
    load,
    notes_of,
    rows_in,
    task,
    write,
)


def tickets(rows=100):
    return pd.DataFrame(
        {
            "ticket": [f"T{at}" for at in range(rows)],
            "subject": [f"about order {at}" for at in range(rows)],
            "body": [f"my parcel {at} is late" for at in range(rows)],
            "queue": ["billing", "shipping"] * (rows // 2),
            "customer": [f"secret{at // 4}" for at in range(rows)],
        }
    )


def with_labels(labels):
    return frame([(f"some words {at}", label) for at, label in enumerate(labels)])


def test_spellings_of_a_label_are_merged_and_shown():
    data = load(with_labels(["Positive", "positive ", "POSITIVE", "positive", "1", "1.0", "1.0"]))
    assert Counter(data.splits["test"].labels) == {"positive": 4, "1": 3}
    assert "'positive' (2), 'POSITIVE' (1), 'Positive' (1) into 'positive'" in notes_of(data)
    assert "'1.0' (2), '1' (1) into '1'" in notes_of(data)


def test_empty_texts_and_labels_are_counted(tmp_path):
    rows = [("", "positive"), ("no label here", ""), ("", ""), *ROWS]
    data = load(write(tmp_path / "a.csv", as_csv(rows)))
    assert rows_in(data) == [rows[0], *ROWS]
    assert data.splits["test"].ids[:2] == ["0", "2"]
    for note in ("1 row with no label, from row 3", "1 row with an empty text", "1 empty row"):
        assert note in notes_of(data)


def test_labels_are_renamed_in_the_order_given():
    data = load(with_labels([0, 1] * 4), labels={1: "spam", 0: "ham"}, positive=1)
    assert (data.labels, data.positive) == (("spam", "ham"), "spam")
    assert data.aliases == {"1": "spam", "0": "ham"}
    assert data.splits["test"].labels == ["ham", "spam"] * 4


def test_labels_can_merge_and_leave_out():
    stars = {1: "bad", 2: "bad", 3: "", 4: "good", 5: "good"}
    data = load(with_labels([1, 2, 3, 4, 5] * 2), labels=stars)
    assert Counter(data.splits["test"].labels) == {"bad": 4, "good": 4}
    assert "Left out 2 rows" in notes_of(data)
    assert not data.aliases


def test_a_misspelt_key_in_labels():
    with pytest.raises(
        UserError, match=r"no row has the value 'postive'\. Did you mean 'positive'"
    ):
        load(frame(), labels={"postive": "good", "negative": "bad"})


def test_numbered_classes_are_in_numeric_order():
    assert load(with_labels([10, 2, -1] * 3)).labels == ("-1", "2", "10")


@pytest.mark.parametrize(
    "test", [frame()[["text"]], frame().assign(label=-1), frame().assign(label=None)]
)
def test_an_unlabelled_test_split(test):
    data = load(train=with_labels([0, 1] * 10), test=test, label="label")
    assert (data.splits["test"].labels, data.splits["test"].texts) == (None, TEXTS)
    assert data.labels == ("0", "1")


def test_minus_one_beside_other_labels_is_a_class():
    data = load(train=with_labels([-1, 0, 1] * 10), test=frame().assign(label=-1))
    assert data.splits["test"].labels == ["-1"] * 8


def test_a_test_file_cannot_pass_for_unlabelled_or_use_other_labels():
    train = frame().rename(columns={"label": "category"})
    with pytest.raises(UserError, match="no column 'category', but has 'sentiment'"):
        load(train=train, test=frame().rename(columns={"label": "sentiment"}))
    with pytest.raises(UserError, match="The labels of test are '0', '1'"):
        load(train=train, test=train.assign(category=[0, 1] * 4))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv([*ROWS, ("both", "positive,negative")])),
        ("a.csv", as_csv([*ROWS, ("both", "positive|urgent")])),
        *(
            ("a.csv", as_csv([*ROWS, ("both", cell)]))
            for cell in (
                "negative#positive",
                "positive#urgent",
                "negative positive",
                "negative + positive",
                "['x', 'y']",
                "['x' 'y']",
                "('x', 'y')",
                '{"choices": ["x", "y"]}',
            )
        ),
        ("a.csv", as_csv([("one", "[0, 1, 0]"), ("both", "[1, 1, 0]")])),
        ("a.json", json.dumps([{"text": "both", "cats": {"x": 1, "y": 1}}])),
        ("a.json", json.dumps([{"text": "both", "label": ["x", "y"]}])),
        ("a.json", json.dumps([task("both", ["x", "y"])])),
        ("a.txt", "__label__x one\n__label__x __label__y both\n"),
    ],
)
def test_several_labels_on_a_row_are_refused(tmp_path, name, content):
    with pytest.raises(UserError, match=r" \d+ has several labels.*multi-label data are not"):
        load(write(tmp_path / name, content))


def test_a_comma_in_a_class_name_is_not_multi_label():
    assert load(with_labels(["Yes, fully", "Yes", "No"] * 3)).labels == ("No", "Yes", "Yes, fully")


def test_the_advice_for_a_class_that_looks_like_two_works():
    rows = with_labels(["card", "arrival", "card arrival", "C#", "very card"] * 2)
    with pytest.raises(UserError, match="several labels") as caught:
        load(rows)
    advice = tomllib.loads(str(caught.value).partition("say so: ")[2].rstrip("."))
    assert load(rows, **advice).splits["test"].labels == rows["label"].tolist()


def test_an_id_column_as_the_label_is_caught():
    with pytest.raises(UserError, match="100 different values in 100 rows, so it looks like an id"):
        load(tickets(), text="body", label="ticket")


def test_limit_on_classes():
    with pytest.raises(UserError, match="past the limit of 2,000 classes"):
        load(with_labels(list(range(MAX_CLASSES + 1)) * 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "text column could be any of 'subject', 'body'"),
        ({"text": "body"}, "label column could be any of 'queue', 'customer'"),
        ({"text": "bdy"}, "no column 'bdy'. Did you mean 'body'"),
        ({"text": "body", "label": "body"}, "both the text and the label"),
        ({"text": "body", "label": ["queue", "customer"]}, "multi-label"),
        ({"text": "body", "label": "queue", "id": "customer"}, "'secret0' on 4 rows"),
        ({"text": "body", "label": "queue", "positive": "biling"}, "Did you mean 'billing'"),
        ({"text": "body", "label": "queue", "folds": 1}, "2 to 100 folds"),
        ({"test": frame()}, "Write `train` in place of `path`"),
        ({"trian": "train.csv"}, "unknown key. Did you mean 'train'"),
    ],
)
def test_doubt_and_slips_are_named(options, message):
    with pytest.raises(UserError, match=message):
        load(tickets(), **options)


def test_only_the_columns_named_are_kept():
    data = load(tickets(), text=["subject", "BODY"], label="queue", id="ticket", columns="queue")
    rows = data.splits["test"]
    assert (rows.texts[1], rows.ids[1]) == ("about order 1 my parcel 1 is late", "T1")
    assert list(rows.columns) == ["queue"]
    assert "secret" not in repr(data)


def test_a_small_file_is_cross_validated_and_a_large_one_split():
    small = load(with_labels(["a", "b"] * 999))
    assert (list(small.splits), small.made) == (["test"], ("test",))
    assert sorted(Counter(small.folds.tolist()).values()) == [399, 399, 400, 400, 400]
    large = load(with_labels(["a", "b"] * 1000))
    assert [len(split) for split in large.splits.values()] == [1600, 200, 200]
    assert (large.folds, large.made) == (None, ("train", "dev", "test"))


def test_a_group_stays_in_one_fold():
    data = load(tickets(), text="body", label="queue", group="customer", folds=4)
    assert len(set(zip(data.splits["test"].groups, data.folds.tolist(), strict=True))) == 25
    assert set(data.folds.tolist()) == {0, 1, 2, 3}


@pytest.mark.parametrize(("column", "options"), [("split", {}), ("part", {"split": "part"})])
def test_a_split_column(column, options):
    sides = ["Train", "train", "valid", "valid", "test", "test", "later", "later"]
    data = load(frame().assign(**{column: sides}), **options)
    assert [rows_in(data, name) for name in data.splits] == [
        ROWS[at : at + 2] for at in (0, 2, 4, 6)
    ]
    assert list(data.splits) == ["train", "dev", "test", "later"]
    assert (data.splits["later"].ids, data.made) == (["6", "7"], ())


def test_any_split_name_and_a_mix_of_formats(tmp_path):
    bare = write(tmp_path / "bare.tsv", as_csv(sep="\t", header=False))
    data = load(train=write(tmp_path / "a.csv", as_csv()), validation=frame(), test_2=str(bare))
    assert {name: split.labels for name, split in data.splits.items()} == dict.fromkeys(
        ["train", "dev", "test_2"], LABELS
    )


@pytest.fixture
def real(unavailable):
    def find(name):
        path = Path(os.environ.get("HARNESS_DATA_DIR", "corpora"), name)
        return path if path.exists() else unavailable(f"{name} is not in HARNESS_DATA_DIR.")

    return find


def test_both_copies_of_the_sms_corpus(real, corpus):
    kaggle = load(real("sms_spam/spam.csv"), text="v2", label="v1", folds=2).splits["test"]
    theirs = pd.read_csv(real("sms_spam/spam.csv"), encoding="cp1252", keep_default_na=False)
    assert len(kaggle) == 5572
    assert kaggle.texts == [text.replace("\r", "\n").strip(" ") for text in theirs["v2"]]
    uci = load(real("sms_spam/SMSSpamCollection"), text=2, label=1)
    assert sum(map(len, uci.splits.values())) == 5574
    assert uci.splits == corpus("sms_spam").splits


def test_banking77_and_sst_with_nothing_named(real, corpus):
    banking = load(train=real("banking77/train.csv"), test=real("banking77/test.csv"))
    assert banking.labels == corpus("banking77").labels
    assert banking.splits["test"].labels == corpus("banking77").splits["test"].labels
    sst = load(**{name: real(f"sst/{name}.txt") for name in ("train", "dev", "test")})
    assert sst.labels == tuple("01234")
    assert all(split.texts == corpus("sst5").splits[n].texts for n, split in sst.splits.items())
