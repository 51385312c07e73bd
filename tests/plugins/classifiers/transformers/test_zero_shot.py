import numpy as np
import pytest
import transformers

import harness
from harness import UserError
from tests.helpers.checkpoints import (
    TEXTS,
    build,
    traits,
)

NLI = ("contradiction", "ENTAILMENT", "neutral")


@pytest.mark.parametrize("kind", ["bert", "roberta", "bart"])
def test_probabilities_are_the_pipelines(kind, tiny, monkeypatch):
    monkeypatch.setattr("harness_plugins.classifiers.transformers.zero_shot.MAX_PAIRS", 20)
    folder = tiny(kind, labels=NLI)
    texts = [*TEXTS[:6], *TEXTS[25:], "awful film " * 50]
    context = harness.Context(("film", "phone_book", "0"))
    options = {"template": "this is about {} .", "descriptions": {"0": "a hotel meal"}}
    output = build("zero_shot", context, model=folder, max_length=30, **options).predict(texts)
    pipeline = transformers.pipeline("zero-shot-classification", str(folder))
    pipeline.tokenizer.model_max_length = 30
    words = ["film", "phone book", "a hotel meal"]
    answers = pipeline(texts, words, hypothesis_template=options["template"])
    expected = [[a["scores"][a["labels"].index(word)] for word in words] for a in answers]
    np.testing.assert_allclose(output.probabilities, expected, atol=1e-5)
    assert np.flatnonzero(output.truncated).tolist() == [len(texts) - 1]


def test_explanations_hold_the_text_alone_with_or_without_a_prediction_first(tiny):
    model = build("zero_shot", model=tiny("bert", labels=NLI))
    (cold,) = model.explain(["A superb film"])
    model.predict(["the book", "A superb film"])
    (warm,) = model.explain(["A superb film"])
    assert cold.tokens == warm.tokens == ["A", "superb", "film"]
    assert any(cold.scores)
    assert cold.scores == pytest.approx(warm.scores, abs=1e-5)


def test_a_model_that_is_not_for_entailment_is_refused(tiny):
    with pytest.raises(UserError, match="not trained to judge entailment"):
        traits("zero_shot", model=tiny(head=False))
    unnamed = tiny(labels=None)
    with pytest.raises(UserError, match="'LABEL_0', 'LABEL_1', and none is 'entailment'"):
        traits("zero_shot", model=unnamed)
    assert not traits("zero_shot", model=unnamed, entailment="LABEL_1").trains


def test_hypotheses_that_cannot_work_are_refused(tiny):
    folder, numbers = tiny(labels=NLI), harness.Dataset({}, ("1", "2"))
    with pytest.raises(UserError, match="Did you mean 'positive'"):
        traits("zero_shot", model=folder, descriptions={"postive": "good"})
    with pytest.raises(UserError, match="words of their own"):
        traits("zero_shot", model=folder, descriptions={"positive": "negative"})
    with pytest.raises(UserError, match="mean nothing to a model"):
        traits("zero_shot", numbers, model=folder)
    assert traits("zero_shot", numbers, model=folder, template="It gets {} stars.").pretrained
    with pytest.raises(ValueError, match="where the label goes"):
        traits("zero_shot", model=folder, template="It is good.")
    with pytest.raises(UserError, match="leaves none of the 8 tokens"):
        build("zero_shot", model=folder, max_length=8).predict(["a film"])
