import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file

import harness
from harness import UserError
from tests.helpers.checkpoints import (
    REVIEWS,
    TEXTS,
    VOCABULARY,
    build,
    edit_json,
    tiny_tokenizer,
    traits,
    unmodified,
)


def as_torch_file(folder, **extra):
    weights = load_file(folder / "model.safetensors")
    torch.save({**weights, **extra}, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def test_traits_and_building_the_plugins_need_no_torch(tiny):
    script = (
        "import sys, pathlib, harness\n"
        "from harness_plugins.classifiers.transformers import harness_classifiers\n"
        "for plugin in harness_classifiers():\n"
        "    options = plugin.options(model=pathlib.Path(sys.argv[1]))\n"
        "    assert plugin.traits(options, harness.Dataset({}, ('good', 'bad'))).costly\n"
        "assert not {'torch', 'transformers', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tiny(labels=("entailment", "no"))], check=True)


def test_labels_are_known_early_and_in_column_order(tiny):
    names = tuple("lkjihgfedcba")
    folder = tiny(labels=names)
    assert traits("transformer", model=folder).labels == names
    assert build("transformer", model=folder).labels == names
    assert traits("transformer", model=tiny(labels=None)).labels == ("LABEL_0", "LABEL_1")


def test_a_base_model_points_to_finetune(tiny):
    with pytest.raises(UserError, match=r"no trained classification head.*finetune"):
        traits("transformer", model=tiny(head=False))


@pytest.mark.parametrize("claimed", [None, ["DistilBertForSequenceClassification"]])
def test_a_head_missing_from_the_weights_is_never_random(claimed, tiny):
    folder = tiny(head=False)
    edit_json(folder / "config.json", architectures=claimed)
    with pytest.raises(UserError, match="finetune"):
        build("transformer", model=folder).predict(["a film"])


@pytest.mark.parametrize("plugin", ["transformer", "embedding", "finetune"])
def test_a_layer_missing_from_the_weights_is_never_random(plugin, tiny):
    folder = tiny()
    weights = load_file(folder / "model.safetensors")
    kept = {name: value.clone() for name, value in weights.items() if "layer.1" not in name}
    save_file(kept, folder / "model.safetensors")
    with pytest.raises(UserError, match=r"lacks 16 of the weights"):
        model = build(plugin, model=folder)
        model.fit(REVIEWS.splits["dev"], None, 0)
        model.predict(["a film"])


def test_multi_label_and_regression_models_are_refused(tiny):
    with pytest.raises(UserError, match="multi-label is not supported"):
        traits("transformer", model=tiny(problem_type="multi_label_classification"))
    with pytest.raises(UserError, match="gives a score"):
        traits("transformer", model=tiny(labels=("stars",)))


def test_bfloat16_weights_run_in_float32_unless_asked(tiny):
    folder = tiny(dtype="bfloat16")
    expected = unmodified(folder, TEXTS)
    full = build("transformer", model=folder).predict(TEXTS).probabilities
    half = build("transformer", model=folder, dtype="bfloat16").predict(TEXTS).probabilities
    assert np.abs(full - expected).max() < 1e-5 < np.abs(half - expected).max() < 0.1


@pytest.mark.parametrize("tokenizer", ["run/best/tokenizer", "run/tokenizer", "."])
def test_a_nested_checkpoint_and_its_tokenizer_are_found(tokenizer, tiny, tmp_path):
    as_torch_file(tiny(folder=tmp_path / "run" / "best", tokenizer=False))
    tiny_tokenizer("distilbert").save_pretrained(tmp_path / tokenizer)
    found = build("transformer", model=tmp_path).predict(TEXTS).probabilities
    np.testing.assert_allclose(found, unmodified(tiny(), TEXTS), atol=1e-5)


def test_several_nested_checkpoints_ask_which(tiny, tmp_path):
    for step in (100, 200):
        tiny(folder=tmp_path / f"checkpoint-{step}")
    with pytest.raises(UserError, match=r"'checkpoint-100', 'checkpoint-200'. Which one"):
        traits("transformer", model=tmp_path)
    tiny(folder=tmp_path, labels=("final", "model"))
    assert traits("transformer", model=tmp_path).labels == ("final", "model")


def test_what_is_not_a_checkpoint_is_named(tiny, tmp_path):
    with pytest.raises(UserError, match="holds no checkpoint"):
        traits("transformer", model=tmp_path)
    folder = tiny()
    with pytest.raises(UserError, match="is a file"):
        traits("transformer", model=folder / "model.safetensors")
    (folder / "model.safetensors").write_bytes(b"version https://git-lfs")
    with pytest.raises(UserError, match="cannot load"):
        build("transformer", model=folder).predict(["a film"])
    (folder / "config.json").write_text("{")
    with pytest.raises(UserError, match=r"config\.json is not a JSON object"):
        traits("transformer", model=folder)


def test_no_tokenizer_is_an_error_that_the_option_mends(tiny):
    bare, whole = tiny(tokenizer=False), tiny()
    with pytest.raises(UserError, match=r"no tokenizer files.*Set `tokenizer`"):
        traits("transformer", model=bare)
    found = build("transformer", model=bare, tokenizer=whole).predict(TEXTS).probabilities
    np.testing.assert_allclose(found, unmodified(whole, TEXTS), atol=1e-5)


def test_a_bare_vocabulary_file_is_a_tokenizer(tiny):
    folder = tiny(tokenizer=False)
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    found = build("transformer", model=folder).predict(TEXTS).probabilities
    np.testing.assert_allclose(found, unmodified(tiny(), TEXTS), atol=1e-5)


def test_a_tokenizer_of_another_size_is_refused(tiny, tmp_path):
    folder = tiny()
    for other in (VOCABULARY[:-3], [*VOCABULARY, "more"]):
        tiny_tokenizer(vocabulary=other).save_pretrained(tmp_path)
        with pytest.raises(UserError, match=f"has {len(other)} tokens"):
            traits("transformer", model=folder, tokenizer=tmp_path)
    tiny_tokenizer(vocabulary=VOCABULARY[:5]).save_pretrained(folder)
    with pytest.raises(UserError, match="has 5 tokens"):
        build("transformer", model=folder).predict(["a film"])


def test_a_sentencepiece_model_alone_is_a_tokenizer(tiny, tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(REVIEWS.splits["train"].texts),
        model_prefix=tmp_path / "spm",
        vocab_size=50,
        minloglevel=2,
        pad_id=0,
        bos_id=1,
        eos_id=2,
        unk_id=3,
        user_defined_symbols=["[MASK]"],
        pad_piece="[PAD]",
        bos_piece="[CLS]",
        eos_piece="[SEP]",
        unk_piece="[UNK]",
    )
    tiny("deberta-v2", tmp_path, tokenizer=False, vocab_size=50, pad_token_id=0)
    pieces = sentencepiece.SentencePieceProcessor(str(tmp_path / "spm.model"))
    ids = torch.tensor([pieces.encode("a superb film", add_bos=True, add_eos=True)])
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    found = build("transformer", model=tmp_path).predict(["a superb film"]).probabilities
    np.testing.assert_allclose(found, plain(ids).logits.softmax(dim=1).detach(), atol=1e-5)


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_special_token_may_lack_a_row_as_in_gemma_3(borrowed, tiny):
    folder, tokenizer = tiny("gemma3_text"), tiny_tokenizer("gemma3_text")
    expected = unmodified(folder, ["a superb film", "a [UNK] film"])
    tokenizer.add_tokens(["<image_soft_token>"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    model = build("transformer", model=folder, tokenizer=folder if borrowed else None)
    found = model.predict(["a superb film", "a <image_soft_token> film"]).probabilities
    np.testing.assert_allclose(found, expected, atol=1e-5)


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickled_objects_in_the_weights_never_run(tiny, tmp_path):
    folder = tiny()
    as_torch_file(folder, extra=LeavesAMark(tmp_path / "mark"))
    with pytest.raises(UserError, match="could run code"):
        build("transformer", model=folder).predict(["a film"])
    assert not (tmp_path / "mark").exists()


def test_a_checkpoints_code_runs_only_if_asked(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "code")
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    folder, mark = tiny(), tmp_path / "mark"
    (folder / "own.py").write_text(
        f"import transformers\nopen({str(mark)!r}, 'w').close()\n"
        "class Own(transformers.DistilBertForSequenceClassification): pass\n"
    )
    edit_json(folder / "config.json", auto_map={"AutoModelForSequenceClassification": "own.Own"})
    with pytest.raises(UserError, match="trust_remote_code = true"):
        traits("transformer", model=folder)
    build("transformer", model=folder, trust_remote_code=False).predict(["a film"])
    assert not mark.exists()
    build("transformer", model=folder, trust_remote_code=True).predict(["a film"])
    assert mark.exists()
    assert not traits("transformer", model=folder, trust_remote_code=True).stateless


def test_a_kernel_to_download_counts_as_code(tiny):
    folder = tiny()
    edit_json(folder / "config.json", attn_implementation="owner/kernel")
    with pytest.raises(UserError, match="trust_remote_code = true"):
        traits("transformer", model=folder, trust_remote_code=False)


def test_a_run_matches_labels_by_name(tiny, workdir):
    test = REVIEWS.splits["test"]
    rows = "".join(f"{text},{label}\n" for text, label in zip(test.texts, test.labels, strict=True))
    Path("test.csv").write_text(f"text,label\n{rows}")
    suite = {
        "datasets": {"toy": {"plugin": "files", "test": "test.csv"}},
        "classifiers": {"transformer": {"model": "model"}},
        "metrics": ["log_loss"],
        "reporters": [],
    }
    folder = tiny(folder=workdir / "model", labels=("POSITIVE", "NEGATIVE"))
    columns = [int(label == "negative") for label in test.labels]
    expected = -np.log(unmodified(folder, test.texts)[range(len(test)), columns]).mean()
    results = harness.run(suite, out=workdir / "out")
    assert results.metrics["value"].item() == pytest.approx(expected, abs=1e-5)
