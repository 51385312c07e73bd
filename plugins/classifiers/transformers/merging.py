"""Merges a PEFT adapter into the weights of its base model."""

from pathlib import Path
from typing import Any

import peft
import transformers
from torch import Tensor, nn

import harness

from .files import ADAPTER_CONFIG, read_json

LOADERS = {
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
}


def loader_for(adapter: Path, encoder: Any) -> Any:
    """The class that the adapter was trained on, since its weights are named after that."""
    settings = read_json(adapter / ADAPTER_CONFIG)
    saved = (settings.get("auto_mapping") or {}).get("base_model_class", "")
    return getattr(transformers, LOADERS.get(settings.get("task_type"), saved), encoder)


def merge(base: Any, adapter: Path, untrained: list[str]) -> dict[str, Tensor]:
    """The merged weights, without those of `untrained` that the adapter does not hold either."""
    config = peft.PeftConfig.from_pretrained(str(adapter))
    adapted: Any = None if config.is_prompt_learning else peft.get_peft_model(base, config)
    if not hasattr(adapted, "merge_and_unload"):
        raise harness.UserError(
            f"{adapter} is a {type(config).__name__} adapter, which cannot be merged into its base "
            "model's weights. Wrap it with the `python` plugin."
        )
    report = adapted.load_adapter(str(adapter), "default", torch_device="cpu")
    saved = peft.load_peft_weights(str(adapter), device="cpu")
    # With bias = "all", PEFT saves the head's bias a second time, under a name that it never reads.
    copies = {name for name in saved if ".modules_to_save." in name}
    copies = {name for name in copies if name.replace(".modules_to_save", "") in saved}
    unused = [name for name in report.unexpected_keys if name not in copies]
    if wrong := unused + report.missing_keys:
        raise harness.UserError(
            f"The adapter in {adapter} does not fit its base model: {len(wrong)} weights are in "
            f"one and not the other, such as {wrong[0]}. Set `base_model` to the one that it was "
            "trained on."
        )
    held = {name.removeprefix("base_model.model.").replace(".base_layer", "") for name in saved}
    _untie(adapted)
    merged = adapted.merge_and_unload().state_dict()
    return {name: value for name, value in merged.items() if name in held or name not in untrained}


def _untie(model: nn.Module) -> None:
    """Or one layer's update would also be merged into each layer that shares its weights."""
    seen = set()
    for module in model.modules():
        for name, weights in list(module.named_parameters(recurse=False)):
            if weights.data_ptr() in seen:
                setattr(module, name, nn.Parameter(weights.detach().clone()))
            seen.add(weights.data_ptr())
