"""PEFT adapters, against PEFT's own unmerged model."""

import shutil

import numpy as np
import peft
import pytest
import torch
import transformers

from harness import Context, UserError
from tests.helpers.checkpoints import (
    REVIEWS,
    TEXTS,
    build,
    edit_json,
    fit_and_predict,
    probabilities_of,
    tiny_tokenizer,
    traits,
    unmodified,
)


def adapt(base, folder, config=None, auto="AutoModelForSequenceClassification", **settings):
    """Saves an adapter with random weights, and returns the adapted model."""
    torch.manual_seed(1)
    model = getattr(transformers, auto).from_pretrained(base, **settings)
    model = peft.get_peft_model(model, config or peft.LoraConfig(task_type="SEQ_CLS", r=2))
    for weights in model.parameters():
        if weights.requires_grad:
            torch.nn.init.normal_(weights, std=0.2)
    model.save_pretrained(folder)
    return model.eval()


def assert_scores_as(adapted, plugin="transformer", **options):
    expected = probabilities_of(adapted, tiny_tokenizer(), TEXTS)
    np.testing.assert_allclose(fit_and_predict(plugin, **options), expected, atol=1e-5)


@pytest.mark.parametrize(
    "config",
    [
        peft.LoraConfig(task_type="SEQ_CLS", r=2),
        peft.LoraConfig(task_type="SEQ_CLS", r=2, use_dora=True),
        peft.LoraConfig(r=2),
        peft.IA3Config(task_type="SEQ_CLS"),
        peft.LoraConfig(task_type="SEQ_CLS", r=2, bias="all"),
        peft.LoraConfig(task_type="SEQ_CLS", r=2, layer_replication=[(0, 2), (1, 2)]),
    ],
    ids=["lora", "dora", "no task", "ia3", "biases", "replicated layers"],
)
def test_an_adapter_with_its_base_in_a_subfolder_is_applied(config, tiny, tmp_path):
    base = tiny("bert", tmp_path / "trained" / "bert")
    adapted = adapt(base, tmp_path / "trained", config)
    plain = unmodified(base, TEXTS)
    moved = shutil.move(tmp_path / "trained", tmp_path / "moved")
    assert_scores_as(adapted, model=moved)
    assert np.abs(fit_and_predict("transformer", model=moved) - plain).max() > 0.01


def test_the_adapters_head_decides_the_labels(tiny, tmp_path):
    adapted = adapt(tiny("bert", head=False, labels=None), tmp_path, num_labels=3)
    assert traits("transformer", model=tmp_path).labels == ("LABEL_0", "LABEL_1", "LABEL_2")
    assert_scores_as(adapted, model=tmp_path)
    (tmp_path / "config.json").write_text('{"id2label": {"0": "a", "1": "b", "2": "c"}}')
    assert traits("transformer", model=tmp_path).labels == ("a", "b", "c")


def test_fine_tuning_starts_from_the_adapted_model(tiny, tmp_path):
    adapted = adapt(tiny("bert"), tmp_path)
    assert_scores_as(adapted, "finetune", model=tmp_path, epochs=1, learning_rate=1e-12)


def test_a_language_models_adapter_takes_a_new_head_and_is_exported_whole(tiny, tmp_path):
    base = tiny("llama", saved_as=transformers.LlamaForCausalLM, tie_word_embeddings=True)
    config = peft.LoraConfig(task_type="CAUSAL_LM", r=2)
    adapted = adapt(base, tmp_path / "adapter", config, "AutoModelForCausalLM")
    with pytest.raises(UserError, match="no trained classification head"):
        traits("transformer", model=tmp_path / "adapter")
    context = Context(("negative", "other", "positive"))
    model = build("finetune", context, model=tmp_path / "adapter", epochs=1, learning_rate=1e-12)
    model.fit(REVIEWS.splits["dev"], None, 0)
    model.save(tmp_path / "exported")
    exported = build("transformer", model=tmp_path / "exported")
    assert exported.labels == context.labels
    expected = adapted.merge_and_unload().model.state_dict()
    torch.testing.assert_close(exported.network.model.base_model.state_dict(), expected)


@pytest.mark.parametrize(
    ("task", "auto"),
    [("FEATURE_EXTRACTION", "AutoModel"), ("SEQ_CLS", "AutoModelForSequenceClassification")],
)
def test_vectors_are_the_adapted_encoders(task, auto, tiny, tmp_path):
    adapted = adapt(tiny("bert", head=False), tmp_path, peft.LoraConfig(task_type=task, r=2), auto)
    inputs = tiny_tokenizer()("a superb film", return_tensors="pt")
    mean = adapted(**inputs, output_hidden_states=True).hidden_states[-1].mean(dim=1).detach()
    vectors, _ = build("embedding", model=tmp_path).vectors(["a superb film"])
    np.testing.assert_allclose(vectors, mean / mean.norm(), atol=1e-5)


@pytest.mark.filterwarnings("ignore::UserWarning:peft")
def test_an_output_layers_update_stays_out_of_the_embeddings_tied_to_it(tiny, tmp_path):
    base = tiny("llama", saved_as=transformers.LlamaForCausalLM, tie_word_embeddings=True)
    config = peft.LoraConfig(task_type="CAUSAL_LM", r=2, target_modules=["q_proj", "lm_head"])
    adapted = adapt(base, tmp_path, config, "AutoModelForCausalLM")
    encoder = build("embedding", model=tmp_path).network.model
    expected = adapted.get_input_embeddings().weight
    torch.testing.assert_close(encoder.get_input_embeddings().weight, expected)


def test_an_adapter_may_bring_added_tokens(tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(base := tiny("bert"))
    tokenizer.add_tokens(["superb film"])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(base)
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    adapted = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", r=2)).eval()
    torch.nn.init.normal_(adapted.get_input_embeddings().weight)
    adapted.save_pretrained(tmp_path, save_embedding_layers=True)
    tokenizer.save_pretrained(tmp_path)
    texts = ["a superb film", "superb"]
    scored = build("transformer", model=tmp_path).predict(texts).probabilities
    np.testing.assert_allclose(scored, probabilities_of(adapted, tokenizer, texts), atol=1e-5)


def test_a_base_elsewhere_is_in_the_fingerprint(tiny, tmp_path):
    base = tiny("bert")
    adapt(base, tmp_path)
    first = traits("transformer", model=tmp_path)
    tiny("bert", base, seed=1)
    assert traits("transformer", model=tmp_path).fingerprint != first.fingerprint
    assert "peft" in first.libraries
    with pytest.raises(UserError, match="not as it was where the run was planned"):
        build("transformer", Context(("a", "b"), fingerprint=first.fingerprint), model=tmp_path)


def test_an_adapter_and_its_base_may_be_on_the_hub(hub, tiny, tmp_path):
    hub.models = {"owner/base": tiny("bert"), "owner/adapter": tmp_path / "adapter"}
    adapted = adapt(hub.models["owner/base"], tmp_path / "adapter")
    edit_json(tmp_path / "adapter" / "adapter_config.json", base_model_name_or_path="owner/base")
    assert_scores_as(adapted, model="owner/adapter")


def test_a_lost_base_is_asked_for_and_a_merged_copy_never_stands_in(tiny, tmp_path):
    base = tiny("bert")
    adapted = adapt(base, tmp_path)
    edit_json(tmp_path / "adapter_config.json", base_model_name_or_path="/gone/bert")
    tiny("bert", tmp_path / "merged")
    with pytest.raises(UserError, match=r"'/gone/bert', is not here\. Set `base_model`"):
        traits("transformer", model=tmp_path)
    assert_scores_as(adapted, model=tmp_path, base_model=base)
    with pytest.raises(UserError, match="does not fit its base model"):
        fit_and_predict("transformer", model=tmp_path, base_model=tiny("bert", num_hidden_layers=1))
    with pytest.raises(UserError, match="`base_model` is for a PEFT adapter"):
        traits("transformer", model=base, base_model=base)


def test_a_layer_that_neither_holds_is_never_random(tiny, tmp_path):
    adapt(tiny("bert", saved_as=transformers.BertForMaskedLM), tmp_path)
    with pytest.raises(UserError, match=r"Neither .* holds bert\.pooler.*modules_to_save"):
        fit_and_predict("transformer", model=tmp_path)


def test_adapters_that_cannot_be_applied_say_why(tiny, tmp_path, monkeypatch):
    base = tiny("bert")
    adapt(base, tmp_path, peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=2))
    with pytest.raises(UserError, match="cannot be merged"):
        fit_and_predict("transformer", model=tmp_path)
    monkeypatch.setattr(
        "harness_plugins.classifiers.transformers.adapters.find_spec", lambda _: None
    )
    with pytest.raises(UserError, match="`peft` extra"):
        traits("transformer", model=tmp_path)
    adapt(base, base)
    with pytest.raises(UserError, match="both a whole model and a PEFT adapter"):
        traits("transformer", model=base)
