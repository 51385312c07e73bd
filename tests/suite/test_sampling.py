"""A dataset's `sample`."""

import csv

import numpy as np
import pytest

import harness
from harness.suite.datasets import load_dataset
from harness.suite.sampling import sampled_rows, sampling_order
from tests.helpers.projects import generated_rows


def test_samples_are_nested_and_survive_edits():
    texts = [text for text, _ in generated_rows(300, 0)]

    def chosen(texts, size, seed=0):
        return {texts[row] for row in sampled_rows(harness.Split(texts), size, seed)}

    assert chosen(texts, 20) < chosen(texts, 50) == chosen(texts[::-1], 50) != chosen(texts, 50, 1)
    assert len(chosen(texts, 50) - chosen(texts[10:], 50)) <= 10


def test_copies_of_a_text_are_drawn_independently():
    split = harness.Split(["same"] * 500 + list(map(str, range(500))))
    assert 30 < (sampled_rows(split, 100, 0) < 500).sum() < 70


def test_added_rows_leave_the_others_in_their_order():
    longer = np.argsort(sampling_order(1010))
    assert longer[longer < 1000].tolist() == np.argsort(sampling_order(1000)).tolist()


def test_train_and_unlabelled_splits_stay_whole(project):
    project.write_split("test", [(text,) for text, _ in generated_rows(200, 2)], ["text"])
    dataset = load_dataset(**project.data, sample=30)
    assert {k: len(v) for k, v in dataset.splits.items()} == {"train": 300, "dev": 30, "test": 200}
    assert "sample of 30 of dev's 100 rows" in dataset.notes[-1]


@pytest.mark.parametrize("folds", [False, True])
def test_a_sample_has_the_whole_runs_answers(project, folds):
    if folds:
        project.data = {"plugin": "files", "path": "train.csv", "folds": 3}
    models = {"toy": project.toy(), "perceptron": {}}
    whole = project.run(models, {"out": "whole"}, seeds=[0])
    project.events("fit")
    project.data["sample"] = 40
    sampled = project.run(models, seeds=[0])
    assert not project.events("fit")
    for name in models:
        ours, all_ = (r.predictions(name).query("split == 'test'") for r in (sampled, whole))
        assert len(ours) == 40
        assert ours.prediction.tolist() == all_.set_index("id").prediction[ours.id].tolist()
    with pytest.raises(harness.UserError, match="and the new run 40"):
        harness.compare(whole, sampled)


def test_stored_predictions_may_cover_the_split_or_the_sample(project):
    project.data["sample"] = 40
    dataset = load_dataset(**project.data)
    models = {}
    for name, data in {"whole": dataset.unsampled, "sample": dataset}.items():
        with (project.folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["prediction"], *zip(data.splits["test"].labels)])
        models[name] = {"plugin": "predictions", "test": f"{name}.csv"}
    scored = project.run(models).dataset().classifiers
    assert [model.splits["test"].scores["accuracy"].value for model in scored] == [1, 1]


def test_a_copy_outside_the_sample_is_still_a_leak(project):
    texts = [" ".join(f"w{row}x{word}" for word in range(30)) for row in range(60)]
    labels = ["bad", "good"] * 30
    rows = [(text + end, y) for end in ("", " too") for text, y in zip(texts, labels, strict=True)]
    project.write_split("train", rows)
    project.data = {"plugin": "files", "path": "train.csv", "folds": 3, "sample": 10}
    dataset = load_dataset(**project.data)
    fold = dict(zip(dataset.unsampled.splits["test"].texts, dataset.unsampled.folds, strict=True))
    stems = [text.removesuffix(" too") for text in dataset.splits["test"].texts]
    leaked = sum(fold[stem] != fold[stem + " too"] for stem in stems)
    overlaps = project.run({"majority": {}}).dataset().diagnostics.audit.overlaps
    assert 0 < leaked == sum(o.near for o in overlaps if o.source != o.split)
