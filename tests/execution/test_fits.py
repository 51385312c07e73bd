"""All of a classifier's answers come from one fit, even if no two fits of it are alike."""

import shutil
import threading
import time

import pytest

import harness
from harness.support.cache import Cache
from tests.helpers.projects import generated_rows

# Its probability tells its fit from every other. It answers "dev" only while a file lets it.
UNSEEDED = """
import os, random, harness

class Options(harness.Options):
    saves: bool = False

class Unseeded(harness.Classifier):
    def fit(self, train, dev, seed):
        self.share = random.SystemRandom().random()
        open("fits", "a").write(".")

    def predict(self, texts):
        if len(texts) == 200 and os.path.exists("interrupt"):
            os.abort()
        return [[1 - self.share, self.share]] * len(texts)

    def save(self, folder):
        if self.options.saves:
            (folder / ".share").write_text(repr(self.share))

    def load(self, folder):
        self.share = float((folder / ".share").read_text())

@harness.hookimpl
def harness_classifiers():
    traits = harness.Traits(fingerprint="")
    return [harness.ClassifierPlugin("unseeded", "", Unseeded, Options, traits)]
"""
DRAWING = """
import numpy as np

class Model:
    def fit(self, texts, labels):
        self.answers = np.random.choice(["bad", "good"], 50)

    def predict(self, texts):
        return [self.answers[len(text.split()[0]) + ord(text.lower()[0]) % 20] for text in texts]

model = Model()
"""


@pytest.fixture
def share(project):
    """Runs it, and returns the one probability that all of its answers must have."""
    (project.folder / "unseeded.py").write_text(UNSEEDED)

    def run(table=None, **settings):
        results = project.run({"unseeded": table or {}}, plugins=["unseeded.py"], **settings)
        (found,) = set(results.predictions("unseeded").p_good)
        return found

    return run


def fits(project):
    return len((project.folder / "fits").read_text())


def test_a_refit_for_one_new_split_answers_them_all(project, share):
    first = share(splits=["test"])
    second = share()
    assert first != second
    assert (share(splits=["test"]), share(), fits(project)) == (first, second, 2)


def test_an_interrupted_fit_is_not_completed_by_another(project, share):
    (project.folder / "interrupt").touch()
    assert project.run({"unseeded": {}}, plugins=["unseeded.py"]).status == 3
    (project.folder / "interrupt").unlink()
    share()
    assert fits(project) == 2


def test_a_saved_model_answers_new_rows_until_it_is_pruned(project, share):
    first = share({"saves": True}, splits=["test"])
    assert share({"saves": True}, splits=["dev", "test"]) == first
    shutil.rmtree(project.folder / ".cache/entries/models")
    assert share({"saves": True}) != first


def test_two_jobs_that_race_for_one_fit_each_have_their_own(project):
    (project.folder / "unseeded.py").write_text(UNSEEDED)
    project.write_split("other", generated_rows(30, 7))
    data = {key: value for key, value in project.data.items() if key != "other"}
    datasets = {"one": data, "two": data | {"test": "other.csv"}}
    for _ in range(2):
        results = project.run(
            {"unseeded": {}}, {"jobs": 2}, plugins=["unseeded.py"], datasets=datasets
        )
        assert [results.predictions("unseeded", name).p_good.nunique() for name in datasets] == [
            1,
            1,
        ]
    assert fits(project) == 2


def test_a_behavioural_test_added_later_meets_the_same_model(project):
    (project.folder / "model.py").write_text(DRAWING)
    tables = {"m": {"plugin": "python", "object": "model.py:model", "fit": True, "depends_on": []}}
    first = project.run(tables)
    checks = [{"behaviour": "case", "max": 0.001}]
    second = project.run(tables, behaviour={"case": {}}, checks=checks)
    assert second.status == 0 and len(second.dataset().diagnostics.checks) == 1
    assert second.predictions("m").equals(first.predictions("m"))
    assert project.run(tables, {"cache": False}).predictions("m").equals(first.predictions("m"))


def test_waiting_for_another_runs_lock_does_not_count_towards_the_timeout(project):
    project.run({"toy": {}}, splits=["test"])
    cache = Cache(harness.cache_dir())
    (key,) = (path.name for path in cache.path("fits", "").iterdir())
    locked = threading.Event()

    def hold():
        with cache.lock(key):
            locked.set()
            time.sleep(5)

    holder = threading.Thread(target=hold)
    holder.start()
    locked.wait()
    assert project.run({"toy": {"timeout": 2}}).status == 0
    holder.join()


@pytest.mark.parametrize(("size", "curve"), [(400, []), (399, [399])])
def test_every_fold_has_each_train_size(project, size, curve):
    project.write_split("train", generated_rows(501, 0))
    data = {"plugin": "files", "path": "train.csv", "folds": 5}
    results = project.run({"majority": {}}, datasets={"data": data}, train_sizes=[size])
    assert list(results.metrics.train_size.dropna()) == curve
