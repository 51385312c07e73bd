import pytest

import harness
import harness.testing
from harness_plugins.classifiers.llm import sending


@pytest.fixture
def llm(server, monkeypatch):
    """Builds the classifier in this process, for the test's server."""
    monkeypatch.setattr(sending, "FIRST_BACKOFF", 0.01)

    def build(labels=("bad", "good"), **options):
        dataset = harness.Dataset({}, labels)
        options = {"model": "toy", "base_url": server.url} | options
        return harness.testing.build("llm", dataset, **options)

    return build
