"""A network with one hidden layer, on word and character n-grams."""

from typing import Any

from pydantic import Field

import harness

from ..features.options import FeatureOptions
from ..training.options import EpochOptions


class MlpOptions(EpochOptions, FeatureOptions):
    hidden: int = Field(32, ge=1, le=4096, description="Units in the hidden layer.")
    learning_rate: float = Field(
        3e-3, gt=0, allow_inf_nan=False, description="Adam's learning rate."
    )


def build(options: MlpOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .model import Mlp

    return Mlp(options, context)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "A network with one hidden layer, on word and character n-grams."
    return [harness.ClassifierPlugin("mlp", summary, build, MlpOptions, MlpOptions.traits)]
