"""A real scheduler and two worker processes on loopback, each with a cache of its own."""

import json
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import Client

import harness
from tests.helpers.projects import TOYS, generated_rows, logged, wait_for

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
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


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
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
        yield SimpleNamespace(address=address, scheduler=processes[0], second=processes[-1])
    finally:
        for process in processes:
            process.kill()
            process.wait()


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


def test_a_worker_killed_midway_changes_nothing(project, cluster):
    project.write_split("test", generated_rows(6 * 2048, 3))
    classifiers = {"toy": project.toy(noise=0.3, costly=True, pause=0.3)}

    def kill_one():
        wait_for(lambda: logged(project) >= 4)
        cluster.second.kill()

    killer = threading.Thread(target=kill_one)
    killer.start()
    spread = project.run(classifiers, {"scheduler": cluster.address, "cache": False})
    killer.join()
    assert cluster.second.wait() != 0
    assert_same(spread, project.run({"toy": {"noise": 0.3, "costly": True}}), classifiers)


def test_a_scheduler_that_dies_is_a_clear_error(project, cluster):
    def kill_it():
        wait_for(lambda: logged(project) >= 1)
        cluster.scheduler.kill()

    threading.Thread(target=kill_it).start()
    with pytest.raises(harness.UserError, match="The scheduler is gone"):
        project.run({"toy": project.toy(pause=2)}, {"scheduler": cluster.address})


def test_an_address_that_is_no_scheduler_is_a_clear_error(project):
    with pytest.raises(harness.UserError, match="No Dask scheduler answers"):
        project.run({"rule": {}}, {"scheduler": "nonsense://127.0.0.1:1"})
