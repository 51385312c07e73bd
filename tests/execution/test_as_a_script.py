"""In a worker, the user's code does what it would do in a script of theirs."""

import subprocess
import sys

import pytest

from tests.execution.test_isolation import answers, python, write

READS_AN_OPEN_FILE = """
FILE = open("label.txt")

class Model:
    def fit(self, texts, labels):
        self.label = FILE.read() or "bad"

    def predict(self, texts):
        return [self.label] * len(texts)

model = Model()
"""


def test_each_fit_reads_a_file_that_was_opened_on_import(project):
    write(project.folder / "label.txt", "good")
    write(project.folder / "model.py", READS_AN_OPEN_FILE)
    tables = {"m": python("model.py:model", fit=True)}
    assert answers(project.run(tables, {"jobs": 1}, train_sizes=[50]), "m") == {"good"}


SEEN = "def predict(texts):\n    keep(texts)\n    return ['good'] * len(texts)\n"
KEEPERS = {
    "an exit handler": "import atexit\nseen = []\nkeep = seen.extend\n"
    "atexit.register(lambda: open('seen.txt', 'a').write('x' * len(seen)))\n",
    "a file left open": "log = open('seen.txt', 'a')\nkeep = lambda t: log.write('x' * len(t))\n",
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_what_a_model_writes_at_its_end_is_not_lost(project, keeper):
    write(project.folder / "model.py", KEEPERS[keeper] + SEEN)
    assert project.run({"m": python("model.py:predict")}).status == 0
    assert len((project.folder / "seen.txt").read_text()) == 600


IN_A_TEMPORARY_FOLDER = """
import os, tempfile
FOLDER = tempfile.TemporaryDirectory(dir=".", prefix="scratch")

class Model:
    def fit(self, texts, labels):
        os.listdir(FOLDER.name)

    def predict(self, texts):
        return ["good"] * len(texts)

model = Model()
"""


def test_a_temporary_folder_outlives_each_fit_but_not_the_run(project):
    write(project.folder / "model.py", IN_A_TEMPORARY_FOLDER)
    tables = {"m": python("model.py:model", fit=True)}
    assert project.run(tables, {"jobs": 1}, train_sizes=[50]).status == 0
    assert not list(project.folder.glob("scratch*"))


def test_a_models_own_function_runs_in_a_pool_of_processes(project):
    write(
        project.folder / "model.py",
        "import multiprocessing\ndef one(text):\n    return 'good'\ndef predict(texts):\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "        return pool.map(one, texts)\n",
    )
    assert answers(project.run({"m": python("model.py:predict")}), "m") == {"good"}


HIDDEN_IMPORTS = {
    "a path of its own": "import sys\nsys.path.insert(0, 'lib')\nimport words\n",
    "by a string": "import importlib\nwords = importlib.import_module('lib.words')\n",
}


@pytest.mark.parametrize("way", HIDDEN_IMPORTS)
def test_nothing_is_cached_that_rests_on_a_module_outside_the_key(project, way):
    answer = "def predict(texts):\n    return [words.LABEL] * len(texts)\n"
    write(project.folder / "model.py", HIDDEN_IMPORTS[way] + answer)
    write(project.folder / "lib/words.py", "LABEL = 'good'\n")
    [model] = project.run({"m": python("model.py:predict")}).dataset().classifiers
    assert "words.py" in model.failure.message
    assert "depends_on" in model.failure.message
    for label in ("good", "bad"):
        write(project.folder / "lib/words.py", f"LABEL = {label!r}\n")
        results = project.run({"m": python("model.py:predict", depends_on=["lib"])})
        assert answers(results, "m") == {label}


def test_a_models_own_seeds_are_run_although_it_shows_no_randomness(project):
    write(
        project.folder / "model.py",
        "import random\ndef predict(texts):\n"
        "    return random.choices(['bad', 'good'], k=len(texts))\n",
    )
    results = project.run({"m": python("model.py:predict", seeds=[0, 1, 2])})
    assert results.dataset().classifiers[0].seeds == [0, 1, 2]
    by_seed = results.predictions("m").groupby("seed")["prediction"].agg(tuple)
    assert by_seed.nunique() == 3


SCRIPT = """
import harness, model, settings
for label in ("good", "bad"):
    settings.CHOSEN["label"] = label
    results = harness.run(
        datasets={"data": {"plugin": "files", "test": "test.csv"}},
        classifiers={"m": {"plugin": "python", "object": model.predict, "depends_on": []}},
        reporters=[],
        progress=False,
    )
    print(*set(results.predictions("m")["prediction"]))
"""


def test_an_object_is_scored_with_its_modules_as_the_script_left_them(project):
    write(project.folder / "settings.py", "CHOSEN = {'label': None}\n")
    write(
        project.folder / "model.py",
        "import settings\ndef predict(texts):\n"
        "    return [settings.CHOSEN['label']] * len(texts)\n",
    )
    write(project.folder / "script.py", SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout.split() == ["good", "bad"], done.stderr
