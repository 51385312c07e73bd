"""Holds a loaded model to its checkpoint: no weight is left random, and none goes unused."""

import re
from collections.abc import Iterable
from typing import Any

import torch
import transformers

import harness

from .checkpoint import Checkpoint

WRAP = "To run the model's own code, wrap it with the `python` plugin."
# Published checkpoints keep these from pretraining, whichever class they name.
PRETRAINING_HEADS = {
    "cls",
    "discriminator_predictions",
    "lm_head",
    "lm_loss",
    "lm_predictions",
    "mask_predictions",
    "predictions",
    "sop_classifier",
    "vocab_layer_norm",
    "vocab_projector",
    "vocab_transform",
}
TASK_HEADS = {"classifier", "pre_classifier", "score"}
# Buffers that older versions saved, and the pooler, which the classes that lack one never read.
INERT = re.compile(
    r"(^|\.)(pooler\.dense\.(weight|bias)|position_ids|token_type_ids|inv_freq"
    r"|attn\.(attention\.)?(masked_)?bias)$"
)
# Weights in these families' published checkpoints that their architecture never reads.
INERT_BY_FAMILY = {
    "deberta": re.compile(r"^config$|embeddings\.position_embeddings\.weight$"),
    "deberta-v2": re.compile(r"embeddings\.(position_embeddings\.weight|\w+\._weight)$"),
    "electra": re.compile(r"embeddings_project\.(weight|bias)$"),
}


def require_body(checkpoint: Checkpoint, model: Any, missing: Iterable[str]) -> None:
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := sorted(key for key in missing if key.startswith(body) and "pooler" not in key):
        advice = "Save it again with `save_pretrained`."
        if all(key.startswith(f"{body}decoder.") for key in lost):
            advice = 'It is an encoder alone, which plugin = "embedding" takes.'
        raise harness.UserError(
            f"{checkpoint.name} lacks {len(lost)} of the weights that its config.json calls for, "
            f"such as {lost[0]}. {advice}"
        )


def require_all_used(
    checkpoint: Checkpoint, model: Any, unexpected: Iterable[str], drop_head: bool
) -> None:
    """With `drop_head`, the model is wanted for its encoder, so any known head may go."""
    own = INERT_BY_FAMILY.get(model.config.model_type, INERT)
    left = sorted(key for key in unexpected if not INERT.search(key) and not own.search(key))
    heads = PRETRAINING_HEADS
    if left and drop_head:
        heads = heads | TASK_HEADS | _declared_head(checkpoint, model.config)
    if unused := [key for key in left if key.partition(".")[0] not in heads]:
        raise harness.UserError(
            f"{checkpoint.name} has {len(unused)} weights that {type(model).__name__} would not "
            f"use, such as {unused[0]}, so it is not the model that was saved. {WRAP}"
        )


def require_same_class(checkpoint: Checkpoint, model: Any) -> None:
    """A subclass can compute something else from the very same weights."""
    loaded = type(model).__name__
    for saved in model.config.architectures or ():
        if saved != loaded and not hasattr(transformers, saved):
            raise harness.UserError(
                f"{checkpoint.name} was saved from the class {saved}, which transformers does not "
                f"have. {WRAP} If it computes just what {loaded} does, set trust_remote_code = "
                "false to load it as that."
            )


def _declared_head(checkpoint: Checkpoint, config: Any) -> set[str]:
    """The modules that the checkpoint's own class has beside its body."""
    names = set()
    for kind in checkpoint.config.get("architectures") or ():
        if hasattr(transformers, kind):
            with torch.device("meta"):
                saved = getattr(transformers, kind)(config)
            if saved.base_model is not saved:
                names |= {key.partition(".")[0] for key in saved.state_dict()}
                names.discard(saved.base_model_prefix)
    return names
