"""An output folder never loses the user's files, nor the earlier report to a failed run."""

import json
import shutil
from pathlib import Path

import pytest

import harness


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_our_stale_files_go_and_the_users_stay(project):
    project.run({"old": {"plugin": "rule"}})
    theirs = project.out / "predictions/data/notes.txt"
    theirs.write_text("mine")
    project.run({"new": {"plugin": "rule"}})
    assert {path.name for path in theirs.parent.iterdir()} == {
        "new.csv",
        "new.parquet",
        "notes.txt",
    }


def test_a_file_of_the_users_is_not_overwritten(project):
    project.out.mkdir()
    (project.out / "metrics.csv").write_text("mine")
    with pytest.raises(harness.UserError, match=r"metrics\.csv was not written by harness"):
        project.run({"rule": {}})
    assert (project.out / "metrics.csv").read_text() == "mine"


def test_a_file_of_ours_that_the_user_edited_is_kept(project):
    project.run({"rule": {}})
    (project.out / "metrics.csv").write_text("relabelled")
    project.run({"rule": {}})
    assert [file.read_text() for file in project.out.glob("metrics.edited-*.csv")] == ["relabelled"]


def test_a_manifest_cannot_name_files_outside_its_folder(project):
    project.out.mkdir()
    (project.out / "harness-files.json").write_text(json.dumps({"../train.csv": []}))
    project.run({"rule": {}})
    assert (project.folder / "train.csv").exists()


def test_a_run_in_which_all_fail_leaves_the_earlier_report(project):
    project.run({"rule": {}})
    before = snapshot(project.out)
    results = project.run({"toy": {"fault": "raise"}}, reporters=["html"])
    assert results.status == 3
    assert before.items() <= snapshot(project.out).items()
    assert "the toy broke" in (results.folder / "report.html").read_text()
    project.run({"rule": {}})
    assert not results.folder.exists()


def test_compare_does_not_take_the_earlier_report_for_a_run_that_failed(project):
    base = project.run({"toy": {}})
    project.run({"toy": {"fault": "raise"}})
    assert harness.compare(base, project.out).regressed


def test_checkpoints_and_the_suites_own_inputs_outlive_their_classifier(project):
    project.run({"toy": {"exports": True, "noise": 0.3}}, train_sizes=[50])
    first_seed = harness.load(project.out).dataset().classifier("toy").splits["test"].by_seed
    theirs = {"plugin": "predictions", "test": "out/predictions/data/toy.csv"}
    for _ in range(2):
        assert project.run({"theirs": theirs}).leaderboard.accuracy[0] == first_seed["accuracy"][0]
    assert (project.out / "models/data/toy/toy.npz").exists()


def test_a_full_disk_leaves_the_earlier_report_and_the_finished_jobs(project):
    project.run({"rule": {}})
    before = snapshot(project.out)
    with pytest.raises(harness.UserError, match="No space left"):
        project.run({"first": project.toy(), "toy": {"fault": "disk"}}, {"jobs": 1})
    assert snapshot(project.out) == before
    project.events("fit")
    project.run({"first": project.toy()})
    assert not project.log.exists()


def test_a_reporter_that_raises_does_not_cost_the_other_files(project):
    (project.folder / "bad.py").write_text(
        "import harness\n@harness.hookimpl\ndef harness_reporters():\n"
        "    return [harness.Reporter('bad', '', lambda results, destination: 1 / 0)]"
    )
    with pytest.raises(harness.UserError, match="'bad' failed: ZeroDivisionError"):
        project.run({"majority": {}}, plugins=["bad.py"], reporters=["bad", "csv"])
    assert (project.out / "metrics.csv").exists()
    before = snapshot(project.out)
    with pytest.raises(harness.UserError, match="left as it was"):
        project.run({"majority": {}}, plugins=["bad.py"], reporters=["bad"])
    assert snapshot(project.out) == before


def test_a_file_that_the_suite_reads_is_not_replaced_by_another(project):
    project.run({"toy": project.toy()})
    earlier = project.out / "predictions" / "data" / "toy.parquet"
    content, old = earlier.read_bytes(), {"plugin": "predictions", "test": str(earlier)}
    with pytest.raises(harness.UserError, match="which this run would replace"):
        project.run({"toy": project.toy(smoothing=9), "old": old})
    assert earlier.read_bytes() == content


def test_an_input_of_a_classifier_that_only_leaves_out_is_kept(project):
    project.run({"v1": {"plugin": "rule"}})
    earlier = project.out / "predictions/data/v1.csv"
    content = earlier.read_bytes()
    tables = {"old": {"plugin": "predictions", "test": str(earlier)}, "majority": {}}
    project.run(tables, {"only": ["majority"]})
    assert earlier.read_bytes() == content
    with pytest.raises(harness.UserError, match="which this run would replace"):
        project.run(tables | {"v1": project.toy()}, {"only": ["v1"]})


def test_an_input_among_the_files_of_a_failed_run_is_kept(project):
    project.run({"rule": {}})
    project.run({"toy": {"fault": "raise"}})
    seen = project.out / "failed/splits/data/rows.parquet"
    project.run({"rule": {"trained_on": [str(seen)]}})
    assert seen.exists() and not (project.out / "failed/results.json").exists()


def test_one_whole_run_can_be_loaded_at_every_moment_of_moving_files_in(project, monkeypatch):
    """A copy of the folder after each change to it is what `kill -9` would then have left."""
    old = project.run({"old": {"plugin": "rule"}, "kept": {"plugin": "majority"}}, name="old")
    moments = []

    def copying(change):
        def call(path, *arguments, **options):
            result = change(path, *arguments, **options)
            if path.is_relative_to(project.out):
                moments.append(shutil.copytree(project.out, project.folder / f"m{len(moments)}"))
            return result

        return call

    tables = {"kept": project.toy(), "new": {"plugin": "rule"}}
    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        new = project.run(tables, name="new")
    loaded = [harness.load(moment) for moment in moments]
    assert len(moments) > 10 and {run.name for run in loaded} == {"old", "new"}
    for run in loaded:
        assert run.predictions("kept").equals(
            (new if run.name == "new" else old).predictions("kept")
        )
    expected = {path.relative_to(project.out) for path in snapshot(project.out)}
    for moment in moments[::4]:
        project.run(tables, {"out": moment}, name="new")
        assert {path.relative_to(moment) for path in snapshot(moment)} == expected
