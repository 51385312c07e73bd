"""Each kind of finding, whether it reaches the first screen, and the order among them."""

from dataclasses import replace

import numpy as np
import pytest

from harness import Dataset, Split
from harness.contract.predicted import Predicted
from tests.helpers.scenes import LABELS, answers, dataset_of, diagnosed, erring, labelled, sentences

FIRST_SCREEN = 0.5
TEXTS = sentences(1000, np.random.default_rng(0), words=12)
TRAIN, TEST = labelled(TEXTS[:600]), labelled(TEXTS[600:])
ROWS = np.arange(len(TEST))
NOISE = np.random.default_rng(1).random(len(TEST))
SHOPS = replace(TEST, columns={"shop": ["a" if row % 8 < 2 else "b" for row in ROWS]})
WEAK_SHOP = np.where(ROWS % 8 < 2, 0.6, 0.05) > NOISE


def findings(train=TRAIN, test=TEST, models=None, **tables):
    return diagnosed(dataset_of(train=train, test=test), models, **tables).findings


def leak(rows):
    return findings(test=labelled(TEXTS[:rows] + TEXTS[600 + rows :]))


def shared_groups():
    return findings(
        replace(TRAIN, groups=[str(row // 2) for row in range(600)]),
        replace(TEST, groups=[str(250 + row // 2) for row in ROWS]),
    )


def skewed(split):
    return replace(split, labels=[LABELS[row % 10 == 0] for row in range(len(split))])


def third_class(train_rows, test_rows, **tables):
    splits = {
        name: replace(split, labels=["rare"] * rows + split.labels[rows:])
        for name, split, rows in (("train", TRAIN, train_rows), ("test", TEST, test_rows))
    }
    return diagnosed(Dataset(splits, (*LABELS, "rare")), **tables).findings


def doubted_labels(listed=200):
    wrong = ROWS % 21 == 0
    second = np.where((ROWS % 2 == 1) ^ wrong, 0.999, 0.001)
    fit = Predicted((second > 0.5).astype(int), np.column_stack([1 - second, second]))
    return findings(
        models={name: answers(test=fit) for name in "ab"},
        audit={"find_slices": False, "suspects": listed},
    )


def one_model(wrong, test=TEST, tables=None, **more):
    model = answers(test=erring(test, wrong), **more)
    return findings(test=test, models={"m": model}, **tables or {})


def failed_cases():
    cases = {"cases": [{"text": f"case {n}", "label": "positive"} for n in range(10)]}
    probes = {"mine": Predicted((np.arange(10) < 4).astype(int))}
    return one_model(False, tables={"behaviour": {"mine": cases}}, probes=probes)


def flips():
    probes = {"url": Predicted(np.zeros(len(TEST), int))}
    return one_model(False, tables={"behaviour": {"url": {"rows": 400}}}, probes=probes)


CASES = {
    "a leak": (lambda: leak(40), "leak", "40 test rows (10%) repeat a text in train", True),
    "a small leak": (lambda: leak(3), "leak", "3 test rows (0.75%) repeat a text in train", False),
    "shared groups": (shared_groups, "leak", "100 test rows (25%) belong to a group", True),
    "repeats": (
        lambda: findings(test=labelled(TEXTS[600:900] + TEXTS[600:700])),
        "data",
        "100 test rows (25%) repeat the text of another test row",
        True,
    ),
    "a class shift": (
        lambda: findings(skewed(TRAIN)),
        "data",
        "positive goes from 10% of the rows to 50%",
        True,
    ),
    "accuracy on skewed classes": (
        lambda: findings(skewed(TRAIN), skewed(TEST)),
        "data",
        "Always answering negative has an accuracy of 0.9000",
        True,
    ),
    "an unseen class": (lambda: third_class(0, 2), "data", "Train has no row of class rare", True),
    "a tiny class": (
        lambda: third_class(6, 4, metrics=["macro_f1"]),
        "data",
        "Classes with under 5 test rows: 'rare'",
        True,
    ),
    "conflicts": (
        lambda: findings(Split([*TRAIN.texts, *TEXTS[:2]], [*TRAIN.labels, *LABELS[::-1]])),
        "data",
        "more than one label: 2 in the 1,002 rows",
        False,
    ),
    "empty texts": (
        lambda: findings(labelled(["", " ", *TEXTS[2:600]])),
        "data",
        "Empty texts: 2 in the 1,000 rows",
        False,
    ),
    "label errors": (doubted_labels, "labels", "20 test labels (5%)", True),
    "a weak slice": (lambda: one_model(WEAK_SHOP, SHOPS), "slice", "where shop is “a”", True),
    "failed cases": (failed_cases, "behaviour", "m fails 6 of 10 cases (60%)", True),
    "flips": (flips, "behaviour", "m changes its answer on 200 of 400 texts", True),
    "a missed class": (
        lambda: one_model((ROWS % 2 == 1) & (NOISE < 0.5)),
        "model",
        "of the 200 test rows of class positive, against 100%",
        True,
    ),
    "truncation": (
        lambda: one_model(False, truncated={"test": 8}),
        "model",
        "m did not read 8 test texts (2%)",
        False,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_planted_weakness_is_the_only_finding(case):
    find, kind, words, serious = CASES[case]
    (finding,) = find()
    assert words in finding.text
    assert (finding.kind, finding.severity >= FIRST_SCREEN) == (kind, serious)


def test_the_worst_come_first_and_only_the_leaders_reach_the_first_screen():
    test = replace(SHOPS, texts=TEXTS[:40] + TEXTS[640:])
    models = {
        "trailing": answers(test=erring(test, WEAK_SHOP | (NOISE > 0.85))),
        "leading": answers(test=erring(test, WEAK_SHOP), truncated={"test": 40}),
    }
    found = [
        (f.kind, f.classifier, f.severity >= FIRST_SCREEN) for f in findings(TRAIN, test, models)
    ]
    assert found == [
        ("leak", None, True),
        ("slice", "leading", True),
        ("slice", "trailing", False),
        ("model", "leading", False),
    ]


def test_a_model_that_may_not_lead_does_not_take_the_leaders_place_in_the_findings():
    models = {
        "memorised": answers(test=erring(SHOPS, False), trained_on=SHOPS.texts),
        "honest": answers(test=erring(SHOPS, WEAK_SHOP)),
    }
    (weak,) = [f for f in findings(TRAIN, SHOPS, models) if f.kind == "slice"]
    assert (weak.classifier, weak.severity >= FIRST_SCREEN) == ("honest", True)


SECOND = np.where(ROWS % 2 == 1, 0.6 + 0.39 * NOISE, 0.4 - 0.39 * NOISE)


@pytest.mark.parametrize(
    ("predicted", "contradicted"),
    [(SECOND > 0.5, 0), (SECOND > 0.9, 0), (SECOND > 2, 0), (SECOND < 0.5, 200)],
    ids=["most probable", "another threshold", "never", "columns swapped"],
)
def test_predictions_that_no_threshold_explains_are_a_finding(predicted, contradicted):
    fit = Predicted(predicted.astype(int), np.column_stack([1 - SECOND, SECOND]))
    models = {"best": answers(test=erring(TEST, False)), "theirs": answers(test=fit)}
    found = [f for f in findings(models=models) if "contradict" in f.text]
    assert [(f.classifier, f.severity >= FIRST_SCREEN) for f in found] == [("theirs", True)] * bool(
        contradicted
    )


def test_suspect_labels_are_counted_apart_from_the_cap_on_their_list():
    assert [f.text for f in doubted_labels(5)] == [f.text for f in doubted_labels()]
