"""The kinds of classification task: the one place that knows how many labels a row has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..support.errors import UserError, listing
from .predicted import NO_ANSWER, Codes, Predicted, encode

if TYPE_CHECKING:
    from .classifier import Output
    from .labels import LabelMap

IGNORED = -2
"""The code of a model's label that the suite maps to nothing."""
SUM_TOLERANCE = 0.02


@dataclass(frozen=True)
class Task(ABC):
    """How labels are encoded and compared. The first axis of an array of codes is the rows."""

    name: ClassVar[str]

    @abstractmethod
    def encode(self, values: Sequence[Any], labels: Sequence[str]) -> Codes:
        """Labels as integer codes.

        Args:
            values: Each row's label, as a `Split` holds it.
            labels: The dataset's label names, in order.
        """

    @abstractmethod
    def decode(self, codes: Codes, labels: Sequence[str]) -> NDArray[np.object_]:
        """The inverse of `encode`.

        Args:
            codes: Each row's encoded label.
            labels: The dataset's label names, in order.
        """

    @abstractmethod
    def align(self, output: Output, own_labels: Sequence[str], mapping: LabelMap) -> Predicted:
        """A classifier's output, validated and expressed in the dataset's labels.

        Args:
            output: What the classifier returned.
            own_labels: The classifier's label names, in the order of its probability columns.
            mapping: Matches those names to the dataset's.
        """

    @abstractmethod
    def indicators(self, codes: Codes, classes: int) -> NDArray[np.bool]:
        """A binary indicator matrix, with a column for each class.

        Args:
            codes: Each row's encoded label.
            classes: The number of classes.
        """

    @abstractmethod
    def correct(self, true: Codes, predicted: Codes) -> NDArray[np.bool]:
        """Whether each row's prediction is correct.

        Args:
            true: The encoded true labels.
            predicted: The encoded predictions.
        """

    @abstractmethod
    def confidence(self, predicted: Predicted) -> NDArray[np.float64] | None:
        """The probability of each prediction, or None for a model without probabilities.

        Args:
            predicted: One fit's predictions.
        """

    @abstractmethod
    def strata(self, values: Sequence[Any]) -> tuple[list[str], Codes]:
        """The names of the strata for a stratified split, and each row's stratum.

        Args:
            values: Each row's label, as a `Split` holds it.
        """

    def require(self, supported: Collection[str], what: str) -> None:
        """Raise a `UserError` unless this task is supported.

        Args:
            supported: The names of the tasks that a classifier, metric or analysis declares.
            what: Names it in the message, as in "The plugin 'logreg'".
        """
        if self.name not in supported:
            raise UserError(f"{what} does not support {self.name} data, only {listing(supported)}.")


class SingleLabel(Task):
    """Exactly one label a row. A code is the label's position among the dataset's labels."""

    name = "single_label"

    def encode(self, values: Sequence[str], labels: Sequence[str]) -> Codes:
        return encode(values, labels)

    def decode(self, codes: Codes, labels: Sequence[str]) -> NDArray[np.object_]:
        return np.array([*labels, ""], object)[codes]  # NO_ANSWER indexes the last.

    def align(self, output: Output, own_labels: Sequence[str], mapping: LabelMap) -> Predicted:
        probabilities = None
        if output.probabilities is not None:
            probabilities = _corpus_columns(np.asarray(output.probabilities), own_labels, mapping)
        if output.labels is None:
            if probabilities is None:
                raise UserError("It returned neither labels nor probabilities.")
            return Predicted(probabilities.argmax(axis=1), probabilities)
        position: dict[object, int] = {}
        local = [position.setdefault(label, len(position)) for label in output.labels]
        codes = mapping.predicted_codes(list(position))[local]
        if (ignored := codes == IGNORED).any():
            codes[ignored] = (
                NO_ANSWER if probabilities is None else probabilities[ignored].argmax(1)
            )
        if probabilities is not None:
            # Otherwise a refusal would cost nothing by log loss and the like.
            probabilities[codes == NO_ANSWER] = 1 / len(mapping.corpus)
        return Predicted(codes, probabilities)

    def indicators(self, codes: Codes, classes: int) -> NDArray[np.bool]:
        return codes[:, None] == np.arange(classes)

    def correct(self, true: Codes, predicted: Codes) -> NDArray[np.bool]:
        return true == predicted

    def confidence(self, predicted: Predicted) -> NDArray[np.float64] | None:
        if predicted.probabilities is None:
            return None
        given = predicted.probabilities[np.arange(len(predicted.codes)), predicted.codes]
        return np.where(predicted.codes == NO_ANSWER, 0.0, given.astype(np.float64, copy=False))

    def strata(self, values: Sequence[str]) -> tuple[list[str], Codes]:
        classes = sorted(set(values))
        return classes, encode(values, classes)


SINGLE_LABEL = SingleLabel()


def _corpus_columns(
    values: NDArray[Any], own_labels: Sequence[str], mapping: LabelMap
) -> NDArray[Any]:
    _check_probabilities(values, own_labels)
    columns = np.zeros((len(values), len(mapping.corpus)))
    for column, code in enumerate(mapping.codes(own_labels)):
        if code != IGNORED:
            columns[:, code] += values[:, column]
    totals = columns.sum(axis=1, keepdims=True)
    if not totals.all():
        raise UserError("It put all of a text's probability on ignored labels.")
    # Rows that already sum to 1 are not rescaled, so that rounding breaks no ties.
    return np.where(np.abs(totals - 1) > 1e-6, columns / totals, columns.clip(max=1))


def _check_probabilities(values: NDArray[Any], own_labels: Sequence[str]) -> None:
    if values.ndim != 2 or values.shape[1] != len(own_labels):
        raise UserError(
            f"It returned probabilities of shape {values.shape}; expected a column for each of "
            f"{listing(map(str, own_labels))}."
        )
    if not np.isfinite(values).all():
        raise UserError("It returned NaN or infinite probabilities.")
    if (values < 0).any() or (np.abs(values.sum(axis=1) - 1) > SUM_TOLERANCE).any():
        raise UserError(
            "It returned scores that are not probabilities: each row must be non-negative and "
            "sum to 1. Apply a softmax to logits."
        )
