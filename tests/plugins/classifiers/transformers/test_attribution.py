import numpy as np
import pytest

from harness_plugins.classifiers.transformers.attribution import by_word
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
