"""The user's own function or scikit-learn estimator."""

from typing import Any

from pydantic import Field

import harness


class PythonOptions(harness.Options):
    object: harness.Reference = Field(
        description="`my_model.py:name` or `package.module:name`: a function from a list of texts "
        "to labels or probabilities, or a scikit-learn estimator or pipeline that takes texts."
    )
    classes: list[str | int | bool] | None = Field(
        None,
        min_length=1,
        description="The label of each column, where probabilities come as a bare array. With "
        "one probability a text, the one label that it is the probability of.",
    )
    fit: bool | None = Field(
        None,
        description="Whether to fit a fresh copy of the estimator on the train split. "
        "By default, only if it comes unfitted.",
    )


def build(options: PythonOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .model import PythonModel

    return PythonModel(options, context)


def traits(options: PythonOptions, dataset: harness.Dataset) -> harness.Traits:
    from .model import traits_of

    return traits_of(options)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "Your own function, or any scikit-learn estimator or pipeline."
    return [harness.ClassifierPlugin("python", summary, build, PythonOptions, traits)]
