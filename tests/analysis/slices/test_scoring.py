"""Slices are scored on their rows, and the search finds planted weaknesses but not noise."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from harness import Split
from harness.analysis.slices.candidates import candidate_slices
from harness.analysis.slices.error_test import ErrorTest
from harness.analysis.slices.scoring import search
from harness.contract.truth import Truth
from tests.helpers.scenes import (
    LABELS,
    answers,
    dataset_of,
    diagnosed,
    erring,
    labelled,
    sentences,
)

ROWS = 1000
TEXTS = sentences(ROWS, np.random.default_rng(0))
SMALL = Split(
    ["I want a Refund", "not bad", "good but slow , really very slow", "isn't", "knot", "fine"],
    [*LABELS, *LABELS, *LABELS],
    columns={"stars": ["1", "2", "1.0", "3", "3", "3"]},
)


def weak_slices(split, **wrong):
    models = {name: answers(test=erring(split, rows)) for name, rows in wrong.items()}
    found = diagnosed(dataset_of(test=split), models)
    return {part.name: part.weak_for for part in found.slices if part.weak_for}, found


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ({"pattern": r"\brefund"}, [0]),
        ({"min_words": 2, "max_words": 4}, [0, 1]),
        ({"max_characters": 4}, [4, 5]),
        ({"column": "stars", "value": 1}, [0, 2]),
        ({"column": "stars", "value": [2, 3], "pattern": "not"}, [1, 4]),
    ],
)
def test_a_declared_slice_is_scored_on_its_rows(rule, rows):
    fit = erring(SMALL, [True, False, False, False, True, False])
    models = {"model": answers(test=fit)}
    (part,) = diagnosed(dataset_of(test=SMALL), models, (), ["macro_f1"], slices={"s": rule}).slices
    true = np.array(rows) % 2
    expected = f1_score(true, fit.codes[rows], average="macro", labels=np.unique(true))
    assert (part.rows, part.scores["model"].value) == (len(rows), pytest.approx(expected))


def test_a_column_gives_a_slice_for_each_value_and_an_empty_slice_is_undefined():
    slices = {
        "stars": {"column": "stars"},
        "none": {"pattern": "zebra"},
        "other": {"pattern": ".", "datasets": "other"},
    }
    found = diagnosed(dataset_of(test=SMALL), {"m": answers(test=erring(SMALL, 0))}, slices=slices)
    sizes = {part.name: part.rows for part in found.slices}
    assert sizes == {"stars/1": 1, "stars/1.0": 1, "stars/2": 1, "stars/3": 3, "none": 0}
    assert found.slices[-1].scores["m"].value is None


def test_rows_with_no_value_in_the_column_are_a_named_slice():
    split = labelled(SMALL.texts, columns={"shop": ["", "a", "", "a", "a", "a"]})
    models = {"m": answers(test=erring(split, 0))}
    found = diagnosed(dataset_of(test=split), models, slices={"shop": {"column": "shop"}})
    blank = found.slices[0]
    assert (blank.name, blank.rows) == ("shop/(empty)", 2)
    assert blank.description == "texts where shop is empty"


def test_built_in_slices():
    split = labelled(SMALL.texts * 10)
    found = diagnosed(dataset_of(test=split), {"m": answers(test=erring(split, False))})
    sizes = {part.name: part.rows for part in found.slices}
    assert sizes == {"short": 20, "long": 20, "negation": 20, "contrast": 10}


@pytest.mark.parametrize(("marker", "name"), [(" Zebra crossing", "“zebra”"), ("退款", "“退”")])
def test_a_planted_slice_is_found_once_and_for_its_model_alone(marker, name):
    random = np.random.default_rng(1)
    planted = random.random(ROWS) < 0.05
    split = labelled([text + marker if p else text for text, p in zip(TEXTS, planted, strict=True)])
    rates = {"weak": np.where(planted, 0.6, 0.15), "sound": 0.2}
    weak, found = weak_slices(split, **{k: random.random(ROWS) < v for k, v in rates.items()})
    (part,) = [part for part in found.slices if part.origin == "found"]
    assert (part.rows, part.weak_for) == (planted.sum(), ["weak"])
    assert name in weak
    assert found.findings[0].classifier == "weak"
    assert f"of the {planted.sum()} test texts with {name}" in found.findings[0].text


def test_a_weak_value_of_a_kept_column_is_found():
    shops = np.random.default_rng(2).choice(list("abcdefgh"), ROWS)
    wrong = np.random.default_rng(3).random(ROWS) < np.where(shops == "c", 0.4, 0.1)
    _, found = weak_slices(labelled(TEXTS, columns={"shop": shops.tolist()}), model=wrong)
    assert [part.name for part in found.slices if part.origin == "found"] == ["shop = c"]


def test_a_hard_class_or_one_repeated_text_is_no_weak_slice():
    random, odd = np.random.default_rng(4), np.arange(ROWS) % 2 == 1
    marked = [f"{text} zebra" if row % 6 == 1 else text for row, text in enumerate(TEXTS)]
    assert not weak_slices(labelled(marked), m=random.random(ROWS) < np.where(odd, 0.6, 0.05))[0]
    repeated = labelled(["one odd text"] * 50 + TEXTS[50:])
    assert not weak_slices(repeated, m=(np.arange(ROWS) < 50) | (random.random(ROWS) < 0.1))[0]


@pytest.mark.parametrize("grouped", [False, True])
def test_random_errors_seldom_give_a_slice(grouped):
    groups = np.arange(ROWS) // 10
    # Words that go with a group would look weak if its rows were taken as independent.
    texts = [f"{text} topic{group % 12}" for text, group in zip(TEXTS, groups, strict=True)]
    split = labelled(texts, groups=list(map(str, groups)) if grouped else None)
    truth, candidates = Truth.of(dataset_of(test=split), "test"), candidate_slices(split)
    reported = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        rates = random.beta(0.4, 1.6, (3, 100))[:, groups] if grouped else [0.02, 0.1, 0.4]
        models = {n: [erring(split, random.random(ROWS) < r)] for n, r in enumerate(rates)}
        reported += bool(search(ErrorTest(texts, truth, models), candidates, []))
    assert reported <= 5
