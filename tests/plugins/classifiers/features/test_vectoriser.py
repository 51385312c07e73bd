"""The features equal scikit-learn's, and are shared, pruned and credited correctly."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import harness
from harness.support.cache import Cache
from harness_plugins.classifiers.features import matrix, vectoriser
from harness_plugins.classifiers.features.options import FeatureOptions, TokenOptions
from harness_plugins.classifiers.features.tokens import split_tokens, split_words
from tests.helpers.classifiers import toy

TEXTS = st.lists(
    st.text("abAB ΣİßÉ好ก😀'!1\t\n\u00a0\u2028\0", max_size=30), min_size=1, max_size=6
)
WORDS = {"tokens": "sklearn", "char_ngrams": False}
CHARS = {"word_ngrams": False, "sublinear": False}


def ours(cache=None, **options):
    return vectoriser.Vectoriser(FeatureOptions(**options), harness.Context((), cache=cache))


def assert_same(mine, theirs, train, other):
    learnt, expected = mine.fit_transform(train), theirs.fit_transform(train)
    names = [n[1:-1].replace("_", " ") if n[0] == "[" else n for n in mine.names()]
    assert sorted(names) == sorted(theirs.vocabulary_)
    order = [theirs.vocabulary_[name] for name in names]
    for got, wanted in ((learnt, expected), (mine.transform(other), theirs.transform(other))):
        dense = wanted.toarray()[:, order]
        np.testing.assert_allclose(got.take(slice(None)).toarray(), dense, atol=1e-5)
        np.testing.assert_allclose(got.times(np.ones(got.width)), dense.sum(axis=1), atol=1e-4)
        np.testing.assert_allclose(
            got.transposed_times(np.ones(len(got))), dense.sum(axis=0), atol=1e-4
        )


@pytest.mark.parametrize(
    ("options", "theirs"),
    [
        (WORDS | {"weighting": "binary"}, CountVectorizer(ngram_range=(1, 2), binary=True)),
        (
            WORDS | {"weighting": "counts", "word_ngrams": (2, 3)},
            CountVectorizer(ngram_range=(2, 3)),
        ),
        (WORDS, TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)),
        (
            WORDS | {"lowercase": False, "sublinear": False},
            TfidfVectorizer(ngram_range=(1, 2), lowercase=False),
        ),
        (CHARS, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5))),
        (
            CHARS | {"weighting": "binary", "char_ngrams": (1, 3)},
            CountVectorizer(analyzer="char_wb", ngram_range=(1, 3), binary=True),
        ),
    ],
)
@given(train=TEXTS, other=TEXTS)
def test_features_equal_scikit_learns(options, theirs, train, other):
    assert_same(ours(**options), theirs, [*train, "aa bb aa"], other)


def test_rows_multiplied_out_in_chunks_are_the_same(monkeypatch):
    monkeypatch.setattr(matrix, "MAX_CHUNK_ENTRIES", 7)
    texts = ["", *toy(30).texts, ""]
    assert_same(
        ours(**CHARS), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)), texts, texts[::-1]
    )


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't STOP!!", ["don't", "stop", "!", "!"]),
        ("iPhone很好。", ["iphone", "很", "好", "。"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("बहुत अच्छा", ["बहुत", "अच्छा"]),
        ("ok👍🏽", ["ok", "👍🏽"]),
        ("cut \ud83d", ["cut", "?"]),
        ("  ", []),
    ],
)
def test_default_tokens(text, tokens):
    assert split_tokens(split_words([text]), TokenOptions()).spelt() == [tokens]


@pytest.mark.parametrize("options", [WORDS, CHARS])
def test_rare_ngrams_are_left_out(options):
    everything, frequent = ours(weighting="counts", **options), ours(min_count=50, **options)
    counts = everything.fit_transform(toy().texts).transposed_times(np.ones(240))
    frequent.fit_transform(toy().texts)
    assert set(frequent.names()) == {
        n for n, c in zip(everything.names(), counts, strict=True) if c >= 50
    }
    assert len(frequent.names()) < len(everything.names())


def test_the_limit_keeps_the_most_frequent_of_each_length():
    mine = ours(max_ngrams=2, **WORDS)
    mine.fit_transform(["cc", "aa bb aa bb aa aa"])
    assert list(mine.names()) == ["aa", "bb", "aa bb", "bb aa"]


def test_features_are_computed_once_and_never_for_other_texts_or_options(tmp_path, monkeypatch):
    monkeypatch.setattr(vectoriser, "MIN_TEXTS_CACHED", 1)
    calls = Counter()
    monkeypatch.setattr(vectoriser, "split_words", lambda t: calls.update("n") or split_words(t))

    def features(train, **options):
        mine = ours(Cache(tmp_path), **options)
        mine.fit_transform(train.texts)
        return mine.transform(toy(seed=9).texts).take(slice(None)).toarray()

    first = features(toy())
    assert calls["n"] == 2
    np.testing.assert_array_equal(features(toy()), first)
    features(toy(), char_ngrams=False)
    assert calls["n"] == 2
    features(toy(seed=1))
    features(toy(), weighting="counts")
    assert calls["n"] == 6


@pytest.mark.parametrize("lengths", [(2, 1), (0, 1), (1, 99), 2, True, "12"])
def test_bad_lengths_are_explained(lengths):
    with pytest.raises(ValueError, match=r"as in \[1, 2\]"):
        FeatureOptions(word_ngrams=lengths)


def test_texts_with_no_features_are_refused():
    with pytest.raises(harness.UserError, match="no features"):
        ours().fit_transform(["", " "])
