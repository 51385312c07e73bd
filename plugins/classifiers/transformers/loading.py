"""From a checkpoint to the library's model and tokenizer, quietly and with nothing left random."""

from collections.abc import Iterator
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

import harness

from .checkpoint import NO_HEAD, Checkpoint
from .options import ModelOptions

# For a model that states no limit, since attention's memory grows with the length's square.
DEFAULT_MAX_LENGTH = 512
UNSET = 10**9


@contextmanager
def quiet() -> Iterator[None]:
    logging = transformers.utils.logging
    level, hook = logging.get_verbosity(), logging.set_tqdm_hook(_hidden_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


def _hidden_bar(factory: Any, args: Any, kwargs: Any) -> Any:
    return factory(*args, **{**kwargs, "disable": True})


def choose_device(name: str) -> torch.device:
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if name == "auto":
        return torch.device(next((kind for kind, count in present.items() if count), "cpu"))
    device = torch.device(name)
    if (device.index or 0) >= present.get(device.type, 1):
        raise harness.UserError(f'torch finds no device {name!r} here. Set device = "auto".')
    return device


def load_tokenizer(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    # A folder of tokenizer files alone may not say which class reads them.
    own_config = (checkpoint.tokenizer / "config.json").exists()
    config = None if own_config else _load(transformers.AutoConfig, checkpoint, options)
    tokenizer = _load(transformers.AutoTokenizer, checkpoint, options, config=config)
    checkpoint.require_vocabulary(len(tokenizer))
    return tokenizer


def load_classifier(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    checkpoint.require_classifier()
    model, missing = _load_weights(
        transformers.AutoModelForSequenceClassification, checkpoint, options
    )
    if missing:
        raise harness.UserError(f"{checkpoint.name} {NO_HEAD}")
    return model


def load_encoder(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    model, _ = _load_weights(transformers.AutoModel, checkpoint, options)
    return model.get_encoder() if model.config.is_encoder_decoder else model


def load_with_new_head(checkpoint: Checkpoint, options: ModelOptions, labels: list[str]) -> Any:
    model, _ = _load_weights(
        transformers.AutoModelForSequenceClassification,
        checkpoint,
        options,
        num_labels=len(labels),
        id2label=dict(enumerate(labels)),
        label2id={label: number for number, label in enumerate(labels)},
        problem_type="single_label_classification",
    )
    if list(map(harness.label_key, checkpoint.labels)) != list(map(harness.label_key, labels)):
        # A head of the right size for other labels would have to be unlearnt first.
        output = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
        if output.out_features == len(labels):
            output.reset_parameters()
    return model


def token_limit(model: Any, tokenizer: Any, asked: int | None) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    limits = [positions - first_position(model), tokenizer.model_max_length, asked or 0]
    return int(min((limit for limit in limits if 0 < limit < UNSET), default=DEFAULT_MAX_LENGTH))


def first_position(model: Any) -> int:
    """RoBERTa and its kin number their positions from just after the padding token's id."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def _load_weights(
    loader: Any, checkpoint: Checkpoint, options: ModelOptions, **settings: Any
) -> tuple[Any, list[str]]:
    """The model, and the names of the head's weights that the checkpoint lacks."""
    model, report = _load(
        loader,
        checkpoint,
        options,
        dtype=getattr(torch, getattr(options, "dtype", "float32")),
        weights_only=True,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
        **settings,
    )
    missing = sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := [key for key in missing if key.startswith(body) and "pooler" not in key]:
        raise harness.UserError(
            f"{checkpoint.name} lacks {len(lost)} of the weights that its config.json calls for, "
            f"such as {lost[0]}. Save it again with `save_pretrained`."
        )
    return model, missing


@quiet()
def _load(loader: Any, checkpoint: Checkpoint, options: ModelOptions, **settings: Any) -> Any:
    folder = checkpoint.tokenizer if loader is transformers.AutoTokenizer else checkpoint.folder
    trusted = bool(options.trust_remote_code)
    try:
        return loader.from_pretrained(str(folder), trust_remote_code=trusted, **settings)
    except UnpicklingError:
        raise harness.UserError(
            f"The weights in {folder} are damaged, or hold Python objects that could run code. "
            "Save them again with `save_pretrained`, which writes tensors alone."
        ) from None
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise harness.UserError(f"transformers cannot load {folder}: {cause}") from error
