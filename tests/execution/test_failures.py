"""A classifier that raises, crashes, hangs or returns nonsense fails alone."""

import harness
from tests.helpers.projects import TOYS, cli


def test_each_bad_classifier_fails_alone(project):
    faults = {
        "raise": "RuntimeError: the toy broke",
        "crash": "SIGABRT",
        "fork": "SIGABRT",
        "facts": "history",
        "hang": "timeout of 2 s",
        "short": "The plugin 'toy', on test: It returned 199 predictions for 200 texts",
        "nan": "NaN",
        "label": "'maybe'",
    }
    classifiers = {fault: {"plugin": "toy", "fault": fault} for fault in (*faults, "print")}
    classifiers["hang"]["timeout"] = 2
    done = cli("run", project.suite(classifiers, splits=["test"]), "--out", project.out)
    assert done.returncode == 3
    assert "chatter" in done.stderr and "chatter" not in done.stdout
    data = harness.load(project.out).dataset()
    assert data.rankings["test"].order == ["print"]
    for fault, message in faults.items():
        assert message in data.classifier(fault).failure.message
    assert "in misbehave" in data.classifier("raise").failure.traceback
    assert str(TOYS.parent) not in (project.out / "results.json").read_text()
