"""`transformer`: a pretrained sequence classifier, used as it is."""

from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

import harness

from .attribution import explain
from .checkpoint import Checkpoint
from .loading import load_classifier, load_tokenizer
from .locating import locate
from .network import Network
from .options import FrozenOptions, ModelOptions

OptionsT = TypeVar("OptionsT", bound=ModelOptions)


class SequenceClassifier(harness.Classifier[OptionsT]):
    """Answers with a checkpoint's own head."""

    checkpoint: Checkpoint

    @cached_property
    def network(self) -> Network:
        tokenizer = load_tokenizer(self.checkpoint, self.options)
        return Network(load_classifier(self.checkpoint, self.options), tokenizer, self.options)

    def predict(self, texts: list[str]) -> harness.Output:
        rows = self.network.reader.rows(texts)
        return harness.Output(
            probabilities=softmax(self.network.run(rows)),
            truncated=np.array([row.truncated for row in rows]),
        )

    def explain(self, texts: list[str]) -> list[harness.Explanation] | None:
        return explain(self.network, texts)

    def facts(self) -> harness.Facts:
        return harness.Facts(
            description=f"A {type(self.network.model).__name__} that reads up to "
            f"{self.network.reader.limit:,} tokens.",
            parameters=self.network.parameters(),
            base_model=self.checkpoint.hub_name,
            device=self.network.device.type,
            notes=self.checkpoint.notes + self.network.notes,
        )


class Transformer(SequenceClassifier[FrozenOptions]):
    def __init__(self, options: FrozenOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.checkpoint = locate(options, context.fingerprint)
        self.labels = self.checkpoint.labels


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    return special.softmax(logits.astype(np.float64), axis=1)
