"""Users' text in the log of a CI job."""

import re

from tests.helpers.projects import cli

COMMAND = re.compile(r"^\s*::|##\[|##vso\[", re.MULTILINE)
NAME = "a\n::error::b\n##[error]c ##vso[task.complete]d"


def test_no_line_of_a_run_is_a_ci_command(project):
    # Repeated, so that wrapping puts one at the start of a line.
    check = {"name": NAME + " ::warning::e" * 20, "metric": "accuracy", "min": 0.99}
    classifiers = {name: {"plugin": "majority"} for name in ("::error::first", NAME)}
    done = cli("run", project.suite(classifiers, checks=[check]), "--jobs", 1)
    assert done.returncode == 1
    assert "error::first" in done.stdout
    assert "task.complete" in done.stderr
    assert COMMAND.findall(done.stdout + done.stderr) == []


def test_no_line_of_an_error_is_a_ci_command(project):
    check = {"name": NAME, "metric": "accuracy", "min": 0.5, "classifier": NAME}
    done = cli("run", project.suite({"majority": {}}, checks=[check]))
    assert done.returncode == 2
    assert "task.complete" in done.stderr
    assert COMMAND.findall(done.stderr) == []
