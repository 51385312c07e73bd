import numpy as np
import pytest
import torch
import transformers

import harness
from harness.testing import CHECKS, checks_for
from harness_plugins.classifiers import local_llm
from harness_plugins.classifiers.local_llm import decoder, encoder_decoder
from harness_plugins.classifiers.local_llm.tree import LabelTree, distinguishing
from tests.helpers.checkpoints import REVIEWS, add_weights, save_tiny
from tests.helpers.language_models import (
    TRAIN,
    constrained,
    likelihoods,
    prompted,
    save_language_model,
    unmodified_steps,
)

TEXTS = ["a truly awful film", "", "the meal was superb and so was the hotel 这", *TRAIN.texts[:2]]
WINDOW = {"sliding_window": 24}
MIXED = {**WINDOW, "layer_types": ["sliding_attention", "full_attention"]}
SETTINGS = {
    "t5": {"chat": False},
    "mistral": WINDOW,
    "phi3": WINDOW,
    "gemma2": MIXED,
    "gemma3_text": MIXED,
    "qwen2": {**MIXED, "use_sliding_window": True},
    "qwen3": {**MIXED, "use_sliding_window": True},
    "smollm3": {**MIXED, "use_sliding_window": True},
}


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return save_language_model("llama", tmp_path_factory.mktemp("llama"))


def assert_as_unmodified(model, texts=TEXTS, tolerance=1e-4):
    rows, whole = model.rows(texts), LabelTree(model.answers)
    steps = unmodified_steps(model.options.model, [r.ids.tolist() for r in rows], model.answers)
    found = whole.log_likelihoods(model.edges(rows, whole))
    np.testing.assert_allclose(found, likelihoods(steps, model.answers), atol=5 * tolerance)
    found = model.predict(texts).probabilities
    np.testing.assert_allclose(found, constrained(steps, model.answers), atol=tolerance)


def passes(model, texts):
    """The number of tokens in each call of the model, once it has its prefix."""
    model.predict(["warm"])
    calls = []
    embeddings = model.scorer.model.get_input_embeddings()
    with embeddings.register_forward_hook(lambda _, ids, __: calls.append(ids[0].numel())):
        model.predict(texts)
    return calls


@pytest.mark.parametrize("kind", [*decoder.TREE_TYPES, *encoder_decoder.TREE_TYPES])
def test_a_tree_gives_the_likelihoods_of_the_unmodified_model(kind, tmp_path, monkeypatch):
    model = prompted(save_language_model(kind, tmp_path, **SETTINGS.get(kind, {})), shots=2)
    monkeypatch.delattr(type(model.scorer), "_plainly")
    assert_as_unmodified(model, [*TEXTS[:3], model.prompter.examples("")[1].text])


@pytest.mark.parametrize("kind", ["bloom", "bart"])
def test_other_architectures_take_plain_batches(kind, tmp_path):
    assert_as_unmodified(prompted(save_language_model(kind, tmp_path), shots=1), TEXTS[:3])


def test_a_position_encoding_that_depends_on_the_length(tmp_path):
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
    folder = save_language_model(
        "phi3", tmp_path, rope_parameters=rope, original_max_position_embeddings=200
    )
    model, texts = prompted(folder), ["short", "so " * 80]
    assert [len(row) > 200 for row in model.rows(texts)] == [False, True]
    assert_as_unmodified(model, texts)


@pytest.mark.parametrize("options", [{"shots": 2, "shots_from": "nearest"}, {"prompt": "{text}"}])
def test_prompts_that_share_little(options, tmp_path):
    assert_as_unmodified(prompted(save_language_model("gpt2", tmp_path, chat=False), **options))


def test_the_prefix_is_read_once_and_all_texts_and_labels_in_one_pass(llama):
    model = prompted(llama, shots=2)
    [tokens] = passes(model, ["awful", "superb", "awful"])
    assert tokens < len(model.rows([""])[0]) / 2


def test_batches_shrink_when_memory_runs_out(llama):
    model = prompted(llama)
    expected = model.predict(TEXTS).probabilities

    def small_gpu(module, inputs):
        if inputs[0].numel() > 70:
            raise torch.OutOfMemoryError

    budget = model.scorer.budget
    model.scorer.model.get_input_embeddings().register_forward_pre_hook(small_gpu)
    np.testing.assert_allclose(model.predict(TEXTS).probabilities, expected, atol=1e-5)
    assert model.scorer.budget < budget


def test_a_long_label_is_not_handicapped_and_a_prefix_is_told_apart():
    end = 0
    answers = [(1, end), (1, 2, end), (3, 4, 5, 6, 7, 8, end)]
    for tree in (LabelTree(answers), LabelTree(distinguishing(answers))):
        every_token_alike = np.full((1, len(tree.edge_nodes)), -9.0)
        np.testing.assert_allclose(tree.probabilities(every_token_alike), [[0.25, 0.25, 0.5]])


@pytest.mark.parametrize(("kind", "options"), [("llama", {"shots": 2}), ("t5", {})])
def test_conforms(kind, options, tmp_path):
    checks = checks_for("local_llm", model=str(save_language_model(kind, tmp_path)), **options)
    assert len(checks) == len(CHECKS)
    for check in checks:
        check()


def test_a_run_with_seeds_and_a_sweep(llama, workdir):
    rows = zip(REVIEWS.splits["train"].texts, REVIEWS.splits["train"].labels, strict=True)
    (workdir / "data.csv").write_text("text,label\n" + "".join(f"{t},{y}\n" for t, y in rows))
    table = {"model": str(llama), "shots": 2, "sweep": {"instructions": ["Sort.", "Label."]}}
    results = harness.run(
        datasets={"mine": {"plugin": "files", "path": "data.csv", "folds": 0}},
        classifiers={"local_llm": table},
        seeds=[0, 1],
        splits=["dev", "test"],
        reporters=[],
    )
    [model] = results.dataset().classifiers
    assert (len(model.trials), list(model.seeds)) == (2, [0, 1])
    assert model.prompt.count("<|im_start|>assistant") == 3


def test_a_model_that_generates_no_text_is_refused_before_the_run(tmp_path):
    options = local_llm.LocalOptions(model=save_tiny("bert", tmp_path))
    with pytest.raises(harness.UserError, match="does not generate text"):
        local_llm.traits(options, REVIEWS)


def test_no_weight_is_random_or_unused(tmp_path):
    headless = save_tiny("llama", tmp_path / "headless", head=False)
    with pytest.raises(harness.UserError, match=r"lacks lm_head\.weight"):
        prompted(headless).predict(["a"])
    add_weights(save_language_model("llama", tmp_path / "extra"), "value_head.weight")
    with pytest.raises(harness.UserError, match="would not use"):
        prompted(tmp_path / "extra").predict(["a"])


def test_smollm2(unavailable):
    name, texts = "HuggingFaceTB/SmolLM2-135M-Instruct", ["a wonderful film", "an awful film"]
    try:
        local_llm.traits(local_llm.LocalOptions(model=name), REVIEWS)
    except harness.UserError as error:
        unavailable(str(error))
    model = prompted(name, REVIEWS.labels, REVIEWS.splits["train"], shots=2)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    chat = tokenizer.apply_chat_template(
        model.prompter.messages(texts[0]), add_generation_prompt=True
    )
    answers = [tuple(tokenizer.encode(f"{label}<|im_end|>")) for label in REVIEWS.labels]
    expected = constrained(unmodified_steps(name, [chat["input_ids"]], answers), answers)
    found = model.predict(texts).probabilities
    np.testing.assert_allclose(found[:1], expected, atol=1e-4)
    assert found[0, 1] > found[1, 1]
