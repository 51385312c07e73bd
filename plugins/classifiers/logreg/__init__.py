"""Logistic regression on word and character n-grams."""

from typing import Any

from pydantic import Field

import harness

from ..features.options import FeatureOptions
from ..training.options import LIBRARIES, ClassWeight, check_class_weight


class LogregOptions(FeatureOptions):
    C: float = Field(
        4.0,
        gt=0,
        allow_inf_nan=False,
        description="The inverse strength of the L2 penalty, as in scikit-learn.",
    )
    class_weight: ClassWeight = "none"


def build(options: LogregOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .model import LogisticRegression

    return LogisticRegression(options, context)


def traits(options: LogregOptions, dataset: harness.Dataset) -> harness.Traits:
    check_class_weight(options.class_weight, dataset)
    return harness.Traits(stateless=True, fingerprint="", libraries=LIBRARIES)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "Logistic regression on word and character n-grams."
    return [
        harness.ClassifierPlugin("logreg", summary, build, LogregOptions, traits, baseline=True)
    ]
