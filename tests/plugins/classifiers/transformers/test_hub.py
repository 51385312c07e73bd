"""Hub names, against a stand-in for the Hub's client that fills a real cache layout."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest

from harness import Context, UserError


class Hub:
    def __init__(self, cache):
        self.cache, self.models, self.fetched = cache, {}, []
        self.online, self.breaks_at = True, None

    def model_info(self, name, revision=None):
        if not self.online:
            raise ConnectionError("no route")
        if name not in self.models:
            error = OSError("not found")
            error.response = SimpleNamespace(status_code=404)
            raise error
        files = sorted(self.models[name].iterdir())
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file.name) for file in files])

    def hf_hub_download(self, name, file, revision=None):
        if file == self.breaks_at:
            raise ConnectionError("cut off")
        self.fetched.append(file)
        commit = ("b" if revision else "a") * 40
        repository = self.cache / f"models--{name.replace('/', '--')}"
        for folder in ("refs", f"snapshots/{commit}"):
            (repository / folder).mkdir(parents=True, exist_ok=True)
        (repository / "refs" / (revision or "main")).write_text(commit)
        return shutil.copy(self.models[name] / file, repository / "snapshots" / commit)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path / "hub")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(hub.cache))
    for name in ("model_info", "hf_hub_download"):
        monkeypatch.setattr(huggingface_hub, name, getattr(hub, name))
    return hub


def test_only_the_files_needed_are_fetched_and_only_once(hub, tiny, traits, monkeypatch):
    folder = hub.models["owner/model"] = tiny()
    for unwanted in ("pytorch_model.bin", "tf_model.h5", "training_args.bin", "handler.py"):
        (folder / unwanted).touch()
    first = traits("transformer", model="owner/model")
    assert first.fingerprint == "a" * 40
    wanted = ["tokenizer.json", "tokenizer_config.json", "config.json", "model.safetensors"]
    assert hub.fetched == wanted
    monkeypatch.setattr(huggingface_hub, "model_info", pytest.fail)
    assert traits("transformer", model="owner/model") == first


def test_a_revision_has_its_own_fingerprint_to_which_jobs_are_held(hub, tiny, traits, build):
    hub.models["owner/model"] = tiny()
    traits("transformer", model="owner/model")
    assert traits("transformer", model="owner/model", revision="v2").fingerprint == "b" * 40
    job = build("transformer", Context(("a", "b"), fingerprint="b" * 40), model="owner/model")
    assert job.checkpoint.folder.name == "b" * 40


def test_an_interrupted_download_of_shards_is_finished(hub, tiny, traits, build):
    folder = hub.models["owner/model"] = tiny()
    build("transformer", model=folder).network.model.save_pretrained(folder, max_shard_size="8KB")
    (folder / "model.safetensors").unlink(missing_ok=True)
    hub.breaks_at = max(path.name for path in folder.glob("model-*"))
    with pytest.raises(UserError, match=r"could not be downloaded.*cut off"):
        traits("transformer", model="owner/model")
    hub.breaks_at = None
    assert len(build("transformer", model="owner/model").predict(["a film"]).probabilities) == 1


def test_an_unknown_or_unreachable_model_says_what_to_do(hub, traits):
    with pytest.raises(UserError, match=r"'owner/modle' is neither.*Check the spelling"):
        traits("transformer", model="owner/modle")
    with pytest.raises(UserError, match="neither a folder beside the suite nor a Hub name"):
        traits("transformer", model="runs/first/best")
    hub.online = False
    with pytest.raises(UserError, match=r"not on this machine.*no route"):
        traits("transformer", model="owner/model")


@pytest.mark.parametrize("named_in", ["card", "config"])
def test_the_base_models_tokenizer_stands_in(named_in, hub, tiny, traits, build, unmodified):
    hub.models["owner/base"], folder = tiny(head=False), tiny(tokenizer=False)
    if named_in == "card":
        (folder / "README.md").write_text("---\nbase_model:\n- owner/base\ntags: []\n---\n")
    else:
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps({**config, "_name_or_path": "owner/base"}))
    assert traits("transformer", model=folder).fingerprint == "a" * 40
    assert "model.safetensors" not in hub.fetched
    model = build("transformer", model=folder)
    found = model.predict(["a superb film"]).probabilities
    assert found == pytest.approx(unmodified(tiny(), ["a superb film"]), abs=1e-5)
    assert model.facts().notes == ["It reads with the tokenizer of owner/base."]


def test_a_tokenizer_may_have_a_repository_of_its_own(hub, tiny, traits, tmp_path):
    hub.models["owner/tokenizer"] = tmp_path / "tokenizer"
    tiny.tokenizer().save_pretrained(tmp_path / "tokenizer")
    assert traits("transformer", model=tiny(), tokenizer="owner/tokenizer").fingerprint == "a" * 40
    with pytest.raises(UserError, match="not a transformers checkpoint"):
        traits("transformer", model="owner/tokenizer")
