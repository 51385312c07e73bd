"""Models in different folders each import their own modules, whatever those are called."""

import shutil
import sys

import pytest

import harness

ANSWER = "def predict(texts):\n    return [LABEL] * len(texts)\n"
# For each way to import: the model's file, and where its helper lies.
MODELS = {
    "at the top": ("from rules import LABEL\n" + ANSWER, "rules.py"),
    "when called": (
        "def predict(texts):\n    import rules\n    return [rules.LABEL] * len(texts)\n",
        "rules.py",
    ),
    "a package": ("from kit import LABEL\n" + ANSWER, "kit/__init__.py"),
    "a plain folder": ("from kit.rules import LABEL\n" + ANSWER, "kit/rules.py"),
    "in child processes": (
        "import joblib, rules\ndef predict(texts):\n"
        "    return joblib.Parallel(2)(joblib.delayed(rules.label)() for _ in texts)\n",
        "rules.py",
    ),
    "a path of its own": (
        "import pathlib, sys\nsys.path.insert(0, str(pathlib.Path(__file__).parent / 'src'))\n"
        "from rules import LABEL\n" + ANSWER,
        "src/rules.py",
    ),
}
PLUGIN = """
import harness, rules

class Fixed(harness.Classifier):
    def predict(self, texts):
        return [rules.LABEL] * len(texts)

@harness.hookimpl
def harness_classifiers():
    return [harness.ClassifierPlugin("fixed", "", Fixed, traits=harness.Traits(trains=False))]
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def answers(results, name):
    assert results.status == 0
    return set(results.predictions(name)["prediction"])


@pytest.mark.parametrize("way", MODELS)
def test_two_versions_in_one_run(project, way):
    model, helper = MODELS[way]
    for label in ("good", "bad"):
        write(project.folder / label / "model.py", model)
        write(project.folder / label / helper, f"LABEL = {label!r}\ndef label(): return LABEL\n")
    common = {"plugin": "python", "depends_on": ["good", "bad"]}
    tables = {v: common | {"object": f"{v}/model.py:predict"} for v in ("good", "bad")}
    results = project.run(tables, {"jobs": 1})
    assert (answers(results, "good"), answers(results, "bad")) == ({"good"}, {"bad"})


@pytest.mark.parametrize("table", [{"plugin": "python", "object": "clf.model:predict"}, {}])
def test_two_suites_in_one_process(project, table):
    for label in ("good", "bad"):
        folder = project.folder / label
        write(folder / "clf" / "model.py", MODELS["at the top"][0])
        write(folder / "rules.py", f"LABEL = {label!r}\n")
        write(folder / "fixed.py", PLUGIN)
        suite = project.suite({"fixed": table}, plugins=[] if table else ["fixed.py"])
        for file in (suite, *project.folder.glob("*.csv")):
            shutil.copy(file, folder)
        assert answers(harness.run(folder / suite.name, progress=False), "fixed") == {label}


def test_the_callers_own_module_is_neither_used_nor_lost(project, monkeypatch):
    write(project.folder / "mine" / "own_rules.py", "LABEL = 'bad'\n" + ANSWER)
    write(project.folder / "v2" / "own_rules.py", "LABEL = 'good'\n")
    write(project.folder / "v2" / "model.py", "from own_rules import LABEL\n" + ANSWER)
    monkeypatch.syspath_prepend(project.folder / "mine")
    import own_rules

    path = list(sys.path)
    tables = {
        "live": own_rules.predict,
        "v2": {"plugin": "python", "object": "v2/model.py:predict"},
    }
    results = harness.run(datasets={"d": project.data}, classifiers=tables, jobs=1, progress=False)
    assert (answers(results, "live"), answers(results, "v2")) == ({"bad"}, {"good"})
    assert sys.modules["own_rules"] is own_rules
    assert set(sys.path) <= set(path)


@pytest.mark.parametrize(
    "step",
    [
        "from rules import clean\n",
        "def clean(text):\n    import rules\n    return rules.clean(text)\n",
    ],
)
def test_a_preprocess_step_and_a_model_each_have_their_own(project, step):
    write(project.folder / "a" / "rules.py", "def clean(text):\n    return 'good'\n")
    write(project.folder / "a" / "step.py", step)
    write(project.folder / "b" / "rules.py", "def answer(texts):\n    return texts\n")
    write(project.folder / "b" / "model.py", "from rules import answer\n")
    table = {"plugin": "python", "object": "b/model.py:answer", "preprocess": ["a/step.py:clean"]}
    assert answers(project.run({"m": table}), "m") == {"good"}


@pytest.mark.parametrize("imported_by_caller", [False, True])
def test_a_helper_edited_between_two_runs_in_one_process(project, monkeypatch, imported_by_caller):
    plugin = PLUGIN.replace(", rules", "\nfrom edited import LABEL").replace("rules.LABEL", "LABEL")
    write(project.folder / "fixed.py", plugin)
    monkeypatch.delitem(sys.modules, "edited", raising=False)
    for label in ("good", "bad"):
        write(project.folder / "edited.py", f"LABEL = {label!r}\n")
        if imported_by_caller:
            monkeypatch.syspath_prepend(project.folder)
            __import__("edited")
        results = project.run({"fixed": {"depends_on": ["edited.py"]}}, plugins=["fixed.py"])
        assert answers(results, "fixed") == {label}
