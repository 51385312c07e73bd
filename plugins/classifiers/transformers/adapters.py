"""What a PEFT adapter's files say of its base model and its head. No torch is needed."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

import harness

from .files import ADAPTER_CONFIG, ADAPTER_WEIGHTS, HUB_NAME, first_file, has_model, read_json
from .options import ModelOptions

OUTPUT_LAYER = re.compile(r"base_model\.model\.(classifier|score|\w+\.out_proj)\.weight")
EMBEDDINGS = re.compile(r".*\.(word_embeddings|embed_tokens|wte|shared)(\.base_layer)?\.weight")


def base_of(adapter: Path, options: ModelOptions) -> tuple[str | Path, str | None]:
    """The base model's folder or Hub name, and its revision."""
    if not first_file(adapter, ADAPTER_WEIGHTS):
        raise harness.UserError(
            f"{options.model} has {ADAPTER_CONFIG} but no {ADAPTER_WEIGHTS[0]}. Save it again with "
            "PEFT's `save_pretrained`."
        )
    if has_model(adapter):
        raise harness.UserError(
            f"{options.model} holds both a whole model and a PEFT adapter, which may or may not be "
            "merged into it already. Give each its own folder, and set `model` to one of them."
        )
    if find_spec("peft") is None:
        raise harness.UserError(
            f"{options.model} is a PEFT adapter, which needs PEFT: install harness's `peft` extra."
        )
    if options.base_model:
        return options.base_model, None
    settings = read_json(adapter / ADAPTER_CONFIG)
    named = settings.get("base_model_name_or_path") or ""
    if isinstance(options.model, Path):
        # The adapter may have been moved, and a relative path is from wherever it was trained.
        # Any other subfolder may hold a merged model, to which it must not be applied again.
        places = [adapter / name for name in (Path(named).name, "base", "base_model")]
        places += [start / named for start in (adapter, *adapter.parents) if named]
        if found := next(filter(has_model, places), None):
            return found.resolve(), None
    if not HUB_NAME.fullmatch(named):
        raise harness.UserError(
            f"{options.model} is a PEFT adapter whose base model, {named!r}, is not here. Set "
            "`base_model` to its name or folder."
        )
    return named, settings.get("revision")


def adapted_config(adapter: Path, base: dict[str, Any]) -> dict[str, Any]:
    """The base's configuration, with the adapter's head. PEFT itself saves no label names."""
    config = dict(base)
    task = read_json(adapter / ADAPTER_CONFIG).get("task_type")
    classes = _rows(adapter, OUTPUT_LAYER) if task in ("SEQ_CLS", None) else None
    if classes or task == "SEQ_CLS":
        config["architectures"] = ["PeftModelForSequenceClassification"]
    if classes and len(base.get("id2label", ())) != classes:
        config["id2label"] = {str(number): f"LABEL_{number}" for number in range(classes)}
    # An adapter that was trained with added tokens holds the whole embedding table.
    if "vocab_size" in base and (tokens := _rows(adapter, EMBEDDINGS)):
        config["vocab_size"] = tokens
    own = read_json(adapter / "config.json")
    return config | {key: own[key] for key in ("id2label", "problem_type") if key in own}


def _rows(adapter: Path, layer: re.Pattern[str]) -> int | None:
    """The number of rows in that layer's weights, if the adapter holds them."""
    try:
        with safe_open(adapter / ADAPTER_WEIGHTS[0], "np") as file:
            names = filter(layer.fullmatch, file.keys())
            return next((file.get_slice(name).get_shape()[0] for name in names), None)
    except (OSError, SafetensorError):
        return None  # Loading the adapter says what is wrong, if anything is.
