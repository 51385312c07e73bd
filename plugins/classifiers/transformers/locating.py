"""Finds a checkpoint's weights, adapter and tokenizer, in a folder or on the Hub."""

import re
from pathlib import Path
from typing import Any

import harness

from .adapters import adapted_config, base_of
from .checkpoint import Checkpoint
from .files import (
    HUB_NAME,
    MODULES,
    folders_in,
    has_adapter,
    has_checkpoint,
    has_model,
    has_tokenizer,
    read_card,
    read_json,
    vocabulary_size,
)
from .hub import snapshot
from .options import EmbeddingOptions, ModelOptions
from .sentence_modules import transformer_folder

EXPECTED = (
    "config.json, with model.safetensors or pytorch_model.bin (or all their shards) beside it"
)


class Sources:
    """Turns names and paths into folders, and keeps the fingerprint of each."""

    def __init__(self, options: ModelOptions, planned: str | None) -> None:
        self.code = bool(options.trust_remote_code)
        self.planned = iter((planned or "").split())
        self.fingerprints: list[str] = []

    def folder(
        self, key: str, source: str | Path, revision: str | None = None, modules: bool = False
    ) -> Path:
        if isinstance(source, str):
            revision = next(self.planned, revision)
            weights = key != "tokenizer"
            found = snapshot(source, revision, weights=weights, code=self.code, modules=modules)
            self.fingerprints.append(found.name)
            return found
        if not source.is_dir():
            raise harness.UserError(
                f"{source} is a file. Set `{key}` to its folder, {source.parent}."
            )
        return source

    def track(self, folder: Path) -> None:
        """For a folder that no option names, and that is thus not in the cache key otherwise."""
        found = harness.digest(folder)
        if next(self.planned, found) != found:
            raise harness.UserError(
                f"{folder} is not as it was where the run was planned. Name it in `base_model`."
            )
        self.fingerprints.append(found)


def locate(options: ModelOptions, planned: str | None = None) -> Checkpoint:
    """`planned` is an earlier call's fingerprint, which holds any machine to the same commits."""
    name, sources = str(options.model), Sources(options, planned)
    if options.revision and isinstance(options.model, Path):
        raise harness.UserError(f"`revision` is for a Hub name, but {name} is a folder.")
    embedding = isinstance(options, EmbeddingOptions)
    root = sources.folder("model", options.model, options.revision, modules=embedding)
    top = _checkpoint_in(root) if isinstance(options.model, Path) else root
    own = transformer_folder(top)
    adapter = own if has_adapter(own) else None
    if options.base_model and not adapter:
        raise harness.UserError(f"`base_model` is for a PEFT adapter, but {name} holds none.")
    folder = _base_folder(own, root, options, sources) if adapter else own
    if not has_model(folder):
        what = f"The base model of {name}" if adapter else name
        raise harness.UserError(f"{what} is not a transformers checkpoint: expected {EXPECTED}.")
    config = read_json(folder / "config.json")
    tokenizer = None if options.tokenizer else _tokenizer_near(own, root)
    if adapter:
        config = adapted_config(adapter, config)
        if not tokenizer and not options.tokenizer and has_tokenizer(folder):
            tokenizer = folder
    source = None
    if tokenizer is None:
        source = options.tokenizer or _base_model(name, folder, config)
        tokenizer = _tokenizer_of(source, sources)
    brought = [
        config.get("auto_map"),
        read_json(tokenizer / "tokenizer_config.json").get("auto_map"),
    ]
    _refuse_code(name, config, any(brought), options.trust_remote_code)
    # `owner/repo--module.Class` is code from a repository whose commit we do not see.
    unseen_code = sources.code and "--" in str(brought)
    fingerprint = None if unseen_code else " ".join(sources.fingerprints)
    checkpoint = Checkpoint(
        options.model, top, folder, config, tokenizer, source, fingerprint, adapter
    )
    if source and (sizes := vocabulary_size(tokenizer)):
        checkpoint.require_vocabulary(*sizes)
    return checkpoint


def _checkpoint_in(root: Path) -> Path:
    """`root`, or the one folder below it that holds a checkpoint, its own parts aside."""
    if has_checkpoint(root):
        return root
    found = [folder for folder in folders_in(root) if has_checkpoint(folder)]
    composite = {folder for folder in found if has_adapter(folder) or (folder / MODULES).exists()}
    found = [
        folder for folder in found if has_adapter(folder) or composite.isdisjoint(folder.parents)
    ]
    if not found:
        raise harness.UserError(
            f"{root} holds no checkpoint: expected {EXPECTED}, there or in a folder below."
        )
    if len(found) > 1:
        names = harness.listing(folder.relative_to(root).as_posix() for folder in found)
        raise harness.UserError(
            f"{root} holds {len(found)} checkpoints: {names}. Which one? Set `model` to its folder."
        )
    return found[0]


def _base_folder(adapter: Path, root: Path, options: ModelOptions, sources: Sources) -> Path:
    base, revision = base_of(adapter, options)
    try:
        folder = sources.folder("base_model", base, revision)
    except harness.UserError as error:
        raise harness.UserError(
            f"No base model for the adapter {options.model}: {error} `base_model` names another."
        ) from None
    if has_adapter(folder):
        raise harness.UserError(
            f"{base}, the base model of {options.model}, is an adapter too. Merge it into its own "
            "base with PEFT's `merge_and_unload`, and set `base_model` to the result."
        )
    if isinstance(base, Path) and not options.base_model and not base.is_relative_to(root):
        sources.track(base)
    return folder


def _tokenizer_near(folder: Path, root: Path) -> Path | None:
    """The closest one: in the checkpoint's folder or below, and then upwards as far as `root`."""
    for place in (folder, *folder.parents):
        if not place.is_relative_to(root):
            break
        if has_tokenizer(place):
            return place
        found = [below for below in folders_in(place) if has_tokenizer(below)]
        if len(found) > 1:
            raise harness.UserError(
                f"{place} holds several tokenizers: "
                f"{harness.listing(below.relative_to(place).as_posix() for below in found)}. "
                "Which one? Set `tokenizer` to its folder."
            )
        if found:
            return found[0]
    return None


def _base_model(name: str, folder: Path, config: dict[str, Any]) -> str:
    """The Hub name in the model card or the configuration."""
    named = re.findall(r"^base_model:[\s-]*['\"]?([\w./-]+)", read_card(folder), re.MULTILINE)
    for base in [*named, config.get("_name_or_path") or ""]:
        if base != name and HUB_NAME.fullmatch(base):
            return base
    raise harness.UserError(
        f"{name} has no tokenizer files, and does not name its base model. Set `tokenizer` to "
        "the name or folder of the model that it was trained from."
    )


def _tokenizer_of(source: str | Path, sources: Sources) -> Path:
    advice = "Set `tokenizer` to the name or folder of the model's tokenizer."
    try:
        root = sources.folder("tokenizer", source)
    except harness.UserError as error:
        raise harness.UserError(f"No tokenizer: {error} {advice}") from None
    if found := _tokenizer_near(root, root):
        return found
    raise harness.UserError(f"{source} has no tokenizer files, such as tokenizer.json. {advice}")


def _refuse_code(name: str, config: dict[str, Any], brought: bool, trusted: bool | None) -> None:
    # A kernel is named `owner/repo`, and transformers would download and import it.
    kernel = any("_implementation" in key and "/" in str(value) for key, value in config.items())
    if (kernel and not trusted) or (brought and trusted is None):
        raise harness.UserError(
            f"{name} comes with Python code of its own, which is not run unasked. If you have "
            "read it and trust it, set trust_remote_code = true in this classifier's table."
        )
