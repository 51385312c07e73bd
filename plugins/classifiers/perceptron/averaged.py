"""The averaged multi-class perceptron (Freund and Schapire 1999; Collins 2002)."""

import numpy as np
from scipy.sparse import csr_array, hstack

import harness

from ..features.model import LinearModel
from ..features.tokens import Array
from . import PerceptronOptions

BIAS_SHARE = 0.03
"""The constant feature's square, as a share of a row's mean squared length. A bias as large as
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
        self.keep(solution, "An averaged perceptron", history=history)

    def predict(self, texts: list[str]) -> list[str]:
        best = self.scores(self.vectoriser.transform(texts)).argmax(axis=1)
        return [self.labels[place] for place in self.classes[best].tolist()]


class Learner:
    """Learns row by row. Weights change only at a mistake, so the rows up to the next one are
    scored together."""

    def __init__(self, width: int, classes: int) -> None:
        self.weights = np.zeros((width, 1 if classes == 2 else classes), np.float32)
        self.dated = np.zeros(self.weights.shape)
        """Each change times the number of rows before it, from which the average follows."""
        self.seen = 0

    def learn(self, rows: csr_array, codes: Array) -> int:
        """Learn from `rows`, none of them empty, and count the mistakes."""
        columns, values, offsets = rows.indices.astype(np.intp), rows.data, rows.indptr
        row, mistakes, window = 0, 0, 4
        while row < len(codes):
            starts = offsets[row : row + window + 1]
            entries = slice(starts[0], starts[-1])
            terms = self.weights.take(columns[entries], axis=0)
            terms *= values[entries, None]
            scores = np.add.reduceat(terms, starts[:-1] - starts[0])
            guesses = scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1)
            wrong = guesses != codes[row : row + window]
            first = int(wrong.argmax())
            if not wrong[first]:
                row, window = row + window, min(2 * window, 256)
                continue
            row, mistakes, window = row + first, mistakes + 1, window // 2 + first + 2
            own = slice(offsets[row], offsets[row + 1])
            self._correct(columns[own], values[own], codes[row], int(guesses[first]), row)
            row += 1
        self.seen += len(codes)
        return mistakes

    def _correct(self, columns: Array, values: Array, right: int, guess: int, row: int) -> None:
        if self.weights.shape[1] == 1:
            changes = [(0, values if right else -values)]
        else:
            changes = [(right, values), (guess, -values)]
        for label, change in changes:
            self.weights[:, label][columns] += change
            self.dated[:, label][columns] += change * np.float64(self.seen + row)

    def average(self) -> Array:
        """The mean of the weights as they stood after each row."""
        return (self.weights - self.dated / self.seen).astype(np.float32)
