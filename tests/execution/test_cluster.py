"""A real scheduler and two worker processes on loopback, each with a cache of its own."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from distributed import Client

import harness
from tests.helpers.projects import TOYS, command, generated_rows, logged, spy_on_answers, wait_for

ANSWERING = "def f(texts): return [ANSWER] * len(texts)"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
UNSAVED = """
import random
clean = str.upper

class Model:
    def fit(self, texts, labels):
        self.share = random.SystemRandom().random()

    def predict(self, texts):
        return [{"good": self.share, "bad": 1 - self.share}] * len(texts)

model = Model()
"""
WHERE = """
import os, pathlib, harness
from helper import ANSWER

class Where(harness.Classifier):
    def predict(self, texts):
        return ["good" if os.environ.get("HAS_GPU") else "bad"] * len(texts)

def moved(texts):
    return [ANSWER if "scratch" in pathlib.Path(__file__).parts else "bad"] * len(texts)

@harness.hookimpl
def harness_classifiers():
    traits = harness.Traits(trains=False, gpu=True, costly=True)
    return [harness.ClassifierPlugin("where", "", Where, traits=traits)]
"""


@contextmanager
def running_cluster(folder):
    """Its workers have a module `installed` of their own."""
    (folder / "installed.py").write_text("ANSWER = 'bad'\n" + ANSWERING)
    dask, file = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options = [*loopback, "--scheduler-file", file]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *options], **QUIET)]
    try:
        for name, gpus in (("first", 1), ("second", 0)):
            own = {"HARNESS_CACHE_DIR": str(folder / name), "HAS_GPU": "1" * gpus}
            worker = [*dask, "worker", *options, "--nthreads", "1", "--no-nanny"]
            worker += ["--local-directory", folder / "scratch", *["--resources", "GPU=1"] * gpus]
            processes.append(subprocess.Popen(worker, env=os.environ | own, cwd=folder, **QUIET))
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def assert_same(first, second, names):
    for name in names:
        ours, theirs = first.predictions(name), second.predictions(name)
        assert list(ours.prediction) == list(theirs.prediction)
        assert np.abs(ours.p_good - theirs.p_good).max() <= 1e-5


def test_serial_parallel_and_cluster_runs_agree(project, cluster):
    classifiers = {"logreg": {}, "mlp": {"seeds": [0]}, "toy": {"noise": 0.3}, "handnet": {}}
    classifiers["handnet"] = {"labels": {"negative": "bad", "positive": "good"}}
    serial = project.run(classifiers, {"jobs": 1, "cache": False})
    for options in ({"jobs": 3, "cache": False}, {"scheduler": cluster.address}):
        assert_same(serial, project.run(classifiers, options), classifiers)
    # What the cluster made is now in this machine's cache.
    assert all(model.cost.cached for model in project.run(classifiers).dataset().classifiers)


def test_files_travel_gpu_jobs_find_their_worker_and_a_crash_fails_alone(project, cluster):
    (project.folder / "helper.py").write_text("ANSWER = 'good'")
    (project.folder / "pkg").mkdir()
    (project.folder / "pkg/model.py").write_text("def f(texts): return ['good'] * len(texts)")
    (project.folder / "where.py").write_text(WHERE)
    project.write_split("test", generated_rows(3 * 2048, 3))
    classifiers = {
        "where": {},
        "moved": {"plugin": "python", "object": "where.py:moved", "depends_on": ["helper.py"]},
        "packaged": {"plugin": "python", "object": "pkg.model:f", "depends_on": ["pkg"]},
        "toy": {"fault": "crash"},
    }
    plugins = ["where.py", str(TOYS)]
    results = project.run(classifiers, {"scheduler": cluster.address}, plugins=plugins)
    assert set(results.predictions("where").prediction) == {"good"}
    assert set(results.predictions("moved").prediction) == {"good"}
    assert set(results.predictions("packaged").prediction) == {"good"}
    assert "SIGABRT" in results.dataset().classifier("toy").failure.message


def test_workers_are_sent_what_a_costly_fit_has_answered(project, cluster):
    models = {"toy": project.toy(costly=True)}
    project.run(models, splits=["test"])
    project.events("predict")
    for added in (10, 20):
        project.write_split("test", generated_rows(200 + added, 2))
        project.run(models, {"scheduler": cluster.address}, splits=["test"])
        assert [event["predict"] for event in project.events("predict")] == [10]


def test_a_plugin_file_brings_what_it_imports(project, cluster):
    (project.folder / "cues.py").write_text("ANSWER = 'bad'")
    source = TOYS.read_text().replace("import harness", "import harness, cues")
    source = source.replace("return self.misbehave(", "return [cues.ANSWER] * len(texts) or (")
    (project.folder / "own.py").write_text(source)
    results = project.run({"toy": {}}, {"scheduler": cluster.address}, plugins=["own.py"])
    assert set(results.predictions("toy").prediction) == {"bad"}


def test_a_worker_with_other_code_is_not_trusted(project, cluster, monkeypatch):
    monkeypatch.setattr("harness.execution.keys.library_version", lambda name: "0.0")
    results = project.run({"rule": {}}, {"scheduler": cluster.address})
    assert "another version of numpy" in results.dataset().classifier("rule").failure.message


@pytest.mark.parametrize("source", ["installed:f", "wrapper.py:f"])
def test_a_worker_with_another_version_of_the_users_module_is_not_trusted(
    project, cluster, monkeypatch, tmp_path_factory, source
):
    elsewhere = tmp_path_factory.mktemp("site")
    monkeypatch.syspath_prepend(elsewhere)
    (elsewhere / "installed.py").write_text("ANSWER = 'good'\n" + ANSWERING)
    (project.folder / "wrapper.py").write_text("from installed import f")
    tables = {"m": {"plugin": "python", "object": source, "depends_on": []}}
    failure = project.run(tables, {"scheduler": cluster.address}).dataset().classifier("m").failure
    assert failure.message.startswith("A worker has another version of installed.")
    assert set(project.run(tables).predictions("m").prediction) == {"good"}


def test_unsaved_fits_and_preprocessed_texts_come_back(project, cluster, monkeypatch):
    answers = spy_on_answers(monkeypatch)
    (project.folder / "mine.py").write_text(UNSAVED)
    table = {"plugin": "python", "object": "mine.py:model", "fit": True, "depends_on": []}
    tables = {"m": table | {"preprocess": ["mine.py:clean"]}}
    for splits in (["test"], ["dev", "test"]):
        results = project.run(tables, {"scheduler": cluster.address}, splits=splits)
        assert results.predictions("m").p_good.nunique() == 1
    assert answers["m"].preprocessed["train"] == [t.upper() for t, _ in generated_rows(300, 0)]


def test_a_big_file_never_fills_a_dask_workers_memory(project, cluster):
    def peak_bytes():
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)

    size = 200 << 20
    with (project.folder / "weights").open("wb") as file:
        file.truncate(size)
    (project.folder / "m.py").write_text(
        "import pathlib\nsize = pathlib.Path(__file__).with_name('weights').stat().st_size\n"
        f"ANSWER = 'good' if size == {size} else 'bad'\n{ANSWERING}"
    )
    tables = {"m": {"plugin": "python", "object": "m.py:f", "depends_on": ["weights"]}}
    with Client(cluster.address) as client:
        before = client.run(peak_bytes)
        results = project.run(tables, {"scheduler": cluster.address}, splits=["test"])
        after = client.run(peak_bytes)
    assert set(results.predictions("m").prediction) == {"good"}
    assert max(after[worker] - before[worker] for worker in after) < size * 0.75


def test_the_job_of_a_killed_client_is_stopped(project, cluster):
    def processes():
        return [p for w in cluster.workers for p in psutil.Process(w.pid).children()]

    suite = project.suite({"toy": project.toy(pause=600)})
    client = subprocess.Popen(command("run", suite, "--scheduler", cluster.address), **QUIET)
    wait_for(lambda: logged(project) >= 1)
    assert processes()
    client.kill()
    client.wait()
    wait_for(lambda: not processes(), seconds=20)


def test_a_lost_worker_changes_nothing_and_a_lost_scheduler_is_a_clear_error(project):
    def kill_after(steps, process):
        def kill():
            wait_for(lambda: logged(project) >= steps)
            process.kill()

        threading.Thread(target=kill).start()

    project.write_split("test", generated_rows(6 * 2048, 3))
    classifiers = {"toy": project.toy(noise=0.3, costly=True, pause=0.3)}
    (project.folder / "cluster").mkdir()
    with running_cluster(project.folder / "cluster") as cluster:
        kill_after(4, cluster.workers[1])
        spread = project.run(classifiers, {"scheduler": cluster.address, "cache": False})
        assert cluster.workers[1].wait() != 0
        assert_same(spread, project.run({"toy": {"noise": 0.3, "costly": True}}), classifiers)
        kill_after(logged(project) + 1, cluster.scheduler)
        with pytest.raises(harness.UserError, match="The scheduler is gone"):
            project.run({"toy": project.toy(pause=2)}, {"scheduler": cluster.address})


def test_an_address_that_is_no_scheduler_is_a_clear_error(project):
    with pytest.raises(harness.UserError, match="No Dask scheduler answers"):
        project.run({"rule": {}}, {"scheduler": "nonsense://127.0.0.1:1"})
