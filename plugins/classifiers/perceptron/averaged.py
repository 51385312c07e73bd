"""The averaged multi-class perceptron (Freund and Schapire 1999; Collins 2002)."""

import numpy as np
from scipy.sparse import csr_array, hstack

import harness

from ..features.model import LinearModel
from ..features.tokens import Array
from . import PerceptronOptions

WINDOW = 20
"""Rows scored at once. Those after a mistake are scored again."""
BIAS_SHARE = 0.03
"""The constant feature's square, as a share of a row's mean squared norm. A bias as large as
all the words together would swing with every mistake."""


class AveragedPerceptron(LinearModel[PerceptronOptions]):
    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        features, targets = self.prepare(train)
        sample = features.take(slice(None, None, 1 + len(train) // 1_000))
        constant = np.sqrt(BIAS_SHARE * (sample.data @ sample.data or 1) / sample.shape[0])
        learner = Learner(features.width + 1, len(targets.classes))
        random, history = np.random.default_rng(seed), []
        for epoch in range(1, self.options.epochs + 1):
            self.context.progress(f"epoch {epoch}/{self.options.epochs}")
            mistakes = 0
            for rows, values in features.in_order(random.permutation(len(train))):
                ones = csr_array(np.full((len(rows), 1), constant, np.float32))
                mistakes += learner.learn(hstack([values, ones], format="csr"), targets.codes[rows])
            history.append({"epoch": epoch, "train_error": mistakes / len(train)})
        solution = learner.average()
        solution[-1] *= constant
        self.set_weights(solution, "An averaged perceptron", history=history)

    def predict(self, texts: list[str]) -> list[str]:
        best = self.scores(self.vectoriser.transform(texts)).argmax(axis=1)
        return [self.labels[place] for place in self.classes[best].tolist()]


class Learner:
    """Learns row by row. Weights change only at a mistake, so the rows up to the next one are
    scored together."""

    def __init__(self, width: int, classes: int) -> None:
        self.weights = np.zeros((width, 1 if classes == 2 else classes), np.float32)
        self.timed_updates = np.zeros(self.weights.shape)
        """Each update times the number of rows before it, from which the average follows."""
        self.seen = 0

    def learn(self, rows: csr_array, codes: Array) -> int:
        """Learn from `rows`, none of them empty, and count the mistakes."""
        if self.weights.shape[1] == 1:
            signs = (2 * codes - 1).astype(np.float32)
            updates = [(row, 0, signs[row]) for row in self._learn_binary(rows, signs)]
        else:
            updates = self._learn_multiclass(rows, codes)
        if updates:
            places, labels, steps = map(np.array, zip(*updates, strict=True))
            shape = (self.weights.shape[1], len(codes))
            times = csr_array((steps * (places + float(self.seen)), (labels, places)), shape=shape)
            added = (times @ rows).tocoo()
            self.timed_updates[added.col, added.row] += added.data
        self.seen += len(codes)
        return len({update[0] for update in updates})

    def _learn_binary(self, rows: csr_array, signs: Array) -> list[int]:
        """One weight a feature, where a score of 0 is the first class. Gives the rows missed."""
        weights, columns, offsets = self.weights[:, 0], rows.indices.astype(np.intp), rows.indptr
        edges, truth, values = offsets.tolist(), (signs > 0).tolist(), rows.data
        missed, row = list[int](), 0
        while row < len(truth):
            stop = min(row + WINDOW, len(truth))
            entries = slice(edges[row], edges[stop])
            terms = weights[columns[entries]] * values[entries]
            for score in np.add.reduceat(terms, offsets[row:stop] - edges[row]).tolist():
                row += 1
                if (score > 0) != truth[row - 1]:
                    own = slice(edges[row - 1], edges[row])
                    weights[columns[own]] += values[own] if truth[row - 1] else -values[own]
                    missed.append(row - 1)
                    break
        return missed

    def _learn_multiclass(self, rows: csr_array, codes: Array) -> list[tuple[int, int, int]]:
        """Gives each update as its row, its class and its sign."""
        columns, values, offsets = rows.indices.astype(np.intp), rows.data, rows.indptr
        updates, row = list[tuple[int, int, int]](), 0
        while row < len(codes):
            starts = offsets[row : row + WINDOW + 1]
            entries = slice(starts[0], starts[-1])
            terms = self.weights.take(columns[entries], axis=0) * values[entries, None]
            scores = np.add.reduceat(terms, starts[:-1] - starts[0])
            for predicted in scores.argmax(axis=1).tolist():
                row += 1
                if predicted != codes[row - 1]:
                    own = slice(offsets[row - 1], offsets[row])
                    for label, sign in ((codes[row - 1], 1), (predicted, -1)):
                        self.weights[:, label][columns[own]] += sign * values[own]
                        updates.append((row - 1, label, sign))
                    break
        return updates

    def average(self) -> Array:
        """The mean of the weights as they stood after each row."""
        return (self.weights - self.timed_updates / self.seen).astype(np.float32)
