"""Classifiers built on Hugging Face models. torch is imported only when a job builds one."""

from typing import Any

import harness

from ..training.options import check_class_weight
from .checkpoint import Checkpoint
from .hypotheses import entailment_column, hypotheses
from .locating import locate
from .options import (
    EmbeddingOptions,
    FinetuneOptions,
    FrozenOptions,
    ModelOptions,
    ZeroShotOptions,
)
from .sentence_modules import encoding_of


def checkpoint_traits(options: ModelOptions, checkpoint: Checkpoint, **own: Any) -> harness.Traits:
    supervised = checkpoint.has_head or checkpoint.is_setfit
    return harness.Traits(
        stateless=not options.trust_remote_code,
        costly=True,
        gpu=options.device != "cpu",
        fingerprint=checkpoint.fingerprint,
        **{"libraries": checkpoint.libraries, "pretrained": supervised, **own},
    )


def transformer_traits(options: FrozenOptions, dataset: harness.Dataset) -> harness.Traits:
    checkpoint = locate(options)
    checkpoint.require_classifier()
    return checkpoint_traits(
        options, checkpoint, trains=False, pretrained=True, labels=checkpoint.labels
    )


def embedding_traits(options: EmbeddingOptions, dataset: harness.Dataset) -> harness.Traits:
    check_class_weight(options.class_weight, dataset)
    checkpoint = locate(options)
    encoding_of(checkpoint.top, options)
    return checkpoint_traits(options, checkpoint, libraries=(*checkpoint.libraries, "scikit-learn"))


def finetune_traits(options: FinetuneOptions, dataset: harness.Dataset) -> harness.Traits:
    return checkpoint_traits(options, locate(options), random=True, uses_dev=True, exports=True)


def zero_shot_traits(options: ZeroShotOptions, dataset: harness.Dataset) -> harness.Traits:
    hypotheses(options, dataset.labels)
    checkpoint = locate(options)
    entailment_column(options, checkpoint)
    return checkpoint_traits(options, checkpoint, trains=False, pretrained=True)


def build_transformer(options: FrozenOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .pretrained import Transformer

    return Transformer(options, context)


def build_embedding(options: EmbeddingOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .embedding import Embedding

    return Embedding(options, context)


def build_finetune(options: FinetuneOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .finetune import Finetune

    return Finetune(options, context)


def build_zero_shot(options: ZeroShotOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .zero_shot import ZeroShot

    return ZeroShot(options, context)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    return [
        harness.ClassifierPlugin(
            "transformer",
            "A pretrained Hugging Face sequence classifier, by name or from a folder.",
            build_transformer,
            FrozenOptions,
            transformer_traits,
        ),
        harness.ClassifierPlugin(
            "embedding",
            "Logistic regression on the vectors of a frozen Hugging Face encoder.",
            build_embedding,
            EmbeddingOptions,
            embedding_traits,
        ),
        harness.ClassifierPlugin(
            "finetune",
            "A Hugging Face encoder, fine-tuned on the train split.",
            build_finetune,
            FinetuneOptions,
            finetune_traits,
        ),
        harness.ClassifierPlugin(
            "zero_shot",
            "An entailment (NLI) model that is given the labels' names, and no examples.",
            build_zero_shot,
            ZeroShotOptions,
            zero_shot_traits,
        ),
    ]
