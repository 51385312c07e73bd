"""The perceptron of Graham Neubig's notebook for CMU 11-711: the score's sign is the label."""

from pathlib import Path

import numpy as np

import harness

from ..features.tokens import UNKNOWN, Array, Runs, Vocabulary, split_words
from ..training.batches import in_batches
from ..training.state import read_state, write_state
from ..training.targets import Targets
from . import PerceptronOptions, signs_of

CHUNK_ROWS = 2_000


class SignPerceptron(harness.Classifier[PerceptronOptions]):
    def __init__(self, options: PerceptronOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.signs = np.array(signs_of(options, context.labels, context.positive))

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        targets = Targets.of(train, self.labels)
        signs = self.signs[targets.classes[targets.codes]]
        words, random = split_words(train.texts, " "), np.random.default_rng(seed)
        weights = [0] * len(words.names)
        self.history = []
        for epoch in range(1, self.options.epochs + 1):
            self.context.progress(f"epoch {epoch}/{self.options.epochs}")
            order = random.permutation(len(train))
            order = order[signs[order] != 0]
            chunks = in_batches(order, CHUNK_ROWS)
            mistakes = sum(_learn(weights, words.take(rows), signs[rows]) for rows in chunks)
            self.history.append({"epoch": epoch, "train_error": mistakes / len(order)})
        self.vocabulary, self.values = Vocabulary(words.names), np.array(weights)
        self.sign_of_zero = 0 if 0 in self.signs else 1 if signs.sum() > 0 else -1

    def _read(self, texts: list[str]) -> tuple[Runs, Array, Array]:
        """The words, the weight of each, and each text's sign."""
        words = split_words(texts, " ")
        ids = self.vocabulary.encode(words)
        values = np.where(ids == UNKNOWN, 0, self.values[ids])
        scores = np.add.reduceat(values, words.offsets[:-1])
        return words, values, np.where(scores, np.sign(scores), self.sign_of_zero)

    def predict(self, texts: list[str]) -> list[str]:
        label_of = dict(zip(self.signs.tolist(), self.labels, strict=True))
        return [label_of[sign] for sign in self._read(texts)[2].tolist()]

    def explain(self, texts: list[str]) -> list[harness.Explanation]:
        words, values, signs = self._read(texts)
        parts = np.split(values, words.offsets[1:-1])
        return [
            harness.Explanation(
                "linear contributions" if sign else "weights, positive against negative",
                tokens,
                (part * (sign or 1)).astype(float).tolist(),
            )
            for tokens, part, sign in zip(words.spelt(), parts, signs, strict=True)
        ]

    def weights(self) -> harness.Weights:
        # Two columns are read as a difference, which must come to the weight itself.
        columns = self.signs / (2 if len(self.signs) == 2 else 1)
        return harness.Weights(self.vocabulary.names, np.outer(self.values, columns))

    def facts(self) -> harness.Facts:
        tie = "There is no neutral label, so a score of 0 gives the commoner training label."
        return harness.Facts(
            f"A perceptron with one weight for each of {len(self.vocabulary):,} tokens.",
            parameters=int(np.count_nonzero(self.values)),
            history=self.history,
            notes=[tie] if self.sign_of_zero else [],
        )

    def save(self, folder: Path) -> None:
        arrays = {"vocabulary": self.vocabulary.to_array(), "values": self.values}
        write_state(folder / "model.npz", arrays, [self.history, self.sign_of_zero])

    def load(self, folder: Path) -> None:
        arrays, (self.history, self.sign_of_zero) = read_state(folder / "model.npz")
        self.vocabulary, self.values = Vocabulary.from_array(arrays["vocabulary"]), arrays["values"]


def _learn(weights: list[int], words: Runs, signs: Array) -> int:
    """One pass, which counts its mistakes. On a dozen numbers, lists are quicker than arrays."""
    ids, offsets, mistakes = words.ids.tolist(), words.offsets.tolist(), 0
    for start, end, sign in zip(offsets, offsets[1:], signs.tolist(), strict=False):
        row, score = ids[start:end], 0
        for word in row:
            score += weights[word]
        if score * sign <= 0:
            mistakes += 1
            for word in row:
                weights[word] += sign
    return mistakes
