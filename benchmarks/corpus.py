"""A seeded corpus of Quora's shape: short questions, a Zipfian vocabulary, 6% positive."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

LABELS = ("sincere", "insincere")
POSITIVE_SHARE = 0.06
VOCABULARY = 400_000
SYLLABLES = [
    onset + vowel + coda
    for coda in ("", "n", "r", "s", "l", "t")
    for onset in ("t", "s", "m", "d", "l", "k", "p", "b", "w", "h", "g", "f", "st", "ch", "pr")
    for vowel in ("a", "e", "i", "o", "u", "ea", "ou")
]
PHRASE_SHARE = 0.3
"""How often a word is one of the few that usually follow the word before."""
NOISE = 0.45
"""The spread of what no model can know, beside the spread of what the words say."""
WORDS_AT_ONCE = 1_000_000


def generate(rows: int, seed: int = 0, words_per_text: int = 13) -> tuple[list[str], list[str]]:
    """Texts and labels. Every seed speaks the same language, so one can test another's model."""
    language, random = _Language(), np.random.default_rng([seed, 1])
    texts: list[str] = []
    leanings = []
    step = max(1, WORDS_AT_ONCE // words_per_text)
    for start in range(0, rows, step):
        lengths = 1 + random.poisson(
            random.gamma(6, (words_per_text - 1) / 6, min(step, rows - start))
        )
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        words = language.draw(random, offsets[-1])
        texts += language.write(words, offsets)
        leanings.append(np.add.reduceat(language.leaning[words], offsets[:-1]) / np.sqrt(lengths))
    leaning = np.concatenate(leanings)
    leaning += random.normal(0, NOISE * leaning.std(), rows)
    positive = leaning > np.quantile(leaning, 1 - POSITIVE_SHARE)
    return texts, [LABELS[is_positive] for is_positive in positive.tolist()]


class _Language:
    def __init__(self) -> None:
        random, ranks = np.random.default_rng(0), np.arange(VOCABULARY)
        # Zipf's law, with the steeper tail that English has beyond its first few thousand words.
        frequencies = 1 / (ranks + 2.7) / (1 + ranks / 8_000)
        self.cumulative = np.cumsum(frequencies / frequencies.sum())
        self.followers = self._sample(random, 3 * VOCABULARY).reshape(-1, 3)
        loaded = (random.random(VOCABULARY) < 0.05) & (ranks > 50)
        self.leaning = random.normal(0, 0.1, VOCABULARY) + loaded * random.exponential(
            1, VOCABULARY
        )
        syllables = pa.array(["", *SYLLABLES])
        parts = [
            syllables.take(
                (ranks >= first) * (1 + len(SYLLABLES) * random.random(VOCABULARY) ** 2).astype(int)
            )
            for first in (0, 60, 3_000, 100_000)
        ]
        self.spellings = pc.binary_join_element_wise(*parts, "")

    def _sample(self, random: np.random.Generator, count: int) -> NDArray[Any]:
        return np.searchsorted(self.cumulative, random.random(count)).clip(max=VOCABULARY - 1)

    def draw(self, random: np.random.Generator, count: int) -> NDArray[Any]:
        words = self._sample(random, count)
        follows = np.flatnonzero(random.random(count // 2) < 2 * PHRASE_SHARE) * 2 + 1
        words[follows] = self.followers[words[follows - 1], random.integers(3, size=len(follows))]
        return words

    def write(self, words: NDArray[Any], offsets: NDArray[Any]) -> list[str]:
        lists = pa.ListArray.from_arrays(offsets.astype(np.int32), self.spellings.take(words))
        sentences = pc.ascii_capitalize(pc.binary_join(lists, " "))
        return pc.binary_join_element_wise(sentences, "?", "").to_pylist()
