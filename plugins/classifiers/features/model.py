"""What the models on n-gram features have in common."""

from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

import harness

from ..training.state import read_state, write_state
from ..training.targets import Targets, widened
from . import attribution
from .matrix import Matrix
from .options import FeatureOptions
from .tokens import Array
from .vectoriser import Vectoriser

FeatureOptionsT = TypeVar("FeatureOptionsT", bound=FeatureOptions)


class NGramModel(harness.Classifier[FeatureOptionsT]):
    """A subclass gives `scores`, `input_gradients` and a `fit` that sets the fields below."""

    method = "linear contributions"
    classes: Array
    """The positions in `labels` of the classes in the training rows, which the scores are for."""
    parameters: dict[str, Array]
    record: dict[str, Any]
    """What `facts` says of the fit."""

    def __init__(self, options: FeatureOptionsT, context: harness.Context) -> None:
        super().__init__(options, context)
        self.vectoriser = Vectoriser(options, context)

    def prepare(self, train: harness.Split) -> tuple[Matrix, Targets]:
        targets = Targets.of(train, self.labels)
        self.classes = targets.classes
        self.context.progress("features")
        return self.vectoriser.fit_transform(train.texts), targets

    def scores(self, features: Matrix) -> Array:
        """A row for each text and a column for each of `classes`."""
        raise NotImplementedError

    def input_gradients(self, features: Matrix, contrasts: Array) -> tuple[Array, Array]:
        """A row for each feature and one for each text, whose product is the gradient of that
        text's `contrasts @ scores` with respect to that feature."""
        raise NotImplementedError

    def predict(self, texts: list[str]) -> Any:
        scores = self.scores(self.vectoriser.transform(texts))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
        return widened(odds / odds.sum(axis=1, keepdims=True), self.classes, self.labels)

    def explain(self, texts: list[str]) -> list[harness.Explanation]:
        """Contributions to the predicted class's score, less the mean of the others' scores."""
        features = self.vectoriser.transform(texts)
        contrasts = np.full((len(texts), len(self.classes)), -1 / (len(self.classes) - 1))
        contrasts[np.arange(len(texts)), self.scores(features).argmax(axis=1)] = 1
        by_feature, by_text = self.input_gradients(features, contrasts)
        values = features.take(slice(None))
        columns = np.split(values.indices, values.indptr[1:-1])
        gradients = [by_feature[own] @ text for own, text in zip(columns, by_text, strict=True)]
        parts = (values.data * np.concatenate(gradients), values.indices, values.indptr)
        contributions = csr_array(parts, values.shape)
        return attribution.explain(self.vectoriser, texts, contributions, self.method)

    def facts(self) -> harness.Facts:
        return harness.Facts(**self.record)

    def save(self, folder: Path) -> None:
        write_state(folder / "features.npz", self.vectoriser.to_arrays())
        write_state(folder / "model.npz", self.parameters | {"classes": self.classes}, self.record)

    def load(self, folder: Path) -> None:
        self.vectoriser.restore(read_state(folder / "features.npz")[0])
        self.parameters, self.record = read_state(folder / "model.npz")
        self.classes = self.parameters.pop("classes")


class LinearModel(NGramModel[FeatureOptionsT]):
    def set_weights(self, solution: Array, description: str, **record: Any) -> None:
        """`solution` has a row for each feature and, last, the biases. A single column is the
        second class's score less the first's."""
        count = int(np.count_nonzero(solution[:-1]))
        if solution.shape[1] == 1:
            solution = np.hstack([-solution, solution]) / 2
        self.parameters = {"weights": solution[:-1], "biases": solution[-1]}
        description += f" on {len(solution) - 1:,} n-gram features."
        self.record = {"description": description, "parameters": count, **record}

    def scores(self, features: Matrix) -> Array:
        return features.times(self.parameters["weights"]) + self.parameters["biases"]

    def input_gradients(self, features: Matrix, contrasts: Array) -> tuple[Array, Array]:
        return self.parameters["weights"], contrasts

    def weights(self) -> harness.Weights:
        values = widened(self.parameters["weights"], self.classes, self.labels)
        return harness.Weights(self.vectoriser.names(), values)
