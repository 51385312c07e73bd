"""sentence-transformers checkpoints, against that library."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import constants
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from harness import UserError
from tests.helpers.checkpoints import (
    REVIEWS,
    TEXTS,
    VOCABULARY,
    build,
    edit_json,
    fit_and_predict,
    traits,
)

ALL = [*TEXTS, "A SUPERB Film", " so  ", "an awful film and " * 30]


@pytest.fixture
def save(tiny, tmp_path):
    def save(pooling, *layers, kind="bert", **settings):
        first = modules.Transformer(str(tiny(kind, head=False)))
        model = SentenceTransformer(modules=[first, pooling, *layers], device="cpu", **settings)
        for layer in layers:
            for weights in layer.parameters():
                torch.nn.init.normal_(weights, std=0.3)
        model.save(str(tmp_path / "saved"), create_model_card=False)
        return tmp_path / "saved"

    return save


def assert_same_vectors(folder, prompt=None, **options):
    expected = SentenceTransformer(str(folder), device="cpu").encode(ALL, prompt=prompt)
    vectors, _ = build("embedding", **{"model": folder, **options}).vectors(ALL)
    np.testing.assert_allclose(vectors, expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "mpnet"])
def test_cls_pooling_and_a_dense_layer(kind, save):
    folder = save(modules.Pooling(16, "cls"), modules.Dense(16, 8), modules.Normalize(), kind=kind)
    edit_json(folder / "sentence_bert_config.json", max_seq_length=20)
    assert_same_vectors(folder)
    assert_same_vectors(folder, model=folder.parent)
    model = build("embedding", model=folder)
    model.fit(REVIEWS.splits["dev"], None, 0)
    assert all(model.explain(["a superb film"])[0].scores)


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_mode_after_a_prompt(include_prompt, save):
    pooling = modules.Pooling(16, modules.Pooling.POOLING_MODES[::-1], include_prompt)
    folder = save(pooling, prompts={"task": "this example is "}, default_prompt_name="task")
    assert_same_vectors(folder)
    assert_same_vectors(folder, prompt="so ", prefix="so ")
    assert_same_vectors(folder, prompt="", prefix="")


def test_the_other_layers_and_fewer_dimensions(save):
    dense = modules.Dense(16, 12, False, torch.nn.GELU(), use_residual=True)
    layers = [modules.LayerNorm(16), modules.Dropout(), dense]
    assert_same_vectors(save(modules.Pooling(16), *layers, truncate_dim=5))


def test_the_older_layout(tiny, tmp_path):
    encoder = tiny("bert", tmp_path / "0_Transformer", head=False, tokenizer=False)
    vocabulary = {word: number for number, word in enumerate(VOCABULARY)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(encoder)
    settings = {"max_seq_length": 12, "do_lower_case": True}
    (encoder / "sentence_bert_config.json").write_text(json.dumps(settings))
    flags = {"pooling_mode_max_tokens": True, "pooling_mode_cls_token": True}
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(
        json.dumps({"word_embedding_dimension": 16, **flags})
    )
    (tmp_path / "2_Dense").mkdir()
    modules.Dense(32, 4).save(str(tmp_path / "2_Dense"), safe_serialization=False)
    listed = [
        {"name": str(at), "path": f"{at}_{kind}", "type": f"sentence_transformers.models.{kind}"}
        for at, kind in enumerate(["Transformer", "Pooling", "Dense"])
    ]
    (tmp_path / "modules.json").write_text(json.dumps(listed))
    assert_same_vectors(tmp_path)
    for max_length, truncated in ((None, True), (30, False)):
        model = build("embedding", model=tmp_path, max_length=max_length)
        assert model.vectors(["so " * 20])[1].tolist() == [truncated]
    with pytest.raises(UserError, match="Leave `pooling` to the checkpoint"):
        fit_and_predict("embedding", model=tmp_path, pooling="mean")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("modules.json", "dense.Dense", "lstm.LSTM", "LSTM module, which `embedding` cannot apply"),
        ("modules.json", "sentence_transformers.base.modules.dense", "own", "own.Dense module"),
        ("modules.json", "2_Dense", "../2_Dense", "outside its folder"),
        ("modules.json", "2_Dense", "gone", "is missing"),
        ("1_Pooling/config.json", '"mean"', '"median"', "pools by 'median'"),
        ("2_Dense/config.json", '"sentence_embedding"', '"token_embeddings"', "module_input_name"),
        ("2_Dense/config.json", '"bias": true', '"bias": false', "linear.bias"),
        ("2_Dense/config.json", "torch.nn.modules.activation", "own", "activation own.Tanh"),
        ("sentence_bert_config.json", "feature-extraction", "fill-mask", "transformer_task"),
    ],
)
def test_what_cannot_be_applied_is_an_error(file, old, new, message, save):
    folder = save(modules.Pooling(16), modules.Dense(16, 8))
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        fit_and_predict("embedding", model=folder)


def test_modules_come_from_the_hub_even_where_the_encoder_is_cached(hub, save, monkeypatch):
    folder = hub.models["owner/model"] = save(modules.Pooling(16, "cls"), modules.Dense(16, 8))
    cached = build("finetune", model="owner/model")
    cached.fit(REVIEWS.splits["dev"], None, 0)
    snapshot = cached.checkpoint.folder
    # As transformers' own download leaves the cache.
    (snapshot / "modules.json").unlink()
    for part in (snapshot / "2_Dense", snapshot.parent.parent / "trees"):
        shutil.rmtree(part)
    with monkeypatch.context() as patch:
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        assert traits("finetune", model="owner/model").fingerprint == snapshot.name
        with pytest.raises(UserError, match="could not be downloaded"):
            traits("embedding", model="owner/model")
    assert_same_vectors(folder, model="owner/model")
    hub.requests.clear()
    traits("embedding", model="owner/model")
    assert not hub.requests


def test_setfits_pickle_is_named_and_its_encoder_counts_as_pretrained(save):
    folder = save(modules.Pooling(16))
    assert not traits("embedding", model=folder).pretrained
    (folder / "model_head.pkl").touch()
    with pytest.raises(UserError, match=r"SetFit model. Its head is a pickle"):
        traits("transformer", model=folder)
    assert traits("embedding", model=folder).pretrained
