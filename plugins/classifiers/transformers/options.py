"""The options of the four classifiers."""

from typing import Literal

from pydantic import Field, field_validator

import harness

from ..training.options import ClassWeight

LIBRARIES = ("tokenizers", "torch", "transformers")
MODEL = "A model's name on the Hugging Face Hub, or a folder that holds a checkpoint."


class ModelOptions(harness.Options):
    model: harness.NameOrPath = Field(description=MODEL)
    revision: str | None = Field(
        None, description="The branch, tag or commit of a model on the Hub. By default `main`."
    )
    tokenizer: harness.NameOrPath | None = Field(
        None, description="A name or folder to take the tokenizer from, if not the checkpoint's."
    )
    base_model: harness.NameOrPath | None = Field(
        None, description="For a PEFT adapter, its base's name or folder, if not the one it names."
    )
    max_length: int | None = Field(
        None,
        ge=8,
        description="Truncate to this many tokens, within the model's limit. By default the "
        "checkpoint's own length.",
    )
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="`cpu`, `mps`, `cuda` or `cuda:N`. `auto` takes a GPU if one works.",
    )
    trust_remote_code: bool | None = Field(
        None,
        description="For a checkpoint that brings Python code: `true` runs it, `false` takes the "
        "library's class for its model type instead, also for a saved subclass. Left out, such a "
        "checkpoint is refused.",
    )


class FrozenOptions(ModelOptions):
    dtype: Literal["float32", "bfloat16", "float16"] = Field(
        "float32", description="The precision to compute in, whatever the checkpoint was saved in."
    )


class EmbeddingOptions(FrozenOptions):
    model: harness.NameOrPath = Field("sentence-transformers/all-MiniLM-L6-v2", description=MODEL)
    pooling: Literal["mean", "first", "last"] | None = Field(
        None,
        description="Which tokens' vectors make the text's. By default as a sentence-transformers "
        "checkpoint declares, and otherwise `mean`.",
    )
    prefix: str | None = Field(
        None,
        description="Put before every text, such as `query: ` for E5 models. By default the "
        "checkpoint's default prompt, if it has one.",
    )
    C: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="The inverse strength of the head's L2 penalty, as in scikit-learn. By default "
        "it is chosen on a fifth of the training rows.",
    )
    class_weight: ClassWeight = "none"


class FinetuneOptions(ModelOptions):
    model: harness.NameOrPath = Field("distilbert/distilbert-base-uncased", description=MODEL)
    epochs: int = Field(3, ge=1, description="Passes over the training data.")
    batch_size: int = Field(32, ge=1, description="Rows in each optimiser step.")
    learning_rate: float = Field(
        5e-5, gt=0, description="AdamW's peak learning rate, which decays linearly."
    )
    warmup: float = Field(0.1, ge=0, lt=1, description="The share of steps that warm up the rate.")
    weight_decay: float = Field(0.01, ge=0, description="AdamW's weight decay.")
    loss: Literal["plain", "weighted", "focal"] = Field(
        "plain",
        description="Cross-entropy, the same with balanced class weights, or focal loss.",
    )
    focal_gamma: float = Field(2.0, ge=0, description="The exponent of the focal loss.")
    best_by: Literal["macro_f1", "accuracy", "loss"] = Field(
        "macro_f1", description="The dev metric that picks the epoch to keep."
    )
    mixed_precision: bool = Field(
        True, description="On CUDA, train in bfloat16 or float16, with float32 weights."
    )


class ZeroShotOptions(FrozenOptions):
    model: harness.NameOrPath = Field("cross-encoder/nli-MiniLM2-L6-H768", description=MODEL)
    template: str = Field(
        "This example is {}.", description="The hypothesis, with `{}` where the label goes."
    )
    descriptions: dict[str, str] = Field(
        {},
        description="Label to the words that stand for it in the template. By default its name, "
        "with spaces for underscores.",
    )
    entailment: str | None = Field(
        None, description="The model's label for entailment, if its name does not say so."
    )

    @field_validator("template")
    @classmethod
    def _has_a_slot(cls, template: str) -> str:
        if "{}" not in template:
            raise ValueError("expected {} where the label goes, as in 'This text is about {}.'")
        return template
