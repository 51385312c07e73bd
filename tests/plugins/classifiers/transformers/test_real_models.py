"""Published models on real corpora."""

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

import harness
from tests.helpers.checkpoints import (
    build,
    traits,
    unmodified,
)

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def published(unavailable):
    def published(plugin, labels, **options):
        try:
            traits(plugin, **options)
        except harness.UserError as error:
            unavailable(str(error))
        return build(plugin, harness.Context(labels), **options)

    return published


@pytest.fixture(scope="module")
def distilbert(published):
    return published("transformer", ("negative", "positive"), model=SST2)


def correct(model, split):
    columns = model.predict(split.texts).probabilities.argmax(axis=1)
    return np.char.lower(np.array(model.labels)[columns]) == np.array(split.labels)


def test_distilbert_gets_1680_of_sst2_test(distilbert, corpus):
    right = correct(distilbert, corpus("sst2").splits["test"])
    assert (right.sum(), len(right)) == (1680, 1821)


def test_distilbert_agrees_with_the_unmodified_model(distilbert, corpus):
    texts = corpus("sst2").splits["dev"].texts[:24]
    expected = unmodified(distilbert.checkpoint.folder, texts)
    np.testing.assert_allclose(distilbert.predict(texts).probabilities, expected, atol=1e-5)


def test_minilm_gives_the_vectors_of_sentence_transformers(published, corpus):
    sentences = corpus("sst2").splits["dev"].texts
    texts = ["", *sentences[:4], " ".join(sentences[:40])]
    model = published("embedding", ("negative", "positive"), model=MINILM)
    vectors, truncated = model.vectors(texts)
    expected = SentenceTransformer(str(model.checkpoint.folder), device="cpu").encode(texts)
    np.testing.assert_allclose(vectors, expected, atol=1e-4)
    assert truncated[-1]


def agreement_with_deletion(model, texts):
    """The mean correlation of a word's score with what deleting the word does to the margin."""
    correlations = []
    for why in model.explain(texts):
        words = why.tokens
        shorter = [" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))]
        answers = model.predict([" ".join(words), *shorter]).probabilities
        whole, *others = np.log(answers[:, 1] / answers[:, 0])
        correlations.append(np.corrcoef(why.scores, np.sign(whole) * (whole - others))[0, 1])
    return np.mean(correlations)


def test_explanations_agree_with_deleting_words(distilbert, published, corpus):
    sst2 = corpus("sst2")
    texts = [text for text in sst2.splits["dev"].texts if 6 < len(text.split()) < 12][:10]
    minilm = published("embedding", sst2.labels, prefix="review: ")
    minilm.fit(sst2.splits["train"].take(range(0, 6920, 35)), None, 0)
    assert agreement_with_deletion(distilbert, texts) > 0.4
    assert agreement_with_deletion(minilm, texts) > 0.4


@pytest.mark.parametrize(
    ("plugin", "options"),
    [("embedding", {}), ("finetune", {"epochs": 2, "batch_size": 16, "learning_rate": 2e-4})],
)
def test_a_small_part_of_airline_beats_the_majority(plugin, options, published, corpus):
    airline = corpus("airline")
    random = np.random.default_rng(0)
    train, dev = (
        airline.splits[name].take(random.choice(len(airline.splits[name]), rows, replace=False))
        for name, rows in (("train", 400), ("dev", 200))
    )
    model = published(plugin, airline.labels, model=MINILM, **options)
    model.fit(train, None, 0)
    assert correct(model, dev).mean() > dev.labels.count("negative") / len(dev) + 0.05
