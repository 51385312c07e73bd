"""`local_llm`: a prompted Hugging Face model. torch is imported only when a job builds it."""

import re
from typing import Any

import harness

from ..prompting import prompt_traits
from ..transformers import checkpoint_traits
from ..transformers.locating import locate
from .options import LocalOptions

_OTHER_HEAD = re.compile(r"\w+For(MaskedLM|\w+Classification|QuestionAnswering)")


def traits(options: LocalOptions, dataset: harness.Dataset) -> harness.Traits:
    checkpoint = locate(options)
    kinds = checkpoint.config.get("architectures") or []
    if kinds and all(map(_OTHER_HEAD.fullmatch, kinds)):
        raise harness.UserError(
            f"{checkpoint.name} is a {kinds[0]}, which does not generate text. Set `model` to a "
            'language model, such as google/flan-t5-base, or use plugin = "transformer" for a '
            'classifier and "embedding" for an encoder.'
        )
    return prompt_traits(options, dataset, checkpoint_traits(options, checkpoint, pretrained=True))


def build(options: LocalOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .model import LocalLLM

    return LocalLLM(options, context)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "A prompted Hugging Face language model, scored by each label's likelihood."
    return [harness.ClassifierPlugin("local_llm", summary, build, LocalOptions, traits)]
