"""Stored results that cannot be opened get a clear error."""

import json

import pytest

import harness


def test_damaged_or_newer_results_are_refused(project):
    project.run({"rule": {}})
    file = project.out / "results.json"
    stored = json.loads(file.read_text())
    other_run = stored | {"name": "another"}
    for content, message in [
        ("{", "damaged"),
        (json.dumps(stored | {"format": 99}), "format 99"),
        (json.dumps(stored | {"datasets": [{}]}), "damaged at datasets.0"),
        (json.dumps(other_run), "from another run"),
    ]:
        file.write_text(content)
        with pytest.raises(harness.UserError, match=message):
            harness.load(project.out)
