"""No classifier meets the modules, or the state, of another, whatever those are called."""

import os
import shutil
import sys

import pytest

import harness
from tests.helpers.projects import cli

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


def python(source, **options):
    return {"plugin": "python", "object": source, "depends_on": [], **options}


@pytest.mark.parametrize("order", [["good", "bad"], ["bad", "good"]])
def test_classifiers_never_share_a_module(project, order):
    write(project.folder / "core.py", "LABEL = None\n")
    for label in order:
        model = "def predict(texts):\n    return [core.LABEL] * len(texts)\n"
        setting = f"import core\ncore.LABEL = core.LABEL or {label!r}\n"
        write(project.folder / f"{label}.py", setting + model)
    results = project.run({name: python(f"{name}.py:predict") for name in order}, {"jobs": 1})
    assert (answers(results, "good"), answers(results, "bad")) == ({"good"}, {"bad"})


COUNTING = """
import threading, time
if {threaded}:
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
FITS = []

class Model:
    def fit(self, texts, labels):
        FITS.append(len(texts))

    def predict(self, texts):
        return ["good" if len(FITS) == 1 else "bad"] * len(texts)

model = Model()
"""


@pytest.mark.parametrize("threaded", [False, True], ids=["forked", "unable to fork"])
def test_no_fit_meets_the_module_state_of_another(project, threaded):
    write(project.folder / "model.py", COUNTING.format(threaded=threaded))
    tables = {"m": python("model.py:model", fit=True)}
    assert answers(project.run(tables, {"jobs": 1}, train_sizes=[50]), "m") == {"good"}


def test_the_main_process_imports_no_model_package_or_step(project):
    log = "import os\nopen('pids', 'a').write(f'{os.getpid()} ')\n"
    write(project.folder / "kit/__init__.py", log)
    write(project.folder / "kit/model.py", log + "LABEL = 'good'\n" + ANSWER)
    write(project.folder / "step.py", log + "clean = str.lower\n")
    results = project.run({"m": python("kit.model:predict", preprocess=["step.py:clean"])})
    assert answers(results, "m") == {"good"}
    pids = (project.folder / "pids").read_text().split()
    assert pids and str(os.getpid()) not in pids


def test_a_model_that_crashes_on_import_is_an_error_and_not_a_crash(project):
    write(project.folder / "model.py", "import os\nos._exit(9)\n")
    with pytest.raises(harness.UserError, match=r"classifiers\.m: Its process ended with status 9"):
        project.run({"m": python("model.py:predict")})


def test_a_sibling_may_have_the_name_of_a_standard_module(project):
    for name in ("statistics", "queue"):
        write(project.folder / "m" / f"{name}.py", "LABEL = 'good'\n")
    model = "from queue import LABEL\nfrom statistics import LABEL\n" + ANSWER
    write(project.folder / "m/model.py", model)
    assert answers(project.run({"m": python("m/model.py:predict")}), "m") == {"good"}


def test_what_the_main_process_does_to_a_plugin_file_stays_there(project):
    closure = "lambda options, context: Fixed(options, context)"
    plugin = PLUGIN.replace('"", Fixed', f'"", {closure}')
    plugin += """
def spoil(text, rng):
    rules.LABEL = "bad"
    return text + "!"

@harness.hookimpl
def harness_perturbations():
    return [harness.Perturbation("spoil", "", spoil)]
"""
    write(project.folder / "fixed.py", plugin)
    write(project.folder / "rules.py", "LABEL = 'good'\n")
    path = list(sys.path)
    results = project.run({"fixed": {}}, plugins=["fixed.py"], behaviour={"spoil": {}})
    assert answers(results, "fixed") == {"good"}
    assert "rules" not in sys.modules and sys.path == path


DRAWING = """
import random
import numpy as np

def predict(texts):
    import torch
    words = list({"good", "bad"} | set("abcdefgh"))
    shares = [random.random(), np.random.rand(), torch.rand(1).item(), words.index("a") / 10]
    return [shares[row % 4] for row in range(len(texts))]
"""


def test_global_generators_are_seeded_for_each_shard(project):
    write(project.folder / "model.py", DRAWING)
    tables = {"m": python("model.py:predict", classes=["good"])}
    first, second = (
        project.run(tables, {"cache": False}, splits=splits).predictions("m")
        for splits in (["test"], ["dev", "test"])
    )
    assert first.p_good.nunique() == 4
    assert list(first.p_good) == list(second.query("split == 'test'").p_good)


def test_an_imported_sibling_is_in_the_key_and_never_stale_bytecode(project):
    write(project.folder / "model.py", MODELS["at the top"][0])
    for label in ("'good'", "'bad' "):
        write(project.folder / "rules.py", f"LABEL = {label}\n")
        os.utime(project.folder / "rules.py", (0, 0))
        results = project.run({"m": python("model.py:predict")})
        assert answers(results, "m") == {label.strip("' ")}


OWN_PATH = "import pathlib, sys\nsys.path.insert(0, str(pathlib.Path(__file__).parent / 'src'))\n"


def test_a_folder_that_a_plugin_file_adds_to_the_path_goes_with_the_run(project):
    write(project.folder / "fixed.py", OWN_PATH + PLUGIN)
    write(project.folder / "src/rules.py", "LABEL = 'good'\n")
    path = list(sys.path)
    assert answers(project.run({"fixed": {}}, plugins=["fixed.py"]), "fixed") == {"good"}
    assert "rules" not in sys.modules and sys.path == path


def test_a_step_that_would_get_the_models_module_is_an_error(project):
    write(project.folder / "a/src/rules.py", "clean = str.lower\n")
    write(project.folder / "a/step.py", OWN_PATH + "from rules import clean\n")
    write(project.folder / "b/rules.py", "clean = str.upper\nLABEL = 'good'\n")
    write(project.folder / "b/model.py", MODELS["at the top"][0])
    results = project.run({"m": python("b/model.py:predict", preprocess=["a/step.py:clean"])})
    assert "Rename one of the two" in results.dataset().classifier("m").failure.message


def test_the_command_runs_beside_a_module_named_statistics(project):
    write(project.folder / "statistics.py", "LABEL = 'good'\n")
    write(project.folder / "model.py", "from statistics import LABEL\n" + ANSWER)
    tables = {"m": python("model.py:predict"), "logreg": {"sweep": {"C": [1, 2]}}}
    assert cli("run", project.suite(tables), "--out", "out").returncode == 0
    assert answers(harness.load("out"), "m") == {"good"}
