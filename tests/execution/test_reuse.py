"""A costly or cacheable classifier is asked only about the texts that its fit has not answered."""

import pandas as pd
import pytest

from tests.helpers.checkpoints import save_tiny
from tests.helpers.projects import TOYS, generated_rows

TEST, ADDED = generated_rows(200, 2), generated_rows(10, 9)
FUNCTION = """
import json

def label(texts):
    with open("log.jsonl", "a") as log:
        print(json.dumps({"predict": len(texts)}), file=log)
    return [None if "up1" in text else "Hmm" if "up2" in text else "good" for text in texts]
"""
WATCHED = """
import dataclasses, json
import harness
from harness_plugins.classifiers import transformers

def build(options, context):
    model = transformers.build_transformer(options, context)
    for name in ("predict", "explain"):
        def logged(texts, name=name, method=getattr(model, name)):
            with open("log.jsonl", "a") as log:
                print(json.dumps({"method": name, "texts": texts}), file=log)
            return method(texts)
        setattr(model, name, logged)
    return model

@harness.hookimpl
def harness_classifiers():
    plugin = transformers.harness_classifiers()[0]
    return [dataclasses.replace(plugin, name="watched", build=build)]
"""


def rows_asked(project):
    return sum(event["predict"] for event in project.events("predict"))


@pytest.mark.parametrize("kind", ["costly", "python"])
def test_ten_added_rows_cost_ten_rows(project, kind):
    (project.folder / "mine.py").write_text(FUNCTION)
    function = {"plugin": "python", "object": "mine.py:label", "depends_on": [], "unknown": "wrong"}
    models = {"model": project.toy(costly=True) if kind == "costly" else function}
    project.run(models)
    assert rows_asked(project) == 600
    project.write_split("test", [*ADDED, *TEST[::-1], *ADDED])
    reused = project.run(models)
    assert rows_asked(project) == 10
    fresh = project.run(models, {"cache": False, "out": "fresh"})
    pd.testing.assert_frame_equal(reused.predictions("model"), fresh.predictions("model"))
    assert reused.dataset().diagnostics == fresh.dataset().diagnostics


def test_another_fit_or_label_map_answers_afresh(project):
    model = project.toy(costly=True)
    project.run({"model": model}, splits=["test"])
    project.write_split("train", generated_rows(300, 5))
    project.run({"model": model}, splits=["test"])
    project.run({"model": model | {"labels": {"good": "bad", "bad": "good"}}}, splits=["test"])
    assert rows_asked(project) == 3 * 200


def test_a_transformer_predicts_and_explains_only_the_added_rows(project):
    (project.folder / "watched.py").write_text(WATCHED)
    folder = save_tiny("distilbert", project.folder / "tiny")
    names = {"negative": "bad", "positive": "good"}
    models = {"watched": {"model": str(folder), "labels": names}}
    settings = {"plugins": [str(TOYS), "watched.py"], "splits": ["test"]}
    project.write_split("test", TEST[:30])
    project.run(models, **settings)
    assert {event["method"] for event in project.events("method")} == {"predict", "explain"}
    project.write_split("test", TEST[:30] + ADDED)
    assert project.run(models, **settings).status == 0
    predicted, *explained = project.events("method")
    assert predicted == {"method": "predict", "texts": [text for text, _ in ADDED]}
    assert all(set(event["texts"]) <= set(predicted["texts"]) for event in explained)
