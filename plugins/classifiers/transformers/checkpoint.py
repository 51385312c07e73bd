"""Finds a model and its tokenizer, and refuses what would score wrongly. No torch is needed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

from .files import folders_in, has_model, has_tokenizer, read_json, vocabulary_size
from .hub import snapshot
from .options import ModelOptions

# Embedding tables are often rounded up by a few rows that no token uses.
SPARE_ROWS = 0.01
NO_HEAD = (
    "has no trained classification head, so its scores would be random. To train one, use "
    'plugin = "finetune" (or "embedding") with this model.'
)


@dataclass(frozen=True)
class Checkpoint:
    name: str | Path
    folder: Path
    config: dict[str, Any]
    tokenizer: Path
    borrowed: str | Path | None = None
    """Whose tokenizer it is, if the checkpoint's own folders had none or the suite chose one."""
    fingerprint: str | None = ""
    """The Hub commits. Folders are covered by the options that name them."""

    @property
    def labels(self) -> tuple[str, ...]:
        if names := self.config.get("id2label"):
            return tuple(str(names[number]) for number in sorted(names, key=int))
        return tuple(f"LABEL_{number}" for number in range(self.config.get("num_labels", 2)))

    @property
    def has_head(self) -> bool:
        kinds = self.config.get("architectures") or []
        return any("SequenceClassification" in kind for kind in kinds)

    @property
    def hub_name(self) -> str | None:
        return self.name if isinstance(self.name, str) else None

    @property
    def notes(self) -> list[str]:
        if self.borrowed is None or isinstance(self.borrowed, Path):
            return []
        return [f"It reads with the tokenizer of {self.borrowed}."]

    def require_classifier(self) -> None:
        if (kinds := self.config.get("architectures")) and not self.has_head:
            raise harness.UserError(f"{self.name} is a {kinds[0]}: it {NO_HEAD}")
        problem = self.config.get("problem_type")
        if problem == "multi_label_classification":
            raise harness.UserError(
                f"{self.name} gives several labels to a text, and multi-label is not supported. "
                "To pick one label by a rule of your own, wrap it with the `python` plugin."
            )
        if problem == "regression" or len(self.labels) < 2:
            raise harness.UserError(
                f"{self.name} gives a score, not a probability for each class. To turn the score "
                "into labels, wrap it with the `python` plugin."
            )

    def require_vocabulary(self, tokens: int) -> None:
        rows = self.config.get("vocab_size")
        min_share = 1 - SPARE_ROWS if self.borrowed else 0.5
        if rows and not rows * min_share <= tokens <= rows:
            raise harness.UserError(
                f"The tokenizer of {self.borrowed or self.name} has {tokens:,} tokens, but "
                f"{self.name} has a vocabulary of {rows:,}. Set `tokenizer` to the name or folder "
                "of the one that it was trained with."
            )


def locate(options: ModelOptions, planned: str | None = None) -> Checkpoint:
    """`planned` is an earlier call's fingerprint, which holds any machine to the same commits."""
    pinned = iter((planned or "").split())
    code = bool(options.trust_remote_code)
    if isinstance(options.model, Path):
        root, commits = _folder("model", options.model), []
        if options.revision:
            raise harness.UserError(f"`revision` is for a Hub name, but {root} is a folder.")
        folder = _model_in(root)
    else:
        revision = next(pinned, options.revision)
        root = folder = snapshot(options.model, revision, weights=True, code=code)
        commits = [folder.name]
    name, config = str(options.model), read_json(folder / "config.json")
    tokenizer = None if options.tokenizer else _tokenizer_near(folder, root)
    source = None
    if tokenizer is None:
        source = options.tokenizer or _base_model(name, folder, config)
        tokenizer = _tokenizer_of(source, next(pinned, None), code)
        commits += [tokenizer.name] if isinstance(source, str) else []
    brought = [
        config.get("auto_map"),
        read_json(tokenizer / "tokenizer_config.json").get("auto_map"),
    ]
    _refuse_code(name, config, any(brought), options.trust_remote_code)
    # `owner/repo--module.Class` is code from a repository whose commit we do not see.
    fingerprint = None if code and "--" in str(brought) else " ".join(commits)
    checkpoint = Checkpoint(options.model, folder, config, tokenizer, source, fingerprint)
    if source and (tokens := vocabulary_size(tokenizer)) is not None:
        checkpoint.require_vocabulary(tokens)
    return checkpoint


def _folder(key: str, path: Path) -> Path:
    if not path.is_dir():
        raise harness.UserError(f"{path} is a file. Set `{key}` to its folder, {path.parent}.")
    return path


def _model_in(root: Path) -> Path:
    if has_model(root):
        return root
    found = [folder for folder in folders_in(root) if has_model(folder)]
    if not found:
        raise harness.UserError(
            f"{root} holds no checkpoint: expected config.json, with model.safetensors or "
            "pytorch_model.bin (or all of their shards) beside it, there or in a folder below."
        )
    if len(found) > 1:
        names = harness.listing(folder.relative_to(root).as_posix() for folder in found)
        raise harness.UserError(
            f"{root} holds {len(found)} checkpoints: {names}. Which one? Set `model` to its folder."
        )
    return found[0]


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
    card = folder / "README.md"
    text = card.read_text("utf-8", "replace") if card.is_file() else ""
    named = re.findall(r"^base_model:[\s-]*['\"]?([\w./-]+)", text, re.MULTILINE)
    for base in [*named, config.get("_name_or_path") or ""]:
        if base != name and re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", base):
            return base
    raise harness.UserError(
        f"{name} has no tokenizer files, and does not name its base model. Set `tokenizer` to "
        "the name or folder of the model that it was trained from."
    )


def _tokenizer_of(source: str | Path, revision: str | None, code: bool) -> Path:
    advice = "Set `tokenizer` to the name or folder of the model's tokenizer."
    if isinstance(source, Path):
        root = _folder("tokenizer", source)
    else:
        try:
            root = snapshot(source, revision, weights=False, code=code)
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
