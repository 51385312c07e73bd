"""Handnet as the harness sees it, and its accuracy on real corpora."""

import numpy as np
import pytest
from scipy.special import expit
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import harness
from harness_plugins.classifiers.handnet import harness_classifiers

(PLUGIN,) = harness_classifiers()


def build(**options):
    return PLUGIN.build(PLUGIN.options(**options), harness.Context(labels=("good", "bad")))


def count_right(model, split):
    predicted = np.array(model.labels)[model.predict(split.texts).argmax(axis=1)]
    return int((predicted == np.array(split.labels)).sum())


def test_columns_are_its_own_labels():
    model = build()
    probabilities = model.predict(["Dreadful!", "Superb!", "extremely bad " * 3000])
    assert model.labels == ("negative", "positive")
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 0]
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities.min() > 0


def test_scores_speak_for_the_predicted_label():
    model = build()
    texts = ["A dull start, but a superb ending", "A superb start, but a dull ending"]
    praise, blame = model.explain(texts)
    assert praise.tokens[np.argmax(praise.scores)] == "superb"
    assert praise.tokens[np.argmin(praise.scores)] == "dull"
    assert blame.tokens[np.argmax(blame.scores)] == "dull"
    expected = expit([sum(praise.scores) - 0.15, sum(blame.scores) + 0.15])
    assert model.predict(texts).max(axis=1) == pytest.approx(expected)


def test_the_trace_shows_gates_and_accumulators():
    found, empty = build().explain(["extremely good", ""])
    assert found.trace == {
        "positive": pytest.approx([0, 3.6]),
        "negative": [0, 0],
        "negation": [0, 0],
        "intensity": pytest.approx([0.8, 0.36]),
    }
    assert (empty.tokens, empty.scores, empty.trace["positive"]) == ([], [], [])


def test_only_the_revised_set_has_seen_labels():
    blind, revised = (PLUGIN.traits(PLUGIN.options(weights=w), None) for w in ("blind", "revised"))
    assert not blind.trains and not revised.trains
    assert blind.tuned_on == () and "sst2/dev" in revised.tuned_on
    assert blind.fingerprint != revised.fingerprint
    assert build(weights="blind").facts().labels_seen == 0
    assert build().facts().labels_seen == 872


@pytest.mark.parametrize(("split", "right"), [("dev", 744), ("test", 1576)])
def test_the_blind_set_scores_as_on_the_day_it_was_frozen(corpus, split, right):
    assert count_right(build(weights="blind"), corpus("sst2").splits[split]) == right


@pytest.mark.parametrize(("split", "floor"), [("dev", 785), ("test", 1583)])
def test_the_revised_set_keeps_its_accuracy(corpus, split, floor):
    assert count_right(build(), corpus("sst2").splits[split]) >= floor


@pytest.mark.parametrize("weights", ["blind", "revised"])
def test_it_is_ahead_of_vader_on_product_reviews(corpus, weights):
    vader, model = SentimentIntensityAnalyzer(), build(weights=weights)
    splits = corpus("product_reviews").splits.values()
    compound = np.array([vader.polarity_scores(t)["compound"] for s in splits for t in s.texts])
    positive = np.array([label == "positive" for split in splits for label in split.labels])
    # VADER scores many sentences exactly 0; it gets whichever reading of that suits it.
    best = max(((compound > 0) == positive).sum(), ((compound >= 0) == positive).sum())
    assert sum(count_right(model, split) for split in splits) > best
