"""What is filled in when a dataset loads: the dev split and the positive class."""

import pytest

from tests.helpers.projects import generated_rows


def test_dev_is_held_out_of_train_and_the_report_says_so(project):
    del project.data["dev"]
    data = project.run({"toy": project.toy()}).dataset()
    assert (data.splits["train"].rows, data.splits["dev"].rows) == (270, 30)
    assert data.splits["dev"].made and any("held out" in note for note in data.notes)


@pytest.mark.parametrize("said", [{"positive": "bad"}, {}])
def test_a_class_that_only_a_further_split_has_leaves_f1_as_it_was(project, said):
    del project.data["positive"]
    project.data |= said
    before = project.run({"rule": {}}, metrics=["f1", "pr_auc"]).leaderboard
    project.write_split("ood", generated_rows(30, 9, ("bad", "good", "other")))
    after = project.run({"rule": {}}, metrics=["f1", "pr_auc"]).leaderboard
    assert (after.f1[0], after.pr_auc[0]) == (before.f1[0], before.pr_auc[0])


def test_positive_is_said_to_be_unused_with_three_classes(project):
    for split in ("train", "dev", "test"):
        project.write_split(split, generated_rows(90, 9, ("bad", "good", "other")))
    results = project.run({"rule": {}}, metrics=["f1", "macro_f1"])
    assert results.leaderboard.f1[0] == pytest.approx(results.leaderboard.macro_f1[0])
    assert any("`positive` is not used" in note for note in results.dataset().notes)
