"""A prompted language model behind any OpenAI-compatible chat endpoint."""

from typing import Any

import harness

from ..prompting import prompt_traits
from .options import LLMOptions
from .prices import pricing


def traits(options: LLMOptions, dataset: harness.Dataset) -> harness.Traits:
    options.require_unambiguous_endpoint()
    pricing(options)  # An unknown price stops the run before any model starts.
    own = harness.Traits(costly=True, paid=True, stateless=True, fingerprint="")
    return prompt_traits(options, dataset, own)


def build(options: LLMOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .model import LLM

    return LLM(options, context)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "A prompted language model behind any OpenAI-compatible chat endpoint."
    return [harness.ClassifierPlugin("llm", summary, build, LLMOptions, traits)]
