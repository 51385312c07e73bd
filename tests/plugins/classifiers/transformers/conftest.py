import pytest
from huggingface_hub import constants

from tests.helpers.checkpoints import save_tiny
from tests.helpers.hub import Hub


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Saves a random checkpoint into `folder`, or a new one, and returns that."""

    def save(kind="distilbert", folder=None, **settings):
        return save_tiny(kind, folder or tmp_path_factory.mktemp(kind), **settings)

    return save


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub()
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    yield hub
    hub.close()
