"""What a sentence-transformers checkpoint declares around its transformer. No torch is needed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import harness

from .files import MODULES, WEIGHTS, first_file, read_json, read_modules
from .options import EmbeddingOptions

# Each pooling mode's flag in older checkpoints, in the order in which they are concatenated.
POOLING_FLAGS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
OPTION_MODES = {"mean": "mean", "first": "cls", "last": "lasttoken"}
# The settings that are applied, or that do not change the vectors of `encode`.
UNDERSTOOD = {
    "Transformer": (
        "max_seq_length",
        "do_lower_case",
        "unpad_inputs",
        "query_length",
        "document_length",
    ),
    "Pooling": (
        "embedding_dimension",
        "word_embedding_dimension",
        "include_prompt",
        "pooling_mode",
        *(f"pooling_mode_{flag}" for flag in POOLING_FLAGS.values()),
    ),
    "Dense": ("in_features", "out_features", "bias", "activation_function", "use_residual"),
    "LayerNorm": ("dimension",),
    "Dropout": ("dropout",),
    "Normalize": (),
}
# Settings that are saved although they change nothing.
DEFAULTS = [
    ("transformer_task", "feature-extraction"),
    ("modality_config", {"text": {"method": "forward", "method_output_name": "last_hidden_state"}}),
    ("module_input_name", "sentence_embedding"),
    ("module_output_name", "sentence_embedding"),
    ("module_output_name", "token_embeddings"),
]
ADVICE = "To use it as it is, wrap it with the `python` plugin."


@dataclass(frozen=True)
class Module:
    kind: str
    folder: Path
    settings: dict[str, Any]


@dataclass(frozen=True)
class Encoding:
    """How a text becomes a vector. The defaults are for a checkpoint that declares nothing."""

    modes: tuple[str, ...] = ("mean",)
    layers: tuple[Module, ...] = (Module("Normalize", Path(), {}),)
    """The modules after pooling."""
    prompt: str = ""
    include_prompt: bool = True
    max_length: int | None = None
    lowercase: bool = False
    dimensions: int | None = None


def transformer_folder(top: Path) -> Path:
    modules = read_modules(top)
    if not modules:
        return top
    name, path = modules[0]
    if not name.endswith(".Transformer"):
        raise harness.UserError(f"{top} starts with a {name}, not a Transformer. {ADVICE}")
    return top / path


def encoding_of(top: Path, options: EmbeddingOptions) -> Encoding:
    """As the checkpoint declares it, but for what the options set."""
    encoding = _declared(top) if len(read_modules(top)) > 1 else Encoding()
    if options.pooling:
        encoding = replace(encoding, modes=(OPTION_MODES[options.pooling],))
    if options.prefix is not None:
        encoding = replace(encoding, prompt=options.prefix)
    return encoding


def _declared(top: Path) -> Encoding:
    transformer, pooling, *layers = (_module(name, top / path) for name, path in read_modules(top))
    kinds = [module.kind for module in (pooling, *layers)]
    if kinds[0] != "Pooling" or {"Transformer", "Pooling"} & set(kinds[1:]):
        raise harness.UserError(
            f"{top / MODULES} must list one Transformer and then one Pooling, but after the "
            f"Transformer it has {', '.join(kinds)}. {ADVICE}"
        )
    settings = read_json(top / "config_sentence_transformers.json")
    return Encoding(
        modes=_modes(pooling),
        layers=tuple(layers),
        prompt=(settings.get("prompts") or {}).get(settings.get("default_prompt_name")) or "",
        include_prompt=pooling.settings.get("include_prompt", True),
        max_length=transformer.settings.get("max_seq_length"),
        lowercase=transformer.settings.get("do_lower_case", False),
        dimensions=settings.get("truncate_dim"),
    )


def _module(name: str, folder: Path) -> Module:
    kind = name.rpartition(".")[2]
    if not name.startswith("sentence_transformers.") or kind not in UNDERSTOOD:
        raise harness.UserError(
            f"{folder} is a {name} module, which `embedding` cannot apply: it knows "
            f"{', '.join(UNDERSTOOD)}. {ADVICE}"
        )
    path = folder / "config.json"
    if kind == "Transformer":
        path = min(
            folder.glob("sentence_*_config.json"), default=folder / "sentence_bert_config.json"
        )
    elif kind != "Normalize" and not path.exists():
        raise harness.UserError(f"{path} is missing. Save or download the checkpoint again.")
    if kind in ("Dense", "LayerNorm") and not first_file(folder, WEIGHTS):
        raise harness.UserError(f"{folder} has no weights. Save or download the checkpoint again.")
    settings = read_json(path)
    for key, value in settings.items():
        if value and key not in UNDERSTOOD[kind] and (key, value) not in DEFAULTS:
            raise harness.UserError(
                f"{path} sets {key} to {value!r:.80}, which `embedding` cannot apply. {ADVICE}"
            )
    return Module(kind, folder, settings)


def _modes(pooling: Module) -> tuple[str, ...]:
    settings = pooling.settings
    flagged = [mode for mode, flag in POOLING_FLAGS.items() if settings.get(f"pooling_mode_{flag}")]
    declared = settings.get("pooling_mode") or flagged or "mean"
    modes = (declared,) if isinstance(declared, str) else tuple(declared)
    if unknown := set(modes) - set(POOLING_FLAGS):
        raise harness.UserError(
            f"{pooling.folder} pools by {harness.listing(unknown)}, which `embedding` cannot "
            f"apply. {ADVICE}"
        )
    return modes
