"""The batched network against a plain loop written from the method's description."""

import random
import tracemalloc

import numpy as np
import pytest

from harness_plugins.classifiers.handnet import network, weights
from harness_plugins.classifiers.handnet.tokens import tokenise

# Negation decay, negative to positive, and a hedge's hold on the negation gate.
SCALARS = {"blind": (0.55, 0.45, 0.0), "revised": (0.72, 0.75, 1.5)}
WORDS = [
    *("good", "bad", "masterpiece", "dull", "not", "n't", "hardly", "lacks", "very", "extremely"),
    *("but", "ultimately", "somewhat", "merely", "unfortunately", "the", "table", "a", ",", "."),
]


@pytest.fixture(scope="module", params=SCALARS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def net(name):
    return weights.load(name)


@pytest.fixture(scope="module")
def texts():
    chance = random.Random(0)
    return [" ".join(chance.choices(WORDS, k=chance.randrange(25))) for _ in range(300)]


def plain_loop(name, net, text):
    """The logit, and the state after each token."""
    decay, to_positive, cancel = SCALARS[name]
    pos = neg = negation = intensity = last_hedge = 0.0
    states = []
    for row in net.lexicon.match(tokenise(text))[0]:
        p, n, negator, intensifier, contrast, hedge = net.lexicon.table[row]
        shrink = contrast * 0.35 + (1 - contrast)
        pos, neg = pos * shrink * 0.97, neg * shrink * 0.97
        scale = (1 + intensity) * (1 - 0.5 * last_hedge)
        pos += scale * (p - p * negation + n * negation * to_positive)
        neg += scale * (n - n * negation + p * negation * 0.65)
        negation = min(1, max(0, negation * decay + negator - cancel * hedge))
        intensity = min(1, intensity * 0.45 + intensifier)
        last_hedge = hedge
        states.append((pos, neg, negation, intensity))
    logit = 1.2 * max(pos - neg, 0) - 1.2 * max(neg - pos, 0) + 0.15 * pos - 0.35 * neg
    return logit - 0.05 * (pos + neg) - 0.4 * negation - 0.15, states


def test_batches_equal_the_plain_loop(name, net, texts):
    expected = [plain_loop(name, net, text)[0] for text in texts]
    assert network.logits(net, texts) == pytest.approx(expected, abs=1e-12)


def test_the_trace_equals_the_plain_loop_and_adds_up(name, net, texts):
    for text in texts[:80]:
        logit, states = plain_loop(name, net, text)
        trace = network.trace(net, text)
        assert trace.states == pytest.approx(np.reshape(states, (-1, 4)), abs=1e-12)
        assert trace.logit == pytest.approx(logit, abs=1e-12)
        assert trace.contributions.sum() - 0.15 == pytest.approx(logit, abs=1e-12)
        assert " ".join(trace.tokens).split() == tokenise(text)


def test_a_score_does_not_depend_on_its_batch(net, texts, monkeypatch):
    together = network.logits(net, texts)
    alone = [network.logits(net, [text])[0] for text in texts[:40]]
    assert alone == pytest.approx(together[:40], abs=1e-12)
    monkeypatch.setattr(network, "_BATCH_TOKENS", 100)
    assert network.logits(net, texts[::-1])[::-1] == pytest.approx(together, abs=1e-12)


@pytest.mark.parametrize("text", ["", " \n", "-", "the table", "电影"])
def test_a_text_with_no_listed_word_scores_the_bias(net, text):
    assert network.logits(net, [text]) == pytest.approx([-0.15])


def test_reading_only_the_end_of_a_long_text_changes_nothing(name, net):
    text = "extremely masterpiece " * 500 + "table " * 1990 + "dull"
    assert network.logits(net, [text])[0] == pytest.approx(
        plain_loop(name, net, text)[0], abs=1e-12
    )


def test_one_long_text_does_not_pad_the_others(net):
    tracemalloc.start()
    network.logits(net, ["good " * 20_000, *["bad"] * 5_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("text", "positive"),
    [
        ("a very good movie", True),
        ("this is not good", False),
        ("not a bad film at all", True),
        ("it is never boring", True),
        ("boring at first but ultimately moving", True),
        ("the movie is n't just hilarious it 's witty and inventive", True),
        ("a complete waste of time", False),
    ],
)
def test_the_published_examples_fall_on_the_right_side(net, text, positive):
    assert (network.logits(net, [text])[0] > 0) == positive
