"""The options of a prompt, their checks, and the traits that follow from them."""

import re
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

import harness

from ..training.options import by_label


class PromptOptions(harness.Options):
    instructions: str | None = Field(
        None, description="What the task is, in a sentence or more. It opens the prompt."
    )
    prompt: str | None = Field(
        None,
        description="A template in place of the default, with `{text}` and, if you like, "
        "`{labels}`. With `shots`, the paragraphs before that of `{text}` are sent only once.",
    )
    descriptions: dict[str, str] = Field(
        {}, description="What labels mean, by name. Each is shown beside its label."
    )
    shots: int = Field(0, ge=0, description="The number of examples from train in each prompt.")
    shots_from: Literal["random", "nearest"] = Field(
        "random",
        description="`random`: one set for each seed, spread evenly over the classes. `nearest`: "
        "the rows most like each text, by TF-IDF cosine.",
    )

    @model_validator(mode="after")
    def _check_template(self) -> Self:
        if self.prompt is None:
            return self
        if self.prompt.count("{text}") != 1:
            raise ValueError("`prompt` must hold {text} exactly once, where the row's text goes.")
        if unknown := re.search(r"\{(?!text\}|labels\})([a-z_]+)\}", self.prompt):
            raise ValueError(
                f"`prompt` holds {unknown[0]}, but only {{text}} and {{labels}} are filled in; "
                f"`shots` adds examples. To show it as it is, write {{ {unknown[1]} }}."
            )
        if self.descriptions and "{labels}" not in self.prompt:
            raise ValueError(
                "`descriptions` are shown at {labels}, which `prompt` lacks. Add it, or drop them."
            )
        return self


def prompt_traits(
    options: PromptOptions, dataset: harness.Dataset, traits: harness.Traits
) -> harness.Traits:
    """`traits` with what the prompt adds. Raises `UserError` if it does not suit the dataset."""
    _check_labels(options, dataset.labels)
    nearest = options.shots > 0 and options.shots_from == "nearest"
    return replace(
        traits,
        trains=options.shots > 0,
        random=options.shots > 0 and not nearest,
        libraries=(*traits.libraries, "scikit-learn") if nearest else traits.libraries,
    )


def _check_labels(options: PromptOptions, labels: tuple[str, ...]) -> None:
    described = by_label("descriptions", options.descriptions, labels)
    if options.shots or options.prompt or options.instructions:
        return
    bare = [
        label for label in labels if label not in described and not any(map(str.isalpha, label))
    ]
    if bare:
        raise harness.UserError(
            f"The labels {harness.listing(bare)} mean nothing to a model. Put each into words, as "
            f'in descriptions = {{ "{bare[0]}" = "a complaint" }}, or set `instructions` or '
            "`shots`."
        )
