from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Perturbation, UserError
from harness.contract.predicted import Predicted
from harness.suite.probes import plan_probes
from tests.helpers.scenes import (
    answers,
    dataset_of,
    diagnosed,
    labelled,
    registry,
    settings_of,
    validated,
)

DATASET = dataset_of(test=labelled([f"good film {n}" if n % 2 else f"{n}" for n in range(400)]))
TEMPLATES = {
    "cases": [
        {"text": "The {thing} is not good, a poor {thing}", "label": "Negative"},
        {"text": "A {word} {thing} {{x}}", "label": "positive "},
    ],
    "fill": {"thing": ["film", "plot"], "word": ["good", "fine"]},
}


def planned(dataset=DATASET, plugins=None, **tests):
    probes = plan_probes(
        settings_of(behaviour=tests), "data", dataset, "test", plugins or registry()
    )
    return {probe.name: probe.texts for probe in probes}


def model(texts):
    """Positive wherever it reads `good`."""
    return Predicted(np.array(["good" in text for text in texts], dtype=int))


def graded(checks=(), **tests):
    replies = {name: model(texts) for name, texts in planned(**tests).items()}
    test = model(DATASET.splits["test"].texts)
    models = {"new": answers(probes=replies, test=test), "stored": answers(test=test)}
    return diagnosed(DATASET, models, behaviour=tests, checks=list(checks))


def change(name, text, seed=0):
    return registry().perturbations[name].apply(text, Random(seed))


def test_flips_are_counted_on_changed_rows_against_the_original_answer():
    texts = planned(typos={"rows": 60})["typos"]
    assert len(texts) == 60
    assert texts == planned(typos={"rows": 60}, url={})["typos"]
    assert not set(texts) & set(DATASET.splits["test"].texts)
    (test,) = graded(case={"rows": 1000}).behaviour
    assert (test.kind, test.rows, list(test.scores)) == ("invariance", 200, ["new"])
    assert test.scores["new"].failure_rate.value == 1
    example = test.scores["new"].examples[0]
    assert (example.text.lower(), example.expected) == (example.original, "positive")
    assert graded(url={}).behaviour[0].scores["new"].failures == 0


def test_under_cross_validation_rows_come_from_the_first_fold():
    texts = planned(replace(DATASET, folds=np.arange(400) % 5), punctuation={})["punctuation"]
    assert sorted(int(text.split()[-1][:-1]) for text in texts) == list(range(0, 400, 5))


def test_templates_are_filled_and_graded():
    assert planned(mine=TEMPLATES)["mine"][1:3] == [
        "The plot is not good, a poor plot",
        "A good film {{x}}",
    ]
    found = graded(mine=TEMPLATES)
    assert (found.behaviour[0].rows, found.behaviour[0].scores["new"].failures) == (6, 4)
    assert found.findings[0].text == "new fails 4 of 6 cases (67%) in the mine test."


def test_cases_come_from_a_file_as_people_save_it(tmp_path):
    file = tmp_path / "cases.csv"
    file.write_text("Test;Text;Label\r\na;{é};POS\r\nb;bad;negative\r\nb;so;meh\r\n", "utf-8-sig")
    rule = {"file": file, "labels": {"pos": "positive", "meh": ""}}
    assert planned(mine=rule) == {"mine/a": ["{é}"], "mine/b": ["bad"]}
    file.write_text("text,label\nfine,positive\nbad,\n")
    with pytest.raises(UserError, match=r"cases\.csv, \w+ 3: the label is empty"):
        planned(mine={"file": file})


def test_a_check_pools_the_parts_of_a_bundled_set():
    checks = [{"behaviour": name, "min": 0.0} for name in ("sentiment", "sentiment/negation")]
    found = graded(checks, sentiment={})
    parts = {test.name.removeprefix("sentiment/") for test in found.behaviour}
    assert parts == {"negation", "contrast", "hedges", "intensifiers"}
    rows = sum(test.rows for test in found.behaviour)
    passed = 1 - sum(test.scores["new"].failures for test in found.behaviour) / rows
    assert found.checks[0].message.startswith(f"pass_rate is {passed:.4f}")
    assert [check.passed for check in found.checks] == [True, False, True, False]


def test_behavioural_checks_have_floors_and_ceilings():
    limits = [{"min": 0.3}, {"min": 0.4}, {"max": 0.7}, {"max": 0.6}]
    checks = [{"behaviour": "mine", "classifier": "new", **limit} for limit in limits]
    checks.append({"behaviour": "names", "classifier": "new", "max": 1})
    found = graded(checks, mine=TEMPLATES, names={}).checks
    assert [check.passed for check in found] == [True, False, True, False, False]
    assert "changed no row" in found[-1].message


def test_a_plugin_adds_a_perturbation_and_is_named_when_it_breaks():
    def offering(apply):
        return replace(registry(), perturbations={"own": Perturbation("own", "", apply)})

    assert planned(plugins=offering(lambda text, _: text + "?"), own={})["own"][0].endswith("?")
    for broken in (lambda text, _: None, lambda text, _: 1 / 0):
        with pytest.raises(UserError, match="the perturbation 'own'"):
            planned(plugins=offering(broken), own={})


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ({"typo": {}}, "Did you mean 'typos'"),
        ({"a": {"perturbation": "urls"}}, "Did you mean 'url'"),
        ({"a": {"bundled": "sentimental"}}, "Did you mean 'sentiment'"),
        ({"a": {"cases": [{"text": "x", "label": "spam"}]}}, "expect 'spam'.*'negative'"),
        ({"a": {"cases": [{"text": "{x}", "label": "positive"}]}}, "no words for {x}"),
        ({"a": TEMPLATES | {"perturbation": "url"}}, "two tests"),
        ({"a": TEMPLATES | {"fill": dict.fromkeys(["thing", "word"], ["w"] * 400)}}, "the limit"),
    ],
)
def test_a_bad_test_is_refused(tests, message):
    with pytest.raises(UserError, match=message):
        validated(DATASET, behaviour=tests)


@given(st.text(), st.integers())
def test_perturbations_keep_the_letters_of_any_text(text, seed):
    assert sorted(change("typos", text, seed)) == sorted(text)
    assert change("url", text, seed).startswith(f"{text} https://")
    letters = [list(filter(str.isalnum, t)) for t in (text, change("punctuation", text, seed))]
    assert letters[0] == letters[1]


def test_what_each_perturbation_changes():
    assert change("typos", "a word at https://example.com") == "a wrod at https://example.com"
    assert change("case", "isn't it") in ("ISN'T IT", "Isn't It")
    stops = {"Fine .": "Fine", "Fine": "Fine.", "Fine?": "Fine?", "So...": "So...", "好": "好。"}
    assert {text: change("punctuation", text) for text in stops} == stops
    first, _, second, _, place, handle = change("names", "Mary met mary in PARIS @united").split()
    assert (first != "Mary", second) == (True, first.lower())
    assert (place != "PARIS", place.isupper(), handle != "@united") == (True, True, True)
    assert change("names", "will mark a bill") == "will mark a bill"
