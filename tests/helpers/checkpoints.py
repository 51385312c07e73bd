"""Tiny random checkpoints, and the unmodified model as an oracle."""

import itertools
import json
import random

import torch
import transformers
from safetensors.torch import load_file, save_file

import harness
from harness_plugins.classifiers.transformers import harness_classifiers

SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
WORDS = {
    "negative": ["awful", "terrible", "boring", "horrible"],
    "positive": ["wonderful", "excellent", "delightful", "superb"],
}
THINGS = ["film", "book", "meal", "phone", "hotel", "album"]
OTHERS = "the was a truly i found this today and so example is about . ##s negative positive"
VOCABULARY = [*SPECIAL, *WORDS["negative"], *WORDS["positive"], *THINGS, *OTHERS.split()]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
USUAL = {**SIZES, "intermediate_size": 32, "max_position_embeddings": 40, "initializer_range": 0.3}
ARCHITECTURES = {
    "distilbert": {
        **SIZES,
        "hidden_dim": 32,
        "max_position_embeddings": 40,
        "initializer_range": 0.3,
    },
    "electra": {**USUAL, "embedding_size": 8},
    "albert": {**USUAL, "embedding_size": 8},
    "modernbert": {**USUAL, "cls_token_id": 0, "sep_token_id": 2},
    "gpt2": {**SIZES, "n_positions": 40, "initializer_range": 0.3, "pad_token_id": None},
    "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32, "initializer_range": 0.3},
    "t5": {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2},
    "llama": {**USUAL, "num_key_value_heads": 2},
    "gemma3_text": {**USUAL, "num_key_value_heads": 2, "head_dim": 8},
    "bart": {
        "d_model": 16,
        "max_position_embeddings": 40,
        "init_std": 0.3,
        **{f"{side}_layers": 1 for side in ("encoder", "decoder")},
        **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
        **{f"{side}_ffn_dim": 32 for side in ("encoder", "decoder")},
    },
}


def tiny_tokenizer(kind="bert", vocabulary=VOCABULARY):
    pairs_are_marked = kind in ("bert", "electra", "albert")
    tokenizer = transformers.BertTokenizer if pairs_are_marked else transformers.DistilBertTokenizer
    vocab = {word: number for number, word in enumerate(vocabulary)}
    return tokenizer(vocab=vocab, eos_token="[SEP]")


def save_tiny(
    kind,
    folder,
    *,
    labels=("negative", "positive"),
    head=True,
    saved_as=None,
    tokenizer=True,
    dtype="float32",
    seed=0,
    **settings,
):
    """Saves a random checkpoint into `folder`, and returns that."""
    ids = {
        "vocab_size": len(VOCABULARY),
        "bos_token_id": 0,
        "pad_token_id": 1,
        "eos_token_id": 2,
    }
    if labels:
        ids["id2label"] = dict(enumerate(labels))
        ids["label2id"] = {label: number for number, label in enumerate(labels)}
    config = transformers.AutoConfig.for_model(
        kind, **{**ids, **ARCHITECTURES.get(kind, USUAL), **settings}
    )
    torch.manual_seed(seed)
    auto = transformers.AutoModelForSequenceClassification if head else transformers.AutoModel
    model = saved_as(config) if saved_as else auto.from_config(config)
    for name, weights in model.named_parameters():
        if name.endswith("bias"):  # They start at zero, which would hide one left out.
            torch.nn.init.normal_(weights, std=0.01)
    model.to(getattr(torch, dtype)).save_pretrained(folder)
    if tokenizer:
        tiny_tokenizer(kind).save_pretrained(folder)
    return folder


def add_weights(folder, *names):
    path = folder / "model.safetensors"
    weights = {name: value.clone() for name, value in load_file(path).items()}
    save_file(weights | {name: torch.ones(2) for name in names}, path)


def edit_json(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def _reviews():
    """Model-labelled sentences whose label one word gives away."""
    frames = ["the {1} was {0}", "a truly {0} {1}", "i found this {1} so {0} today"]
    rows = [
        (frame.format(word, thing), label)
        for label, words in WORDS.items()
        for word, thing, frame in itertools.product(words, THINGS, frames)
    ]
    random.Random(0).shuffle(rows)
    every = harness.Split([text for text, _ in rows], [label for _, label in rows])
    parts = {"train": range(48, len(rows)), "dev": range(24, 48), "test": range(24)}
    return harness.Dataset({name: every.take(part) for name, part in parts.items()}, tuple(WORDS))


def _texts():
    """Of many lengths, with repeats, empty ones and spelt-out special tokens."""
    draw = random.Random(0)
    drawn = [" ".join(draw.choices(VOCABULARY[5:], k=draw.randint(1, 12))) for _ in range(24)]
    return [*drawn, "", "a [PAD] film", "a [SEP] film", "a good film", "这部电影", *drawn[:3]]


REVIEWS = _reviews()
TEXTS = _texts()
PLUGINS = {plugin.name: plugin for plugin in harness_classifiers()}


def build(name, context=None, **options):
    plugin = PLUGINS[name]
    return plugin.build(plugin.options(**options), context or harness.Context(REVIEWS.labels))


def traits(name, dataset=REVIEWS, **options):
    return PLUGINS[name].traits(PLUGINS[name].options(**options), dataset)


def fit_and_predict(plugin, **options):
    """Loads the model whichever plugin it is."""
    model = build(plugin, **options)
    model.fit(REVIEWS.splits["dev"], None, 0)
    return model.predict(TEXTS).probabilities


def unmodified(folder, texts, **settings):
    """The probabilities of transformers' own model, given one text at a time."""
    auto = transformers.AutoModelForSequenceClassification
    model = auto.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return probabilities_of(model, tokenizer, texts, **settings)


def probabilities_of(model, tokenizer, texts, **settings):
    with torch.inference_mode():
        logits = [model(**tokenizer(t, return_tensors="pt", **settings)).logits for t in texts]
    return torch.cat(logits).softmax(dim=1).numpy()
