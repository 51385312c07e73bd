"""A bidirectional LSTM with attention (Zhou et al. 2016), trained from scratch."""

from typing import Any

from pydantic import Field

import harness

from ..features.options import TokenOptions
from ..training.options import EpochOptions


class AblstmOptions(EpochOptions, TokenOptions):
    max_words: int = Field(50_000, ge=1, description="Vocabulary size: the most frequent tokens.")
    min_count: int = Field(
        1, ge=1, description="A token seen fewer times than this in training is unknown."
    )
    max_tokens: int = Field(256, ge=1, description="Truncate a text to this many tokens.")
    embedding_size: int = Field(64, ge=1, le=4096, description="Dimensions of an embedding.")
    embedding_range: float = Field(
        0.1, gt=0, allow_inf_nan=False, description="Embeddings start uniform within ± this."
    )
    hidden: int = Field(64, ge=1, le=4096, description="Units of the LSTM in each direction.")
    dropout: float = Field(0.5, ge=0, lt=1, description="The dropout rate of the sentence vector.")
    word_dropout: float = Field(
        0.2, ge=0, lt=1, description="The share of tokens replaced by unknown in training."
    )
    learning_rate: float = Field(
        2e-3, gt=0, allow_inf_nan=False, description="Adam's learning rate, embeddings aside."
    )
    embedding_learning_rate: float = Field(
        1e-2, gt=0, allow_inf_nan=False, description="Adam's learning rate for the embeddings."
    )
    clip: float = Field(1.0, gt=0, description="The norm to which gradients are clipped.")


def build(options: AblstmOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .model import Ablstm

    return Ablstm(options, context)


def traits(options: AblstmOptions, dataset: harness.Dataset) -> harness.Traits:
    return options.traits(dataset, "torch")


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "A bidirectional LSTM with attention, trained from scratch."
    return [harness.ClassifierPlugin("ablstm", summary, build, AblstmOptions, traits)]
