"""The workflow in docs/ci.md, run step by step on the merge commit of a pull request."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.helpers.checkout import ROOT
from tests.helpers.projects import Project, generated_rows

(WORKFLOW,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
STEPS = yaml.safe_load(WORKFLOW)["jobs"]["evaluate"]["steps"]
TRUE = [label for _, label in generated_rows(200, 2)]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(project, predictions):
    if predictions:
        (project.folder / "theirs.txt").write_text("\n".join(predictions))
        table = {"plugin": "predictions", "test": "theirs.txt"}
        project.suite({"theirs": table}, plugins=[], reporters=["markdown"])
    git(project.folder, "add", "--all")
    git(project.folder, "commit", "--message", "A change")


@pytest.mark.parametrize(("base", "statuses"), [(None, [0, 0, 0, 0]), (TRUE, [0, 0, 1, 0])])
def test_it_passes_without_a_base_and_fails_a_regression(workdir, base, statuses):
    (workdir / "origin").mkdir()
    project = Project(workdir / "origin")
    git(project.folder, "init", "--initial-branch", "main")
    commit(project, base)
    git(project.folder, "switch", "--create", "change")
    commit(project, ["good"] * 50 + TRUE[50:])
    git(project.folder, "switch", "main")
    git(project.folder, "merge", "--no-ff", "change", "--message", "Merge")
    depth = str(STEPS[0]["with"]["fetch-depth"])
    git(workdir, "clone", "--depth", depth, project.folder.as_uri(), "checkout")

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": str(workdir / "summary")}
    scripts = [step["run"] for step in STEPS if not step.get("run", "pip").startswith("pip")]
    assert statuses == [
        subprocess.run(
            ["bash", "-ec", script], cwd=workdir / "checkout", env=environment
        ).returncode
        for script in scripts
    ]
