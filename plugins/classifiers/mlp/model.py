"""The network and its training. A step touches only the rows of the features in its batch."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

import harness

from ..features.matrix import Matrix
from ..features.model import NGramModel
from ..features.tokens import Array
from ..training.adam import Adam
from ..training.epochs import Training, batch_size_for, dev_scores, log_softmax
from . import MlpOptions


class Mlp(NGramModel[MlpOptions]):
    method = "gradient times input"

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        options = self.options
        features, targets = self.prepare(train)
        self.parameters = initial(features.width, options.hidden, len(self.classes), seed)
        adams = {
            name: Adam(array, options.learning_rate) for name, array in self.parameters.items()
        }
        costs = targets.class_weights(options.class_weight)
        score_dev = None
        if dev is not None and options.early_stopping:
            score_dev = partial(
                self._on_dev, self.vectoriser.transform(dev.texts), targets.encode(dev)
            )
        run_epoch = partial(self._epoch, adams, features, targets.codes, costs)
        training = Training(adams, run_epoch, score_dev, options.epochs, options.patience)
        self.record = training.run(seed, self.context)
        self.record["description"] = (
            f"A network with {options.hidden} hidden units on {features.width:,} n-gram features."
        )

    def _on_dev(self, features: Matrix, codes: Array) -> dict[str, float]:
        return dev_scores(self.scores(features), codes)

    def _epoch(
        self,
        adams: dict[str, Adam],
        features: Matrix,
        codes: Array,
        costs: Array,
        random: np.random.Generator,
    ) -> float:
        size = self.options.batch_size or batch_size_for(len(codes), largest=512, scale=2)
        order, total = random.permutation(len(codes)), 0.0
        places = np.zeros(features.width, np.int32)
        # Rows are multiplied out for several batches at once, which is quicker than for each.
        for lot in np.split(order, range(16 * size, len(order), 16 * size)):
            values = features.take(lot)
            for start in range(0, len(lot), size):
                batch, used = _narrowed(values[start : start + size], places)
                own = codes[lot[start : start + size]]
                local = self.parameters | {"input": self.parameters["input"].take(used, axis=0)}
                loss, slopes = gradients(local, batch, own, costs[own] / size)
                for name, slope in slopes.items():
                    adams[name].step(slope, used if name == "input" else None)
                total += loss * size
        return total / len(codes)

    def _hidden(self, features: Matrix) -> Array:
        return np.maximum(features.times(self.parameters["input"]) + self.parameters["hidden"], 0)

    def scores(self, features: Matrix) -> Array:
        return self._hidden(features) @ self.parameters["output"] + self.parameters["biases"]

    def slopes(self, features: Matrix, contrasts: Array) -> tuple[Array, Array]:
        by_unit = (contrasts @ self.parameters["output"].T) * (self._hidden(features) > 0)
        return self.parameters["input"], by_unit


def initial(width: int, hidden: int, classes: int, seed: int) -> dict[str, Array]:
    """Input weights start near zero, so that a rare feature adds no noise before it is learnt."""
    random = np.random.default_rng(seed)
    limit = (6 / (hidden + classes)) ** 0.5
    return {
        "input": (random.random((width, hidden), np.float32) - 0.5) * 0.01,
        "hidden": np.full(hidden, 0.1, np.float32),
        "output": random.uniform(-limit, limit, (hidden, classes)).astype(np.float32),
        "biases": np.zeros(classes, np.float32),
    }


def gradients(
    parameters: dict[str, Array], batch: csr_array, codes: Array, costs: Array
) -> tuple[float, dict[str, Array]]:
    """The sum of each row's log loss times its cost, and its slope in every parameter."""
    hidden = np.maximum(batch @ parameters["input"] + parameters["hidden"], 0)
    logs = log_softmax(hidden @ parameters["output"] + parameters["biases"])
    own = np.arange(len(codes)), codes
    errors = np.exp(np.maximum(logs, -20))  # Smaller ones would square to slow, denormal numbers.
    errors[own] -= 1
    errors *= costs[:, None]
    by_unit = (errors @ parameters["output"].T) * (hidden > 0)
    return -float(logs[own] @ costs), {
        "input": batch.T @ by_unit,
        "hidden": by_unit.sum(axis=0),
        "output": hidden.T @ errors,
        "biases": errors.sum(axis=0),
    }


def _narrowed(batch: csr_array, places: Array) -> tuple[csr_array, Array]:
    """`batch` with only the columns that it uses, and which those are. `places` is scratch."""
    ordered = np.sort(batch.indices)
    used = ordered[np.diff(ordered, prepend=-1) > 0].astype(np.intp)
    places[used] = np.arange(len(used))
    parts = (batch.data, places[batch.indices], batch.indptr)
    return csr_array(parts, shape=(batch.shape[0], len(used))), used
