"""Which jobs run side by side on one machine, and which share a process."""

import sys
import threading
import time
from importlib import import_module
from types import SimpleNamespace

import psutil
import pytest

import harness
from harness.execution import local, worker
from harness.results import Failure
from tests.helpers.projects import generated_rows


@pytest.mark.parametrize(("room", "expected"), [(0.5, 1), (1.9, 1), (2.1, 2), (100, 3)])
def test_jobs_run_together_only_while_their_memory_fits(project, monkeypatch, room, expected):
    """`room` is the usable memory, in jobs. One job runs even where it does not fit."""
    characters = sum(len(text) for text, _ in generated_rows(300, 0))
    available = room * (400 * 2**20 + 30 * characters) / 0.8
    monkeypatch.setattr(
        "psutil.virtual_memory", lambda: SimpleNamespace(available=available, total=1)
    )
    running, peaks, lock = [], [], threading.Lock()

    def pretend(self, parcel, threads, report):
        with lock:
            running.append(parcel)
            peaks.append(len(running))
        time.sleep(0.2)
        with lock:
            running.pop()
        return Failure(message="Only pretended.")

    monkeypatch.setattr(local.Worker, "run", pretend)
    project.run({f"m{n}": project.toy(smoothing=n + 1) for n in range(4)}, {"jobs": 3})
    assert (len(peaks), max(peaks)) == (4, expected)


def test_stateless_plugins_share_a_process_and_others_do_not(project, monkeypatch):
    loads, load = [], worker.Worker._load

    def counting(self, folders, plugin_files, timeout):
        loads.append(len(plugin_files))
        return load(self, folders, plugin_files, timeout)

    monkeypatch.setattr(worker.Worker, "_load", counting)
    tables = {"majority": {}, "toy": {"noise": 0.1}, "perceptron": {}, "rule": {}}
    assert project.run(tables, {"jobs": 1}).status == 0
    assert sorted(loads) == [0, 1, 1]


PROCESSES = """
import os, sys, types, harness

class Options(harness.Options):
    does: str

class Model(harness.Classifier):
    def predict(self, texts):
        open("pids", "a").write(f"{os.getpid()} ")
        if self.options.does == "raise":
            raise RuntimeError("CUDA error")
        if self.options.does == "use a GPU":
            cuda = types.SimpleNamespace(is_initialized=lambda: True)
            sys.modules["torch"] = types.SimpleNamespace(cuda=cuda, manual_seed=int)
        return ["good"] * len(texts)

@harness.hookimpl
def harness_classifiers():
    traits = harness.Traits(trains=False, stateless=True)
    return [harness.ClassifierPlugin("installed", "", Model, Options, traits)]
"""


@pytest.mark.parametrize(
    ("does", "kept"), [("answer", True), ("raise", False), ("use a GPU", False)]
)
def test_a_process_that_failed_or_holds_a_gpu_ends_with_its_job(project, monkeypatch, does, kept):
    (project.folder / "processes.py").write_text(PROCESSES)
    monkeypatch.syspath_prepend(project.folder)
    plugin, alive, run = import_module("processes"), [], worker.Worker.run

    def watching(*arguments):
        failure = run(*arguments)
        alive.append(psutil.pid_exists(int((project.folder / "pids").read_text().split()[-1])))
        return failure

    monkeypatch.setattr(worker.Worker, "run", watching)
    harness.plugin_manager.register(plugin)
    try:
        project.run({"installed": {"does": does}})
    finally:
        harness.plugin_manager.unregister(sys.modules.pop("processes"))
    assert alive == [kept]
