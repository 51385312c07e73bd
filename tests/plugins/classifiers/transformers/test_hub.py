"""Hub names, with the real client and a local server."""

import pytest
from huggingface_hub import constants

from harness import Context, UserError
from tests.helpers.checkpoints import (
    build,
    edit_json,
    tiny_tokenizer,
    traits,
    unmodified,
)


def test_only_the_files_needed_are_fetched_and_only_once(hub, tiny, caplog):
    folder = hub.models["owner/model"] = tiny()
    for unwanted in ("pytorch_model.bin", "tf_model.h5", "training_args.bin", "handler.py"):
        (folder / unwanted).touch()
    first = traits("transformer", model="owner/model")
    assert first.fingerprint == "a" * 40
    wanted = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    assert sorted(hub.fetched) == wanted
    assert not caplog.records
    hub.requests.clear()
    assert traits("transformer", model="owner/model") == first
    assert not hub.requests


def test_a_revision_has_its_own_fingerprint_to_which_jobs_are_held(hub, tiny):
    hub.models["owner/model"] = tiny()
    traits("transformer", model="owner/model")
    assert traits("transformer", model="owner/model", revision="v2").fingerprint == "b" * 40
    job = build("transformer", Context(("a", "b"), fingerprint="b" * 40), model="owner/model")
    assert job.checkpoint.folder.name == "b" * 40


def test_an_interrupted_download_of_shards_is_finished(hub, tiny):
    folder = hub.models["owner/model"] = tiny()
    build("transformer", model=folder).network.model.save_pretrained(folder, max_shard_size="8KB")
    (folder / "model.safetensors").unlink(missing_ok=True)
    hub.fails_at = max(path.name for path in folder.glob("model-*"))
    with pytest.raises(UserError, match="could not be downloaded"):
        traits("transformer", model="owner/model")
    hub.fails_at = None
    assert len(build("transformer", model="owner/model").predict(["a film"]).probabilities) == 1


def test_an_unknown_or_unreachable_model_says_what_to_do(hub, monkeypatch):
    with pytest.raises(UserError, match=r"'owner/modle' is neither.*Check the spelling"):
        traits("transformer", model="owner/modle")
    with pytest.raises(UserError, match="neither a folder beside the suite nor a Hub name"):
        traits("transformer", model="runs/first/best")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match=r"not on this machine.*offline"):
        traits("transformer", model="owner/model")


@pytest.mark.parametrize("stalls_at", ["/api/", "/tree/"])
def test_a_hub_that_stalls_is_given_up_on(stalls_at, hub, tiny, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.2)
    monkeypatch.setattr("time.sleep", lambda _: None)  # Between the client's retries.
    hub.models["owner/model"], hub.stalls_at = tiny(), stalls_at
    with pytest.raises(UserError, match=r"could not be downloaded.*timed out"):
        traits("transformer", model="owner/model")


@pytest.mark.parametrize("named_in", ["card", "config"])
def test_the_base_models_tokenizer_stands_in(named_in, hub, tiny):
    hub.models["owner/base"], folder = tiny(head=False), tiny(tokenizer=False)
    if named_in == "card":
        (folder / "README.md").write_text("---\nbase_model:\n- owner/base\ntags: []\n---\n")
    else:
        edit_json(folder / "config.json", _name_or_path="owner/base")
    assert traits("transformer", model=folder).fingerprint == "a" * 40
    assert "model.safetensors" not in hub.fetched
    model = build("transformer", model=folder)
    found = model.predict(["a superb film"]).probabilities
    assert found == pytest.approx(unmodified(tiny(), ["a superb film"]), abs=1e-5)
    assert model.facts().notes == ["It reads with the tokenizer of owner/base."]


def test_a_tokenizer_may_have_a_repository_of_its_own(hub, tiny, tmp_path):
    hub.models["owner/tokenizer"] = tmp_path / "tokenizer"
    tiny_tokenizer().save_pretrained(tmp_path / "tokenizer")
    assert traits("transformer", model=tiny(), tokenizer="owner/tokenizer").fingerprint == "a" * 40
    with pytest.raises(UserError, match="not a transformers checkpoint"):
        traits("transformer", model="owner/tokenizer")
