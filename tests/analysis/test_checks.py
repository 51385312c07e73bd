import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from harness import UserError
from tests.helpers.projects import Project
from tests.helpers.scenes import answers, dataset_of, diagnosed, erring, labelled, validated

TEST = labelled([f"text {n}" + " but" * (n < 20) for n in range(200)])
DATASET = dataset_of(test=TEST)
WRONG_ON = {"old": 10, "close": 12, "new": 40}
MODELS = {name: answers(test=erring(TEST, np.arange(200) < n)) for name, n in WRONG_ON.items()}


def outcomes(failed=(), slices=None, **check):
    found = diagnosed(DATASET, MODELS, failed, checks=[check], slices=slices or {})
    return {result.classifier: result.passed for result in found.checks}


def test_a_floor_holds_for_every_classifier_unless_some_are_named():
    assert outcomes(metric="accuracy", min=0.94) == {"old": True, "close": True, "new": False}
    assert outcomes(metric="recall:positive", min=0.96, classifier="old") == {"old": False}
    on_slice = outcomes(metric="accuracy", min=0.5, slice="contrast")
    assert on_slice == {"old": True, "close": False, "new": False}


def test_not_worse_than_fails_on_a_significant_gap_or_past_the_margin():
    assert outcomes(not_worse_than="old") == {"close": True, "new": False}
    assert outcomes(not_worse_than="old", margin=0.005) == {"close": False, "new": False}
    assert outcomes(not_worse_than="new") == {"old": True, "close": True}


def test_what_cannot_be_evaluated_does_not_pass():
    floor = {"metric": "accuracy", "min": 0, "classifier": "old"}
    assert outcomes(["gone"], **floor | {"classifier": "gone"}) == {"gone": False}
    assert outcomes(["gone"], not_worse_than="gone", classifier="old") == {"old": False}
    assert outcomes(slices={"s": {"pattern": "zebra"}}, slice="s", **floor) == {"old": False}
    assert outcomes(split="dev", **floor) == {"old": False}
    assert outcomes(**floor | {"metric": "roc_auc"}) == {"old": False}
    assert outcomes(metric="roc_auc", not_worse_than="new", classifier="old") == {"old": False}


def test_checks_on_classifiers_or_datasets_that_did_not_run_are_left_out():
    assert outcomes(metric="accuracy", min=1, classifier=["skipped", "old"]) == {"old": False}
    assert outcomes(not_worse_than="skipped") == {}
    assert outcomes(metric="accuracy", min=1, datasets="other") == {}


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"metric": "accuracy"}, "exactly one of"),
        ({"min": 0.5}, "what the limit is on"),
        ({"metric": "acuracy", "min": 0.5}, "Did you mean 'accuracy'"),
        ({"metric": "log_loss", "min": 0.5}, "give it a ceiling"),
        ({"metric": "accuracy", "max": 0.5}, "give it a floor"),
        ({"metric": "accuracy", "min": 80}, "from 0 to 1"),
        ({"metric": "accuracy", "min": 0.5, "classifier": "neww"}, "Did you mean 'new'"),
        ({"metric": "accuracy", "min": 0.5, "slice": "negations"}, "Did you mean 'negation'"),
        ({"metric": "accuracy", "min": 0.5, "split": "dev"}, "no labelled split 'dev'"),
        ({"behaviour": "typos", "min": 0.5}, "no behavioural test 'typos'"),
        ({"behaviour": "url", "max": 5}, "from 0 to 1"),
        ({"classifier": "old", "not_worse_than": "old"}, "only with itself"),
    ],
)
def test_a_bad_check_is_refused_before_any_model_runs(check, message):
    with pytest.raises(UserError, match=f"checks.1.*{message}"):
        validated(DATASET, checks=[check], behaviour={"url": {}})


def test_a_run_reports_checks_and_failed_classifiers_in_junit(workdir):
    project = Project(workdir)
    checks = [
        {"name": "<b>\x1b[31m\uffff", "metric": "accuracy", "min": 0.999},
        {"behaviour": "url", "max": 0, "classifier": "toy"},
        {"metric": "log_loss", "max": 5, "classifier": "toy"},
    ]
    settings = {"checks": checks, "behaviour": {"url": {}}, "reporters": ["junit"]}
    assert project.run({"toy": project.toy()}, **settings).status == 1
    project.run({"toy": project.toy(), "broken": project.toy(fault="raise")}, **settings)
    root = ElementTree.parse(project.out / "junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["6", "2", "1"]
    assert "the toy broke" in root.find(".//testcase[@classname='data.broken']/error").text
    failed = root.find(".//testcase[failure]")
    assert failed.get("name") == "<b>\\x1b[31m\ufffd"
    assert "below the floor of 0.999" in failed[0].get("message")


def test_validating_and_probing_import_nothing_heavy():
    code = "import sys, harness.suite.validation; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "harness.suite.probes" in loaded.split()
    assert not {"scipy", "pandas", "pyarrow", "sklearn"} & set(loaded.split())


def test_a_check_on_one_class_names_it_and_its_rows():
    (check,) = diagnosed(
        DATASET, {"old": MODELS["old"]}, checks=[{"metric": "recall", "min": 0.9}]
    ).checks
    assert "on 200 rows, for the class 'positive', which has 100 of them" in check.message


@pytest.mark.parametrize(
    ("counts", "refused"),
    [((100, 100), True), ((101, 100), True), ((9, 5), True), ((170, 30), False)],
)
@pytest.mark.parametrize("check", [{"metric": "recall", "min": 0}, {"not_worse_than": "rule"}])
def test_a_check_never_rests_on_a_positive_class_that_near_equal_counts_chose(
    project, counts, refused, check
):
    rows = [
        (f"text {n}", label)
        for label, count in zip("ab", counts, strict=True)
        for n in range(count)
    ]
    project.write_split("test", rows)
    data = {"plugin": "files", "test": "test.csv"}
    rule = {"plugin": "rule", "names": ["a", "b"]}

    def run(**more):
        return project.run(
            {"rule": rule, "same": rule},
            datasets={"data": data | more},
            checks=[check],
            metrics=["recall"],
        )

    if refused:
        with pytest.raises(UserError, match=r"checks\.1.*recall:b"):
            run()
    assert run(**{"positive": "a"} if refused else {}).status == 0


def test_a_check_that_no_classifier_can_take_does_not_vanish(project):
    floor = {"metric": "accuracy", "min": 0, "datasets": "other"}
    datasets = {"data": project.data, "other": project.data}
    with pytest.raises(UserError, match="no classifier to check runs on 'other'"):
        project.run({"rule": {"datasets": ["data"]}}, datasets=datasets, checks=[floor])

    (project.folder / "theirs.txt").write_text("good\n" * 200)
    stored = {"theirs": {"plugin": "predictions", "test": "theirs.txt"}}
    settings = {"behaviour": {"url": {}}, "checks": [{"behaviour": "url", "max": 1}]}
    results = project.run(stored, **settings)
    assert results.status == 1
    assert "being a file of predictions" in results.dataset().diagnostics.checks[0].message
    assert project.run(stored | {"rule": {}}, {"only": ["theirs"]}, **settings).status == 0


def test_a_check_is_on_the_rows_that_its_classifiers_have_not_learnt():
    wrong = (np.arange(200) >= 100) & (np.arange(200) < 150)
    models = {
        "old": answers(test=erring(TEST, np.arange(200) % 4 == 0)),
        "half": answers(test=erring(TEST, wrong), trained_on=TEST.texts[:100]),
        "all": answers(test=erring(TEST, False), trained_on=TEST.texts),
    }
    checks = [{"metric": "accuracy", "min": 0.7}, {"not_worse_than": "all", "classifier": "old"}]
    audit = {"near_duplicates": False}
    old, half, memorised, rival = diagnosed(DATASET, models, checks=checks, audit=audit).checks
    assert (old.passed, half.passed, memorised.passed) == (True, False, False)
    assert half.message.startswith("accuracy is 0.5000") and "without 100 rows" in half.message
    assert "all may have learnt all of these rows" in rival.message
