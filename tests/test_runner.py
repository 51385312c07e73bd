"""Whole runs, against scikit-learn on the stored predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

import harness
from tests.helpers.projects import cli, generated_rows


def test_scores_are_the_mean_over_seeds_of_scikit_learns(project):
    results = project.run(
        {"toy": project.toy(noise=0.5), "rule": {}}, metrics=["macro_f1", "accuracy", "roc_auc"]
    )
    table = pd.read_csv(project.out / "metrics.csv")
    assert list(table) == [
        *("dataset", "classifier", "split", "train_size", "metric"),
        *("value", "ci_low", "ci_high", "n"),
    ]
    oracles = {
        "macro_f1": lambda rows: f1_score(rows.label, rows.prediction, average="macro"),
        "accuracy": lambda rows: accuracy_score(rows.label, rows.prediction),
        "roc_auc": lambda rows: roc_auc_score(rows.label == "good", rows.p_good),
    }
    assert len(table) == 2 * 3 * 3
    for row in table.itertuples():
        answers = results.predictions(row.classifier).query("split == @row.split")
        by_seed = [oracles[row.metric](rows) for _, rows in answers.groupby("seed")]
        assert len(by_seed) == {"toy": 3, "rule": 1}[row.classifier]
        assert row.value == pytest.approx(np.mean(by_seed))
        assert row.ci_low < row.value < row.ci_high


def test_stored_results_open_as_they_were_returned(project):
    results = project.run({"toy": project.toy()})
    stored = harness.load(project.out)
    assert stored.model_dump() == results.model_dump()
    assert stored.predictions("toy").equals(results.predictions("toy"))
    assert str(project.folder) not in json.dumps(stored.suite["datasets"])


def test_train_sizes_are_nested_stratified_and_the_same_for_all(project):
    results = project.run(
        {"a": project.toy(), "b": project.toy(smoothing=2), "rule": {}}, train_sizes=[80, 20]
    )
    fits = sorted((event["fit"] for event in project.events("fit")), key=len)
    assert [len(ids) for ids in fits] == [20, 20, 80, 80, 300, 300]
    assert fits[0] == fits[1] and fits[2] == fits[3] and set(fits[0]) < set(fits[2])
    labels = results.rows().query("split == 'train'").set_index("id").label
    assert (labels[fits[2]] == "good").mean() == pytest.approx((labels == "good").mean(), abs=0.02)
    assert set(results.metrics.train_size.dropna()) == {20, 80}
    assert {worth.against for worth in results.dataset().classifier("rule").worth} == {"a", "b"}


def test_cross_validation_answers_each_row_from_a_model_that_never_saw_it(project):
    data = {"plugin": "files", "path": "train.csv", "folds": 4}
    results = project.run({"toy": project.toy()}, datasets={"data": data})
    rows, answers = results.rows(), results.predictions("toy")
    assert list(answers.id) == list(rows.id)
    fitted = {frozenset(event["fit"]) for event in project.events("fit")}
    assert fitted == {frozenset(rows.id[rows.fold != fold]) for fold in range(4)}
    # The oracle is a plain run with one fold as its test split.
    for split, part in (("train", rows[rows.fold != 2]), ("test", rows[rows.fold == 2])):
        project.write_split(split, part[["text", "label"]].to_numpy().tolist())
    plain = project.run({"toy": project.toy()}).predictions("toy").query("split == 'test'")
    assert list(plain.p_good) == pytest.approx(list(answers.p_good[rows.fold == 2]))


def test_a_sweep_is_chosen_on_dev_and_only_its_winner_sees_test(project):
    results = project.run({"toy": project.toy(sweep={"noise": [9.0, 0.0, 3.0]})}, splits=["test"])
    toy = results.dataset().classifier("toy")
    assert [trial.options["noise"] for trial in toy.trials if trial.chosen] == [0.0]
    assert max(toy.trials, key=lambda trial: trial.dev_score).chosen
    assert toy.options["noise"] == 0.0
    assert [event["predict"] for event in project.events("predict")].count(200) == 1


def test_a_failed_trial_is_listed_and_does_not_win(project):
    results = project.run({"toy": project.toy(sweep={"fault": ["raise", ""]})})
    toy = results.dataset().classifier("toy")
    assert [(t.chosen, bool(t.error)) for t in toy.trials] == [(False, True), (True, False)]
    assert toy.splits["dev"].tuned and not toy.splits["test"].tuned


def test_an_unlabelled_split_gets_a_submission_and_dev_leads(project):
    project.write_split("test", [[text] for text, _ in generated_rows(30, 9)], header=["text"])
    results = project.run({"toy": project.toy(noise=0.5)})
    assert results.dataset().headline == "dev"
    assert "test" not in set(results.metrics.split)
    submission = pd.read_csv(project.out / "submissions/data/toy.test.csv")
    first_seed = results.predictions("toy").query("split == 'test' and seed == 0")
    assert list(submission.prediction) == list(first_seed.prediction)


def test_only_and_several_datasets(project):
    datasets = {"one": project.data, "two": project.data | {"test": "dev.csv"}}
    classifiers = {"toy": project.toy(), "rule": {"datasets": ["two"]}, "other": project.toy()}
    results = project.run(classifiers, {"only": ["toy", "rule"]}, datasets=datasets)
    board = results.leaderboard
    assert set(zip(board.dataset, board.classifier, strict=True)) == {
        *[("one", "toy"), ("two", "toy"), ("two", "rule")]
    }


def test_preprocess_applies_in_runs_and_in_predict(project):
    (project.folder / "steps.py").write_text("def swap(t): return t.replace('yay', 'up')")
    classifiers = {"rule": {"preprocess": ["lowercase", "strip_urls", "steps.py:swap"]}}
    project.write_split("test", [("YAY http://down.down/down", "good"), ("DOWN", "bad")])
    results = project.run(classifiers, splits=["test"])
    assert results.leaderboard.accuracy[0] == 1
    found = harness.predict(project.suite(classifiers), "rule", ["Yay Yay", "Down"], progress=False)
    assert list(found.prediction) == ["good", "bad"]


def test_hostile_text_stays_text_in_csv_and_terminal(project):
    name, formula = "[red]\x1b[31m../x", '=HYPERLINK("x")'
    project.write_split("test", [(formula, "good"), *generated_rows(20, 5)])
    done = cli(
        "run", project.suite({name: project.toy(), "=1+1": {"plugin": "rule"}}), "--out", "o"
    )
    assert done.returncode == 0
    assert "\x1b" not in done.stdout + done.stderr and "[red]" in done.stdout
    assert "'=1+1" in set(pd.read_csv("o/metrics.csv").classifier)
    assert pd.read_csv("o/splits/data/test.csv").text[0] == f"'{formula}"
    assert harness.load("o").rows().query("split == 'test'").text.iloc[0] == formula
    assert len(list((project.folder / "o/predictions/data").glob("*.parquet"))) == 2


def test_a_classifiers_label_map_outranks_the_values_in_the_data_file(project):
    (project.folder / "coded.csv").write_text("text,label\n" + "a b,0\nc d,1\ne f,1\n")
    (project.folder / "theirs.txt").write_text("1\n0\n0\n")
    data = {"plugin": "files", "test": "coded.csv", "labels": {"0": "bad", "1": "good"}}
    theirs = {"plugin": "predictions", "test": "theirs.txt"}
    classifiers = {"as_coded": theirs, "turned": theirs | {"labels": {"0": "good", "1": "bad"}}}
    board = project.run(classifiers, datasets={"data": data}).leaderboard
    assert dict(zip(board.classifier, board.accuracy, strict=True)) == {"turned": 1, "as_coded": 0}


def test_under_cross_validation_the_exported_model_has_seen_every_row(project):
    data = {"plugin": "files", "path": "train.csv"}
    words = project.run({"toy": {"exports": True}}, datasets={"data": data}).rows().text.str.split()
    saved = np.load(project.out / "models/data/toy/toy.npz")
    assert set(saved["words"]) == set(words.explode())


def test_predictions_are_not_joined_by_ids_that_could_mean_two_things(project):
    frame = pd.read_csv("test.csv").rename_axis("id").sample(frac=1, random_state=0)
    frame.to_csv("test.csv")
    frame.label.rename("prediction").to_csv("theirs.csv")
    theirs = {"theirs": {"plugin": "predictions", "test": "theirs.csv"}}
    data = {"plugin": "files", "test": "test.csv"}
    with pytest.raises(harness.UserError, match='set id = "id"'):
        project.run(theirs, datasets={"data": data})
    assert project.run(theirs, datasets={"data": data | {"id": "id"}}).leaderboard.accuracy[0] == 1


def test_a_submission_is_exact_and_in_the_files_own_terms(project):
    project.write_split(
        "train", [("a", "up", 1), ("b", "down", 0)], header=("key", "text", "label")
    )
    project.write_split("test", [("-x", "up up")], header=("key", "text"))
    del project.data["dev"]
    project.data |= {"id": "key", "labels": {"0": "bad", "1": "good"}}
    project.run({"rule": {}})
    assert (
        project.out / "submissions/data/rule.test.csv.txt"
    ).read_text() == "key,prediction\n-x,1\n"


@pytest.mark.parametrize(("quiet", "shown"), [(0, True), (3600, False)])
def test_a_log_that_has_been_quiet_is_told_the_step(project, monkeypatch, capsys, quiet, shown):
    monkeypatch.setattr("harness.execution.progress.QUIET_SECONDS", quiet)
    project.run({"toy": project.toy()}, {"progress": True})
    assert ("toy: fitting" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(("steps", "leaked"), [([], 0), (["strip_urls", "strip_mentions"], 50)])
def test_texts_that_preprocessing_makes_equal_are_a_leak(project, steps, leaked):
    def tweets(rows, tag):
        return [
            (f"@{tag * 9}{n} {text} https://t.co/{tag * 12}{n}", y)
            for n, (text, y) in enumerate(rows)
        ]

    project.write_split("train", tweets(generated_rows(300, 0), "ab"))
    project.write_split("test", tweets(generated_rows(50, 0) + generated_rows(99, 2), "xyz"))
    audit = project.run({"logreg": {"preprocess": steps}}).dataset().diagnostics.audit
    found = [o for o in audit.overlaps if (o.split, o.source) == ("test", "train")]
    assert sum(o.exact for o in found if o.classifier == "logreg") == leaked
