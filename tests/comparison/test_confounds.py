"""A comparison says what else differs between the two runs."""

import pytest

import harness
from tests.helpers.projects import generated_rows


def run(project, out, **settings):
    return project.run({"toy": project.toy()}, {"out": project.folder / out}, **settings)


def test_test_rows_that_entered_train_are_in_the_verdict(project):
    base = run(project, "base")
    project.write_split("train", generated_rows(300, 0) + generated_rows(200, 2)[:80])
    verdict = harness.compare(base, run(project, "new")).verdict
    assert "80 of the 200 compared rows are in train in the new run, against 0" in verdict[-1]
    assert not any("leak" in sentence for sentence in harness.compare(base, base).verdict)


def test_a_test_split_that_lost_its_labels_is_other_data(project):
    base = run(project, "base")
    project.write_split("test", [row[:1] for row in generated_rows(200, 2)], header=("text",))
    with pytest.raises(harness.UserError, match="no labels in the new run"):
        harness.compare(base, run(project, "new"))


def test_falling_back_to_dev_is_noted(project):
    comparison = harness.compare(run(project, "base"), run(project, "new", splits=["dev"]))
    assert comparison.notes == ["data is compared on dev, since only one run scored test."]


@pytest.mark.parametrize("change", [{}, {"folds": 2}, {"split_seed": 1}])
def test_other_folds_are_noted(project, change):
    data = {"plugin": "files", "path": "train.csv"}
    base = run(project, "base", datasets={"data": data})
    notes = harness.compare(base, run(project, "new", datasets={"data": data | change})).notes
    assert ["The folds" in note for note in notes] == [True] * bool(change)
