"""Perceptrons: an averaged one for any labels, and the sign rule for sentiment."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

import harness

from ..features.options import CharacterLengths, FeatureOptions, Weighting
from ..training.options import LIBRARIES

SIGNS = {"negative": -1, "neg": -1, "-1": -1, "neutral": 0, "neu": 0, "0": 0}
SIGNS |= {"positive": 1, "pos": 1, "1": 1, "+1": 1}


class PerceptronOptions(FeatureOptions):
    char_ngrams: CharacterLengths = False
    weighting: Weighting = "binary"
    variant: Literal["averaged", "sign"] = Field(
        "averaged",
        description="`averaged` serves any labels. `sign` has one weight for each token between "
        "single spaces and no feature options; its score's sign is the label, and 0 is neutral.",
    )
    epochs: int = Field(5, ge=1, description="Shuffled passes over the training rows.")
    signs: dict[str, Literal[-1, 0, 1]] = Field(
        {},
        description="For `sign`, each label's sign, as in `{ bad = -1, mixed = 0, good = 1 }`. "
        "Two labels need none, and nor do negative, neutral and positive.",
    )

    @model_validator(mode="after")
    def _suits_variant(self) -> Self:
        unused = FeatureOptions.model_fields if self.variant == "sign" else ["signs"]
        for name in unused:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(
                    f"{name} has no effect with variant = {self.variant!r}; remove it."
                )
        return self


def signs_of(options: PerceptronOptions, labels: Sequence[str], positive: str | None) -> list[int]:
    """The sign that stands for each label."""
    known = {harness.label_key(name): sign for name, sign in (options.signs or SIGNS).items()}
    signs = [known[key] for key in map(harness.label_key, labels) if key in known]
    if len(signs) == len(labels) and sorted(signs) in ([-1, 1], [-1, 0, 1]):
        return signs
    if len(labels) == 2 and not options.signs:
        return [1 if label == (positive or labels[1]) else -1 for label in labels]
    raise harness.UserError(
        'variant = "sign" needs one negative label, one positive and at most one neutral, but '
        f"the corpus has {harness.listing(labels)}. Say which is which, as in "
        'signs = { bad = -1, mixed = 0, good = 1 }, or use variant = "averaged".'
    )


def build(options: PerceptronOptions, context: harness.Context) -> harness.Classifier[Any]:
    from .averaged import AveragedPerceptron
    from .sign import SignPerceptron

    return (SignPerceptron if options.variant == "sign" else AveragedPerceptron)(options, context)


def traits(options: PerceptronOptions, dataset: harness.Dataset) -> harness.Traits:
    if options.variant == "sign":
        signs_of(options, dataset.labels, dataset.positive)
    return harness.Traits(random=True, stateless=True, fingerprint="", libraries=LIBRARIES)


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "An averaged multi-class perceptron on n-grams, or the sign rule on words."
    return [harness.ClassifierPlugin("perceptron", summary, build, PerceptronOptions, traits)]
