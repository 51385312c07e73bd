"""What a classifier is, and what it may return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from numpy.typing import NDArray

from .context import Context
from .dataset import Split
from .options import OptionsT


@dataclass(frozen=True)
class Usage:
    """What each text's answer cost when it was first measured. Each array has one entry a text."""

    dollars: NDArray[Any]
    seconds: NDArray[Any]
    """The latency of the request that was answered."""
    input_tokens: NDArray[Any]
    output_tokens: NDArray[Any]


@dataclass(frozen=True)
class Output:
    """Predictions in full. `predict` may also return just the labels or the probabilities."""

    labels: Sequence[str | None] | None = None
    """A label for each text. Default: the most probable one."""
    probabilities: NDArray[Any] | None = None
    """A row for each text and a column for each of the classifier's `labels`."""
    truncated: NDArray[Any] | None = None
    """True for each text that was longer than the model's maximum input."""
    replies: Sequence[str | None] | None = None
    """Each text's raw reply. The report shows it where there is no answer."""
    usage: Usage | None = None
    """The dollars, latency and tokens of each answer."""


@dataclass(frozen=True)
class Explanation:
    """Token attributions for one text. A positive score supports the predicted label."""

    method: str
    tokens: list[str]
    scores: list[float]
    trace: dict[str, list[float]] = field(default_factory=dict)
    """Further named values, one for each token."""


@dataclass(frozen=True)
class Weights:
    """A linear model's weights: a row for each feature, a column for each of its `labels`."""

    features: Sequence[str]
    values: NDArray[Any]


@dataclass(frozen=True)
class Facts:
    """Metadata of a fitted classifier, for the report and its model card."""

    description: str = ""
    parameters: int | None = None
    """The number of non-zero parameters."""
    labels_seen: int | None = None
    """For a pretrained model, the number of labelled rows that it was trained on, if known."""
    history: Sequence[Mapping[str, float]] = ()
    """A row for each epoch: `epoch` (from 1) and values such as `train_loss` and `dev_loss`."""
    best_epoch: int | None = None
    base_model: str | None = None
    device: str = "cpu"
    notes: Sequence[str] = ()
    prompt: str = ""
    """The exact prompt of a prompted model, for its card."""


class Classifier(Generic[OptionsT]):
    """Base class of classifiers. Only `predict` is required; the report omits what one lacks.

    Args:
        options: The validated options from the classifier's table in the suite.
        context: The dataset's labels, and the resources of the job.
    """

    labels: Sequence[str]
    """The model's own label names, in column order: the dataset's, unless it sets others."""

    def __init__(self, options: OptionsT, context: Context) -> None:
        self.options = options
        self.context = context
        self.labels = context.labels

    def fit(self, train: Split, dev: Split | None, seed: int) -> None:
        """Train the model. It is called only if the plugin's traits say `trains`.

        Args:
            train: The labelled training rows.
            dev: The validation rows, or None unless the traits say `uses_dev`.
            seed: The seed for every random choice.
        """

    def predict(self, texts: list[str]) -> Sequence[str | None] | NDArray[Any] | Output:
        """A label name for each text, a row of probabilities for each text, or an `Output`.

        Args:
            texts: One batch of preprocessed texts. It is never empty.
        """
        raise NotImplementedError

    def quote(self, texts: list[str]) -> Mapping[str, float] | None:
        """The estimated dollars of each request that `predict` would now send, or None if unknown.

        It is called before a run if the traits say `paid`, after `fit`, and must send nothing.
        Equal requests have equal keys, so that one is counted once however many jobs want it.

        Args:
            texts: One batch of preprocessed texts.
        """
        return None

    def lookup(self, split: str, ids: list[str]) -> Output | None:
        """Stored predictions, or None if there are none for the split.

        It is called in place of `predict` if the traits say `stored`.

        Args:
            split: The split's name.
            ids: The ids of the rows wanted, in order.
        """
        raise NotImplementedError

    def explain(self, texts: list[str]) -> list[Explanation] | None:
        """An explanation for each text, or None if the model gives none.

        Args:
            texts: The preprocessed texts whose predictions are to be explained.
        """
        return None

    def weights(self) -> Weights | None:
        """The feature weights of a linear model, or None."""
        return None

    def facts(self) -> Facts:
        """Metadata of the fitted model."""
        return Facts()

    def save(self, folder: Path) -> None:
        """Write the fitted state, without pickle. If nothing is written, it is refitted on demand.

        Args:
            folder: An empty folder.
        """

    def load(self, folder: Path) -> None:
        """Restore the fitted state, in place of `fit`.

        Args:
            folder: The folder that `save` wrote.
        """
        raise NotImplementedError
