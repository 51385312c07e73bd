"""The choice of a prompt's examples from the train split."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from random import Random
from typing import NamedTuple

import numpy as np

import harness

# Thai, kana and Chinese characters are written without spaces, so each counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|[^\w\s]"


class Example(NamedTuple):
    text: str
    label: str


def copy_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def balanced_order(train: harness.Split, rng: Random) -> list[Example]:
    """The distinct texts, shuffled so that the classes take turns for as long as they last."""
    rows = list(zip(train.texts, train.labels or [], strict=True))
    rng.shuffle(rows)
    by_label = defaultdict(list)
    for text, label in {copy_key(row[0]): row for row in rows}.values():
        by_label[label].append(Example(text, label))
    classes = list(by_label.values())
    rng.shuffle(classes)
    return [example for turn in zip_longest(*classes) for example in turn if example]


class RandomExamples:
    """The first `shots` of the pool. The rest are spares, for a text that is itself an example."""

    def __init__(self, pool: Sequence[Example], shots: int) -> None:
        self.chosen, self.spares = list(pool[:shots]), pool[shots:]
        self.places = {copy_key(example.text): place for place, example in enumerate(self.chosen)}

    @staticmethod
    def pool(train: harness.Split, shots: int, seed: int) -> list[Example]:
        rng = Random(seed)
        order = balanced_order(train, rng)
        # Shuffled again, or a model could learn that the labels come in a cycle.
        chosen = rng.sample(order[:shots], min(shots, len(order)))
        return chosen + order[shots : shots + len(set(train.labels or []))]

    def __call__(self, text: str) -> list[Example]:
        examples = list(self.chosen)
        if (place := self.places.get(copy_key(text))) is not None:
            label = examples[place].label
            spares = [spare for spare in self.spares if spare.label == label] or self.spares
            examples[place : place + 1] = spares[:1]
        return examples


class NearestExamples:
    """The rows most like a text (Liu et al. 2022, arXiv:2101.06804), by TF-IDF cosine.

    The nearest comes last, next to the text. Ties go to the earlier row of the pool.
    """

    def __init__(self, pool: Sequence[Example], shots: int) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.examples, self.shots = pool, shots
        self.places = {copy_key(example.text): place for place, example in enumerate(pool)}
        self.vectoriser = TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True)
        self.postings = self.vectoriser.fit_transform(example.text for example in pool).T.tocsr()

    @staticmethod
    def pool(train: harness.Split, shots: int, seed: int) -> list[Example]:
        # The order only breaks ties, so the seed has no part in it.
        return balanced_order(train, Random(0))

    def __call__(self, text: str) -> list[Example]:
        similarity = (self.vectoriser.transform([text]) @ self.postings).toarray()[0]
        wanted = min(self.shots + 1, len(similarity))
        rows = np.flatnonzero(similarity >= np.partition(similarity, -wanted)[-wanted])
        rows = rows[np.argsort(-similarity[rows], kind="stable")[:wanted]]
        itself = self.places.get(copy_key(text))
        return [self.examples[row] for row in rows.tolist() if row != itself][: self.shots][::-1]
