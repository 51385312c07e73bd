"""The network and its training. A step touches only the rows of the features in its batch."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

import harness

from ..features.matrix import Matrix
from ..features.model import NGramModel
from ..features.tokens import Array
from ..training.adam import Adam
from ..training.batches import batch_size_for, in_batches
from ..training.epochs import Training, dev_scores, log_softmax
from . import MlpOptions


class Mlp(NGramModel[MlpOptions]):
    method = "gradient times input"

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        options = self.options
        features, targets = self.prepare(train)
        self.parameters = initialise(features.width, options.hidden, len(self.classes), seed)
        optimisers = {
            name: Adam(array, options.learning_rate) for name, array in self.parameters.items()
        }
        class_weights = targets.class_weights(options.class_weight)
        score_dev = None
        if dev is not None and options.early_stopping:
            dev_features = self.vectoriser.transform(dev.texts)
            score_dev = partial(self._dev_scores, dev_features, targets.encode(dev))
        run_epoch = partial(self._epoch, optimisers, features, targets.codes, class_weights)
        self.record = Training(optimisers, run_epoch, score_dev, options).run(seed, self.context)
        self.record["description"] = (
            f"A network with {options.hidden} hidden units on {features.width:,} n-gram features."
        )

    def _dev_scores(self, features: Matrix, codes: Array) -> dict[str, float]:
        return dev_scores(self.scores(features), codes)

    def _epoch(
        self,
        optimisers: dict[str, Adam],
        features: Matrix,
        codes: Array,
        class_weights: Array,
        random: np.random.Generator,
    ) -> float:
        size = self.options.batch_size or batch_size_for(len(codes), largest=512, scale=2)
        order, total = random.permutation(len(codes)), 0.0
        places = np.zeros(features.width, np.int32)
        # Rows are multiplied out for several batches at once, which is quicker than for each.
        for chunk in in_batches(order, 16 * size):
            values = features.take(chunk)
            for start in range(0, len(chunk), size):
                batch, used = _narrowed(values[start : start + size], places)
                own = codes[chunk[start : start + size]]
                local = self.parameters | {"input": self.parameters["input"].take(used, axis=0)}
                loss, by_parameter = gradients(local, batch, own, class_weights[own] / size)
                for name, gradient in by_parameter.items():
                    optimisers[name].step(gradient, used if name == "input" else None)
                total += loss * size
        return total / len(codes)

    def _hidden(self, features: Matrix) -> Array:
        return np.maximum(features.times(self.parameters["input"]) + self.parameters["hidden"], 0)

    def scores(self, features: Matrix) -> Array:
        return self._hidden(features) @ self.parameters["output"] + self.parameters["biases"]

    def input_gradients(self, features: Matrix, contrasts: Array) -> tuple[Array, Array]:
        by_unit = (contrasts @ self.parameters["output"].T) * (self._hidden(features) > 0)
        return self.parameters["input"], by_unit


def initialise(width: int, hidden: int, classes: int, seed: int) -> dict[str, Array]:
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
    parameters: dict[str, Array], batch: csr_array, codes: Array, sample_weights: Array
) -> tuple[float, dict[str, Array]]:
    """The sum of each row's log loss times its weight, and its gradient for each parameter."""
    hidden = np.maximum(batch @ parameters["input"] + parameters["hidden"], 0)
    log_p = log_softmax(hidden @ parameters["output"] + parameters["biases"])
    own = np.arange(len(codes)), codes
    errors = np.exp(np.maximum(log_p, -20))  # Smaller ones would square to slow, denormal numbers.
    errors[own] -= 1
    errors *= sample_weights[:, None]
    by_unit = (errors @ parameters["output"].T) * (hidden > 0)
    return -float(log_p[own] @ sample_weights), {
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
