"""From a checkpoint to the library's model and tokenizer, quietly and with nothing left random."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from tokenizers import normalizers

import harness

from .checkpoint import NO_HEAD, Checkpoint
from .files import without_special
from .options import ModelOptions
from .weights import require_all_used, require_body, require_same_class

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


@contextmanager
def load_errors(folder: Path, *others: type[Exception]) -> Iterator[None]:
    expected: tuple[type[Exception], ...] = (OSError, ValueError, SafetensorError, *others)
    try:
        yield
    except UnpicklingError:
        raise harness.UserError(
            f"The weights in {folder} are damaged, or hold Python objects that could run code. "
            "Save them again with `save_pretrained`, which writes tensors alone."
        ) from None
    except expected as error:
        cause = " ".join(str(error).split())
        raise harness.UserError(f"The harness cannot load {folder}: {cause:.300}") from error


def load_tokenizer(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    # A folder of tokenizer files alone may not say which class reads them.
    own_config = (checkpoint.tokenizer / "config.json").exists()
    config = None if own_config else _load(transformers.AutoConfig, checkpoint, options)
    tokenizer = _load(transformers.AutoTokenizer, checkpoint, options, config=config)
    special = [number for number, token in tokenizer.added_tokens_decoder.items() if token.special]
    checkpoint.require_vocabulary(without_special(len(tokenizer), special), len(tokenizer))
    return tokenizer


def lowercase_first(tokenizer: Any) -> None:
    if not tokenizer.is_fast:
        tokenizer.do_lower_case = True
        return
    backend = tokenizer.backend_tokenizer
    steps = [normalizers.Lowercase(), backend.normalizer]
    backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])


def load_classifier(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    checkpoint.require_classifier()
    loader = transformers.AutoModelForSequenceClassification
    model, missing = _load_weights(loader, checkpoint, options, drop_head=False)
    if options.trust_remote_code is not False:
        require_same_class(checkpoint, model)
    if missing and checkpoint.adapter:
        raise harness.UserError(
            f"Neither the adapter {checkpoint.name} nor its base model holds {missing[0]}, so its "
            "scores would be random. Train it again with that layer in `modules_to_save`."
        )
    if missing:
        raise harness.UserError(f"{checkpoint.name} {NO_HEAD}")
    return model


def load_language_model(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    seq2seq = _load(transformers.AutoConfig, checkpoint, options).is_encoder_decoder
    loader = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
    model, missing = _load_weights(loader, checkpoint, options, drop_head=False)
    if options.trust_remote_code is not False:
        require_same_class(checkpoint, model)
    if missing:
        raise harness.UserError(
            f"{checkpoint.name} lacks {missing[0]}, so the text that it generates would be random. "
            "Set `model` to a checkpoint that was saved with its language modelling head."
        )
    return model


def load_encoder(checkpoint: Checkpoint, options: ModelOptions) -> Any:
    model, _ = _load_weights(_encoder_loader(checkpoint), checkpoint, options)
    return model.get_encoder() if model.config.is_encoder_decoder else model


def _encoder_loader(checkpoint: Checkpoint) -> Any:
    """The encoder of T5 and its kin is often saved without the decoder."""
    if checkpoint.config.get("model_type") in ("t5", "mt5", "umt5"):
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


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
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    limits = [positions - first_position(model), tokenizer.model_max_length, asked or 0]
    return int(min((limit for limit in limits if 0 < limit < UNSET), default=DEFAULT_MAX_LENGTH))


def first_position(model: Any) -> int:
    """RoBERTa and its kin number their positions from just after the padding token's id."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def _load_weights(
    loader: Any,
    checkpoint: Checkpoint,
    options: ModelOptions,
    drop_head: bool = True,
    **settings: Any,
) -> tuple[Any, list[str]]:
    """The model, and the names of the head's weights that the checkpoint lacks."""
    reading = {
        "dtype": getattr(torch, getattr(options, "dtype", "float32")),
        "ignore_mismatched_sizes": True,
        "output_loading_info": True,
    }
    if checkpoint.adapter:
        config, state = _merged(checkpoint, options, **reading | {"dtype": torch.float32})
        config.update(settings)
        trusted = bool(options.trust_remote_code)
        with quiet():
            with torch.device("meta"):
                kind = type(loader.from_config(config, trust_remote_code=trusted))
            model, report = kind.from_pretrained(None, config=config, state_dict=state, **reading)
    else:
        model, report = _load(loader, checkpoint, options, weights_only=True, **reading, **settings)
    return model, _checked(checkpoint, model, report, drop_head)


def _checked(checkpoint: Checkpoint, model: Any, report: Any, drop_head: bool) -> list[str]:
    missing = sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
    require_body(checkpoint, model, missing)
    require_all_used(checkpoint, model, report["unexpected_keys"], drop_head)
    return missing


def _merged(
    checkpoint: Checkpoint, options: ModelOptions, **reading: Any
) -> tuple[Any, dict[str, torch.Tensor]]:
    """The adapted model's configuration and weights, less any that nothing has trained."""
    from .merging import loader_for, merge

    assert checkpoint.adapter is not None
    loader = loader_for(checkpoint.adapter, _encoder_loader(checkpoint))
    labels = dict(enumerate(checkpoint.labels))
    base, report = _load(loader, checkpoint, options, weights_only=True, id2label=labels, **reading)
    untrained = _checked(checkpoint, base, report, drop_head=True)
    tokens = checkpoint.config.get("vocab_size")
    if tokens and tokens != base.config.vocab_size:
        base.resize_token_embeddings(tokens, mean_resizing=False)
    with (
        warnings.catch_warnings(action="ignore"),
        load_errors(checkpoint.adapter, KeyError, RuntimeError),
    ):
        return base.config, merge(base, checkpoint.adapter, untrained)


@quiet()
def _load(loader: Any, checkpoint: Checkpoint, options: ModelOptions, **settings: Any) -> Any:
    folder = checkpoint.tokenizer if loader is transformers.AutoTokenizer else checkpoint.folder
    trusted = bool(options.trust_remote_code)
    with load_errors(folder):
        return loader.from_pretrained(str(folder), trust_remote_code=trusted, **settings)
