"""A bad suite gets one clear message before any model runs."""

import pytest

import harness
from tests.helpers.projects import generated_rows

CASES = {
    "top-level key": ({}, {"metrcs": ["f1"]}, "metrcs: unknown key. Did you mean 'metrics'?"),
    "nested key": ({}, {"checks": [{"mn": 0.5}]}, "checks.1.mn: unknown key. Did you mean 'min'?"),
    "option": ({"x": {"plugin": "toy", "smothing": 1}}, {}, "x.smothing: unknown key. Did you"),
    "common key": ({"rule": {"timout": 1}}, {}, "Did you mean 'timeout'?"),
    "option's type": ({"x": {"plugin": "toy", "noise": "lots"}}, {}, "x.noise: should be a valid"),
    "plugin": ({"logregg": {}}, {}, "Did you mean 'logreg'?"),
    "dataset": ({}, {"datasets": {"banking7": {}}}, "Did you mean 'banking77'?"),
    "metric": ({}, {"metrics": ["acuracy"]}, "Did you mean 'accuracy'?"),
    "metric's class": ({}, {"metrics": ["recall:god"]}, "Did you mean 'good'?"),
    "reporter": ({}, {"reporters": ["htm"]}, "Did you mean 'html'?"),
    "split": ({}, {"splits": ["tset"]}, "Did you mean 'test'?"),
    "step": ({"rule": {"preprocess": ["strip_url"]}}, {}, "Did you mean 'strip_urls'?"),
    "file": ({"rule": {"trained_on": ["trian.csv"]}}, {}, "Did you mean 'train.csv'?"),
    "seed twice": ({}, {"seeds": [1, 1]}, "1 is listed twice"),
    "too many labels": ({}, {"train_sizes": [301]}, "301 is more than the 300 rows"),
    "swept and set": ({"toy": {"noise": 1, "sweep": {"noise": [1, 2]}}}, {}, "both set and swept"),
    "names in two cases": ({"FINE": {"plugin": "rule"}}, {}, "differ only in case"),
    "empty name": ({"": {"plugin": "rule"}}, {}, "an empty name"),
    "numbered labels": (
        {"rule": {"names": ["LABEL_0", "LABEL_1"]}},
        {},
        "are 'LABEL_0', 'LABEL_1', and the corpus's are 'bad', 'good'",
    ),
    "label map": ({"rule": {"labels": {"bad": "baad"}}}, {}, "Did you mean 'bad'?"),
}


@pytest.mark.parametrize(("classifiers", "settings", "message"), CASES.values(), ids=CASES)
def test_a_bad_suite_is_refused_before_any_model_runs(project, classifiers, settings, message):
    with pytest.raises(harness.UserError) as caught:
        project.run({"fine": project.toy(), **classifiers}, **settings)
    assert message in str(caught.value)
    assert not project.log.exists() and not project.out.exists()


def test_one_class_to_train_on_is_refused(project):
    project.write_split("train", generated_rows(20, 0, ("bad",)))
    with pytest.raises(harness.UserError, match="every row of train is 'bad'"):
        project.run({"toy": {}})


def test_a_suite_saved_by_notepad_reads_the_same(project):
    suite = project.suite({"rule": {}})
    suite.write_bytes(b"\xef\xbb\xbf" + suite.read_bytes().replace(b"\n", b"\r\n"))
    assert harness.run(suite, progress=False).status == 0


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"classifier": "rule", "datasets": "b", "metric": "f1", "min": 0.9}, "does not run on"),
        ({"classifier": "rule", "not_worse_than": "majority"}, "share no dataset"),
        ({"not_worse_than": "majority"}, "share no dataset"),
    ],
)
def test_a_check_that_could_never_run_is_refused(project, check, message):
    classifiers = {"rule": {"datasets": ["a"]}, "majority": {"datasets": ["b"]}}
    with pytest.raises(harness.UserError, match=message):
        project.run(classifiers, datasets=dict.fromkeys("ab", project.data), checks=[check])


def test_what_cannot_be_swept_or_be_a_metric_says_what_to_do(project):
    with pytest.raises(harness.UserError, match="a classifier of its own"):
        project.run({"rule": {"sweep": {"preprocess": [[], ["lowercase"]]}}})
    with pytest.raises(harness.UserError, match="a file named in `plugins`"):
        harness.run(project.suite({"rule": {}}), metrics=[len])
