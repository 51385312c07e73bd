"""Results that a release stored open, whole, in this version."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness.results import FORMAT
from tests.helpers.projects import cli

STORED = Path(__file__).parents[1] / "stored"


def holds(whole, part):
    """Every value of `part` is in the same place in `whole`, which may have further keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_run_opens_whole_and_renders(version, workdir):
    folder = shutil.copytree(STORED / f"format-{version}", workdir / "run")
    results = harness.load(folder)
    assert holds(results.model_dump(mode="json"), json.loads((folder / "results.json").read_text()))
    stored = pd.read_parquet(folder / "predictions/data/logreg.parquet")
    assert results.predictions("logreg").equals(stored)
    assert cli("report", folder).returncode == 0
    assert "logreg" in (folder / "report.html").read_text()
    assert harness.compare(results, results).datasets[0].classifiers[0].outcome == "unchanged"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda run: run.update(later=1), "newer version.*its later"),
        (
            lambda run: run["datasets"][0]["classifiers"][0]["cost"].update(later=1),
            "newer version",
        ),
        (lambda run: run.update(format=FORMAT + 1), "newer version"),
        (lambda run: run.pop("datasets"), "damaged at datasets"),
    ],
)
def test_a_later_versions_results_are_not_called_damaged(tmp_path, edit, message):
    run = json.loads((STORED / "format-1/results.json").read_text())
    edit(run)
    (tmp_path / "results.json").write_text(json.dumps(run))
    with pytest.raises(harness.UserError, match=message):
        harness.load(tmp_path)
