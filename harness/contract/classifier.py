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
class Output:
    """The long form of an answer. `predict` may return its labels or probabilities bare."""

    labels: Sequence[str] | None = None
    """Left out, each is the most probable label."""
    probabilities: NDArray[Any] | None = None
    """A row for each text and a column for each of the classifier's `labels`."""
    truncated: NDArray[Any] | None = None
    """True for each text that the model did not read to its end."""


@dataclass(frozen=True)
class Explanation:
    """Why a text got its label. A positive score speaks for the label that was predicted."""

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
    """What a fitted classifier can say about itself."""

    description: str = ""
    parameters: int | None = None
    """How many are not zero."""
    labels_seen: int | None = None
    """For a model that does not train here, if it is known."""
    history: Sequence[Mapping[str, float]] = ()
    """A row an epoch: `epoch` from 1, and such as `train_loss`, `dev_loss`, `dev_macro_f1`."""
    best_epoch: int | None = None
    base_model: str | None = None
    device: str = "cpu"
    notes: Sequence[str] = ()


class Classifier(Generic[OptionsT]):
    """Base of every classifier. Only `predict` is required; the report omits what one lacks."""

    labels: Sequence[str]
    """The model's own label names, in column order: the corpus's, unless it sets others."""

    def __init__(self, options: OptionsT, context: Context) -> None:
        self.options = options
        self.context = context
        self.labels = context.labels

    def fit(self, train: Split, dev: Split | None, seed: int) -> None:
        """Learn from `train`. `dev` is given only if the plugin's traits say `uses_dev`."""

    def predict(self, texts: list[str]) -> Sequence[str] | NDArray[Any] | Output:
        """A label for each text, or a row of probabilities. `texts` is never empty."""
        raise NotImplementedError

    def lookup(self, split: str, ids: list[str]) -> Output | None:
        """In place of `predict`, for answers made elsewhere. None: the split is not provided."""
        raise NotImplementedError

    def explain(self, texts: list[str]) -> list[Explanation] | None:
        return None

    def weights(self) -> Weights | None:
        return None

    def facts(self) -> Facts:
        return Facts()

    def save(self, folder: Path) -> None:
        """Write the fitted state into `folder`, without pickle. Write nothing to be refitted."""

    def load(self, folder: Path) -> None:
        """In place of `fit`: read what `save` wrote."""
        raise NotImplementedError
