import numpy as np
import pytest
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import harness
from harness.support.cache import Cache
from harness_plugins.classifiers.transformers.head import DEFAULT_C, choose_c
from tests.helpers.checkpoints import (
    REVIEWS,
    TEXTS,
    build,
)


def pooled(folder, texts, pooling="mean"):
    model = transformers.AutoModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    with torch.inference_mode():
        states = [model(**tokenizer(t, return_tensors="pt")).last_hidden_state[0] for t in texts]
    picked = [{"mean": s.mean(dim=0), "first": s[0], "last": s[-1]}[pooling] for s in states]
    return np.array([(vector / vector.norm()).numpy() for vector in picked], float)


@pytest.mark.parametrize(
    ("kind", "pooling"),
    [("bert", "mean"), ("roberta", "first"), ("gpt2", "last"), ("bart", "mean")],
)
def test_vectors_are_the_unmodified_models(kind, pooling, tiny):
    folder = tiny(kind, head=False)
    vectors, _ = build("embedding", model=folder, pooling=pooling, prefix="so ").vectors(TEXTS)
    expected = pooled(folder, [f"so {text}" for text in TEXTS], pooling)
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


@pytest.mark.parametrize("saved", ["T5EncoderModel", "T5ForConditionalGeneration"])
def test_t5_gives_its_encoders_vectors_with_or_without_a_decoder(saved, tiny):
    folder = tiny("t5", saved_as=getattr(transformers, saved))
    encoder = transformers.T5EncoderModel.from_pretrained(folder)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(
        "a superb film", return_tensors="pt"
    )
    expected = normalize(encoder(**inputs).last_hidden_state.mean(dim=1).detach())
    vectors, _ = build("embedding", model=folder).vectors(["a superb film"])
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_head_is_scikit_learns_at_convergence(classes, tiny, tmp_path):
    folder, train, test = tiny("bert", head=False), REVIEWS.splits["train"], REVIEWS.splits["test"]
    labels = ["other"] * 10 * (classes - 2) + train.labels[10 * (classes - 2) :]
    context = harness.Context(("absent", *sorted(set(labels))))
    options = {"model": folder, "C": 30, "class_weight": "balanced"}
    model, loaded = build("embedding", context, **options), build("embedding", context, **options)
    model.fit(harness.Split(train.texts, labels), None, 0)
    model.save(tmp_path)
    loaded.load(tmp_path)
    oracle = LogisticRegression(C=30, class_weight="balanced", tol=1e-10, max_iter=5000)
    oracle.fit(pooled(folder, train.texts), labels)
    found = loaded.predict(test.texts).probabilities
    assert not found[:, 0].any()
    np.testing.assert_allclose(
        found[:, 1:], oracle.predict_proba(pooled(folder, test.texts)), atol=1e-4
    )
    assert loaded.facts() == model.facts()


def test_the_penalty_suits_the_noise():
    random = np.random.default_rng(0)
    vectors = normalize(random.normal(size=(400, 30)))

    def chosen(codes, length=1):
        split = harness.Split(list(map(str, range(len(codes)))), list(map(str, codes)))
        return choose_c(split, length * vectors[: len(codes)], codes, np.ones(len(codes)))

    clean = (vectors[:, 0] > 0).astype(int)
    assert chosen(random.integers(2, size=400)) <= 1
    assert chosen(clean) >= 100
    assert chosen(clean[:30]) == DEFAULT_C
    assert chosen(clean, length=20) == pytest.approx(chosen(clean) / 400)


def test_vectors_are_shared_by_heads_and_not_by_encoders(tiny, tmp_path):
    folder, train = tiny("bert", tmp_path / "encoder", head=False), REVIEWS.splits["train"]
    context = harness.Context(REVIEWS.labels, cache=Cache(tmp_path / "cache"))
    texts = [*train.texts, "so " * 50]
    first, _ = build("embedding", context, model=folder).vectors(texts)

    other_head = build("embedding", context, model=folder, C=1, class_weight="balanced")
    other_head.fit(train.take(range(20)), None, 0)
    assert other_head.predict(texts[-2:]).truncated.tolist() == [False, True]
    assert other_head.facts().parameters > 1000
    assert "network" not in vars(other_head)

    other_pooling, _ = build("embedding", context, model=folder, pooling="first").vectors(texts)
    tiny("bert", folder, head=False, seed=1)
    other_weights, _ = build("embedding", context, model=folder).vectors(texts)
    assert not np.allclose(first, other_pooling)
    assert not np.allclose(first, other_weights)
