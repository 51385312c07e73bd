import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.analysis.audit import minhash, near_duplicates
from harness.analysis.audit.near_duplicates import NONE, NearSearch
from tests.helpers.scenes import sentences

SCRIPTS = {"Latin": 0x61, "Cyrillic": 0x430, "Han": 0x4E00, "Thai": 0xE01, "emoji": 0x1F600}


def grams(text):
    folded = unicodedata.normalize("NFKC", text).casefold()
    kept = "".join(c for c in folded if unicodedata.category(c)[0] in "LMNS" or c > "\uffff")
    padded = f"\0\0\0\0{kept}\0\0\0\0"
    return {padded[at : at + 5] for at in range(len(padded) - 4)}


def jaccard(first, second):
    return len(first & second) / len(first | second)


def with_edited_copies(texts, random):
    copies = []
    for text in texts:
        at = random.integers(len(text))
        copies.append(text[:at] + text[at + random.integers(1, 6) :])
    return list(dict.fromkeys([*texts, *copies]))


def share_found(texts, sources):
    """Of the texts that brute force says have an earlier match. Every match found must be true."""
    sets = list(map(grams, texts))
    partners = NearSearch(texts, 0.8).partners(np.arange(len(texts)), sources)
    for row in np.flatnonzero(partners != NONE):
        assert partners[row] < min(row, sources)
        assert jaccard(sets[row], sets[partners[row]]) >= 0.8
    true = sum(
        any(jaccard(own, other) >= 0.8 for other in sets[: min(row, sources)])
        for row, own in enumerate(sets)
    )
    assert true >= 40
    return (partners != NONE).sum() / true


@given(st.lists(st.tuples(st.text(max_size=30), st.text("ab ,É\0", max_size=30)), max_size=5))
def test_similarity_equals_that_of_python_sets(pairs):
    first, second = [a + b for a, b in pairs], [b for _, b in pairs]
    plain = [[grams(text.replace("\0", "")) for text in side] for side in (first, second)]
    assert minhash.similarity(first, second) == pytest.approx(list(map(jaccard, *plain)))


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_search_agrees_with_brute_force_in_any_script(script):
    random = np.random.default_rng(0)
    letters = {0x61 + at: SCRIPTS[script] + at for at in range(26)}
    texts = [text.translate(letters) for text in sentences(150, random, words=14)]
    texts = with_edited_copies(texts, random)
    assert share_found(texts, len(texts)) >= 0.98
    assert share_found(texts, 100) >= 0.98


def test_copies_are_found_among_texts_of_one_template():
    random = np.random.default_rng(1)
    fillers = sentences(250, random, words=4)
    texts = [f"Dear customer, your order of {words} has left our warehouse" for words in fillers]
    texts = with_edited_copies(texts, random)
    assert share_found(texts, len(texts)) >= 0.95


def test_batches_do_not_change_the_answer(monkeypatch):
    texts = [*sentences(50, np.random.default_rng(0)), "", "x" * 500]
    whole = minhash.sketch(texts), minhash.similarity(texts, texts[::-1])
    monkeypatch.setattr(minhash, "BATCH_CHARACTERS", 100)
    assert (minhash.sketch(texts) == whole[0]).all()
    assert (minhash.similarity(texts, texts[::-1]) == whole[1]).all()


def test_spelling_is_ignored_and_blank_texts_match_nothing():
    texts = ["Doesn't work!", "?!", "...", "does n't ｗｏｒｋ", "ok 😀", "ok 😡", "a", "A."]
    partners = NearSearch(texts, 0.8).partners(np.arange(8), 8)
    assert partners.tolist() == [NONE, NONE, NONE, 0, NONE, NONE, NONE, 6]


def test_the_pairs_compared_grow_with_the_rows_however_alike_they_are(monkeypatch):
    pairs = []
    agreement = near_duplicates._agreement
    monkeypatch.setattr(
        near_duplicates, "_agreement", lambda *a: pairs.append(len(a[1])) or agreement(*a)
    )
    totals = []
    for rows in (500, 5000):
        texts = [
            f"Thank you for writing. We will answer your ticket {n:05} within two working days."
            for n in range(rows)
        ]
        found = NearSearch(texts, 0.8).partners(np.arange(rows), rows)
        assert (found != NONE).sum() >= 0.99 * rows
        totals.append(sum(pairs))
        pairs.clear()
    assert totals[1] <= 12 * totals[0]
