"""Fixtures shared by all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and OpenMP threads that spin for a busy core make torch ten times as slow.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Keeps every test out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty working folder, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(tmp_path / ".cache"))
    return tmp_path


@pytest.fixture(scope="session")
def unavailable():
    """Call with a reason to skip a test whose input cannot be had. CI fails it instead."""
    return pytest.fail if os.environ.get("HARNESS_TESTS_NO_SKIP") else pytest.skip


@pytest.fixture(scope="session")
def corpus(unavailable):
    """Loads a corpus by its plugin's name."""
    from harness import UserError
    from harness.suite.datasets import load_dataset

    loaded = {}

    def load(name):
        if name not in loaded:
            try:
                loaded[name] = load_dataset(name)
            except UserError as error:
                unavailable(str(error))
        return loaded[name]

    return load


@pytest.fixture(scope="session")
def reference(unavailable):
    """Finds a published model's predictions in `HARNESS_REFERENCE_DIR`."""

    def find(name):
        path = Path(os.environ.get("HARNESS_REFERENCE_DIR", "reference"), name).resolve()
        if not path.exists():
            unavailable(f"{name} is not in HARNESS_REFERENCE_DIR.")
        return path

    return find


@pytest.fixture
def project(workdir):
    from tests.helpers.projects import Project

    return Project(workdir)


@pytest.fixture
def server():
    """A chat endpoint on this machine."""
    from tests.helpers.chat_server import chat_server

    with chat_server() as running:
        yield running
