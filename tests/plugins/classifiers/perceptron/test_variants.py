"""Both perceptrons against their textbook loops."""

from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array

import harness
from harness_plugins.classifiers.perceptron import PerceptronOptions, signs_of
from harness_plugins.classifiers.perceptron.averaged import Learner
from tests.helpers.classifiers import accuracy, fitted, toy

SIGNS = {"negative": -1, "neutral": 0, "positive": 1}


def test_the_sign_variant_equals_a_loop_over_dictionaries():
    train = toy(labels=tuple(SIGNS), noise=0.4)
    train.texts[:3] = ["Word1  word1", "a\u00a0b word2", ""]
    weights, random = Counter(), np.random.default_rng(3)

    def sign(text):
        return np.sign(sum(weights[token] for token in text.split(" ")))

    for _ in range(5):
        for row in random.permutation(len(train)):
            label = SIGNS[train.labels[row]]
            if label and sign(train.texts[row]) != label:
                for token in train.texts[row].split(" "):
                    weights[token] += label
    model = fitted("perceptron", train, seed=3, variant="sign")
    learnt = dict(zip(model.weights().features, model.weights().values[:, 2], strict=True))
    assert {k: v for k, v in learnt.items() if v} == {k: v for k, v in weights.items() if v}
    texts = [*toy(seed=1).texts, "unseen"]
    assert [SIGNS[label] for label in model.predict(texts)] == list(map(sign, texts))


@pytest.mark.parametrize("classes", [2, 5])
def test_the_averaged_variant_equals_a_loop_over_rows(classes):
    random = np.random.default_rng(0)
    rows = random.poisson(0.3, (900, 12)).astype(np.float32)
    rows[:, -1] = 1
    codes = (rows @ random.normal(size=(12, classes))).argmax(axis=1)
    weights, total = np.zeros((12, classes)), np.zeros((12, classes))
    for row, code in zip(rows, codes, strict=True):
        guess = (row @ weights).argmax()
        weights[:, code] += row
        weights[:, guess] -= row
        total += weights
    learner = Learner(12, classes)
    for part in (slice(0, 333), slice(333, None)):
        learner.learn(csr_array(rows[part]), codes[part])
    np.testing.assert_allclose(
        learner.average(), (total[:, 1:] if classes == 2 else total) / 900, atol=1e-5
    )


@pytest.mark.parametrize(
    ("labels", "signs", "expected"),
    [
        (("Positive", "Neutral", "Negative"), {}, [1, 0, -1]),
        (("spam", "ham"), {}, [1, -1]),
        (("good", "bad", "mixed"), {"bad": -1, "mixed": 0, "good": 1}, [1, -1, 0]),
    ],
)
def test_signs_go_by_name(labels, signs, expected):
    assert signs_of(PerceptronOptions(variant="sign", signs=signs), labels, labels[0]) == expected


@pytest.mark.parametrize("labels", [("0", "1", "2"), ("joy", "anger", "fear", "love")])
def test_labels_with_no_signs_are_refused(labels):
    with pytest.raises(harness.UserError, match='variant = "averaged"'):
        signs_of(PerceptronOptions(variant="sign"), labels, None)


def test_with_no_neutral_label_zero_is_the_commoner_label():
    for shares, commoner in (([0.8, 0.2], "negative"), ([0.2, 0.8], "positive")):
        assert fitted("perceptron", toy(shares=shares), variant="sign").predict(["new"]) == [
            commoner
        ]


def test_an_option_with_no_effect_is_refused():
    with pytest.raises(ValueError, match="weighting has no effect"):
        PerceptronOptions(variant="sign", weighting="counts")


def test_the_published_figure(corpus):
    splits = corpus("sst3").splits
    models = [fitted("perceptron", splits["train"], seed=seed, variant="sign") for seed in range(3)]
    assert np.mean([accuracy(m, splits["dev"]) for m in models]) == pytest.approx(0.58, abs=0.02)
