"""The options of `local_llm`."""

from pydantic import Field

from ..prompting import PromptOptions
from ..transformers.options import FrozenOptions


class LocalOptions(PromptOptions, FrozenOptions):
    max_length: int | None = Field(
        None,
        ge=8,
        description="The tokens that a whole prompt may take; texts are truncated to fit. By "
        "default the model's limit, which only a model with relative positions, such as T5, can "
        "exceed.",
    )
