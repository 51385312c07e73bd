"""The cache key covers every file of the core that can shape an answer."""

from pathlib import Path

import grimp
import pytest

import harness
from harness import Traits
from harness.execution import keys
from harness.suite.registry import Registry

# A job imports these too, but they store, describe or word things, and compute no answer.
NEUTRAL = ("support/", "results", "contract/options", "contract/plugin", "wording")


def test_the_list_holds_all_that_a_job_imports():
    graph = grimp.build_graph("harness", exclude_type_checking_imports=True, cache_dir=None)
    imported = graph.find_upstream_modules("harness.execution.work")
    files = {name.removeprefix("harness.").replace(".", "/") + ".py" for name in imported}
    # Plugins that hold out rows of their own call the splitter.
    expected = {"execution/work.py", "splitting.py"}
    expected |= {file for file in files if not file.startswith(NEUTRAL)}
    assert set(keys.CORE_FILES) == expected


def test_a_missing_core_file_is_an_error(monkeypatch):
    monkeypatch.setattr(keys, "CORE_FILES", (*keys.CORE_FILES, "moved.py"))
    with pytest.raises(FileNotFoundError, match=r"moved\.py"):
        keys.code_of(Registry.load().classifiers["majority"], Traits())


def test_a_missing_path_has_no_digest(tmp_path):
    with pytest.raises(FileNotFoundError):
        harness.digest(Path(tmp_path, "absent"))
