import re

import numpy as np
import pytest
import torch

from harness_plugins.classifiers.transformers.attribution import by_word, token_scores
from harness_plugins.classifiers.transformers.tokens import Row
from tests.helpers.checkpoints import (
    REVIEWS,
    VOCABULARY,
    build,
)


def test_pieces_are_summed_into_the_words_as_written():
    spans = [(0, 0), (0, 4), (4, 5), (5, 9), (9, 10), (10, 11), (11, 12), (13, 14), (14, 15)]
    row = Row(np.zeros(len(spans)), None, True, spans)
    why = by_word("Films don't! 好看 unread", [(row, [100, 1, 2, 3, 4, 5, 6, 7, 8])])
    assert why.tokens == ["Films", "don't", "!", "好", "看"]
    assert why.scores == [3, 12, 6, 7, 8]


@pytest.mark.parametrize("kind", ["distilbert", "albert"])
def test_the_word_that_gives_the_label_away_scores_highest(kind, tiny):
    base = tiny(kind, head=False, initializer_range=0.05)
    model = build("finetune", model=base, learning_rate=0.005, batch_size=16, epochs=10)
    model.fit(REVIEWS.splits["train"], None, 0)
    texts = REVIEWS.splits["test"].texts
    before = model.predict(texts).probabilities
    explanations = model.explain(texts)
    assert [why.tokens for why in explanations] == [text.split() for text in texts]
    top = [why.tokens[np.argmax(why.scores)] for why in explanations]
    assert np.mean([word in VOCABULARY[5:13] for word in top]) >= 0.9
    assert model.explain(texts[:1])[0].scores == pytest.approx(explanations[0].scores, abs=1e-3)
    assert (model.predict(texts).probabilities == before).all()


@pytest.mark.parametrize("kind", ["llama", "gemma3_text", "t5", "gpt2", "modernbert", "deberta"])
def test_scores_add_up_to_the_output_whatever_the_norm_and_attention(kind, tiny):
    """With both held constant, a ReLU or gated model with no biases is linear in its input."""
    linear = {
        "t5": {"feed_forward_proj": "relu"},
        "gpt2": {"activation_function": "relu"},
        "deberta": {"hidden_act": "relu"},
    }
    network = build("embedding", model=tiny(kind, head=False, **linear.get(kind, {}))).network
    network.pooling.layers = torch.nn.Identity()
    gated = kind == "modernbert"  # Its gate has no projection of its own to hold constant.
    for name, weights in network.model.named_parameters():
        if "norm" in name.lower() and name.endswith("weight"):
            weights.copy_(torch.linspace(0.5, 1.5, len(weights)))
        if re.search(r"(_|\.)bias$|wpe|position_embeddings", name) or (gated and ".mlp." in name):
            weights.zero_()
    rows = network.reader.rows(["i found this film so superb", "awful"])
    scores = token_scores(network, rows, lambda vectors, _: vectors[:, 0])
    assert list(map(sum, scores)) == pytest.approx(network.run(rows)[:, 0], rel=1e-3)
