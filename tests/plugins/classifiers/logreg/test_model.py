"""Logistic regression reaches scikit-learn's optimum, and its explanations add up."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import harness
from harness_plugins.classifiers.logreg import solver
from tests.helpers.classifiers import accuracy, fitted, toy


@pytest.mark.parametrize("labels", [("a", "b"), ("a", "b", "c", "d")])
@pytest.mark.parametrize("class_weight", ["none", "balanced", {"b": 3.0}])
@pytest.mark.parametrize("weighting", ["tfidf", "counts"])
def test_it_reaches_scikit_learns_optimum(labels, class_weight, weighting):
    shares = np.arange(1, len(labels) + 1) ** 2.0
    train = toy(150, labels, shares=shares / shares.sum(), noise=0.3)
    model = fitted("logreg", train, C=2, class_weight=class_weight, weighting=weighting)
    texts = toy(50, labels, seed=1).texts
    seen, unseen = (
        model.vectoriser.transform(t).take(slice(None)).astype(float) for t in (train.texts, texts)
    )
    theirs = LogisticRegression(
        C=2,
        class_weight=None if class_weight == "none" else class_weight,
        solver="newton-cg",
        tol=1e-9,
    )
    expected = theirs.fit(seen, train.labels).predict_proba(unseen)
    np.testing.assert_allclose(model.predict(texts), expected, atol=3e-3)
    assert not model.facts().notes


def test_it_says_when_it_has_not_converged(monkeypatch):
    monkeypatch.setattr(solver, "MAX_NEWTON_STEPS", 1)
    assert "before it converged" in fitted("logreg", toy()).facts().notes[0]


@pytest.fixture(scope="module", params=["words", "sklearn", "spaces"])
def model(request):
    train = toy(labels=("a", "b", "c"))
    texts = [f"{text} İ好{label}!" for text, label in zip(train.texts, train.labels, strict=True)]
    return fitted("logreg", harness.Split(texts, train.labels), tokens=request.param)


@given(
    st.lists(
        st.lists(st.sampled_from(["cue0x1", "Cue2x0", "word3", " ", "İ", "好a", "!"])).map("".join),
        min_size=1,
    )
)
def test_contributions_add_up_to_the_margin(model, texts):
    scores = np.log(model.predict(texts))
    best = scores.argmax(axis=1)
    scores -= model.parameters["biases"]
    for row, label, text, explanation in zip(
        scores, best, texts, model.explain(texts), strict=True
    ):
        assert sum(explanation.scores) == pytest.approx(
            row[label] - np.delete(row, label).mean(), abs=1e-4
        )
        assert "".join(explanation.tokens).lower() == text.lower().replace(" ", "")


def test_a_bigram_is_credited_to_both_its_tokens():
    train = harness.Split(["not good", "good not"], ["negative", "positive"])
    model = fitted("logreg", train, word_ngrams=(2, 2), char_ngrams=False)
    (explanation,) = model.explain(["so Not good"])
    assert explanation.tokens == ["so", "Not", "good"]
    assert explanation.scores[0] == 0 < explanation.scores[1] == explanation.scores[2]


def test_a_misspelt_class_weight_is_refused():
    with pytest.raises(harness.UserError, match="Did you mean 'positive'"):
        fitted("logreg", toy(), class_weight={"postive": 2})


def test_the_published_baseline(corpus):
    splits = corpus("sst2").splits
    model = fitted(
        "logreg", splits["train"], tokens="sklearn", char_ngrams=False, weighting="binary", C=1
    )
    assert model.facts().parameters == 81_051
    # One test row lies within 1e-4 of the boundary, and falls either way.
    assert accuracy(model, splits["test"]) == pytest.approx(0.7996, abs=0.001)
