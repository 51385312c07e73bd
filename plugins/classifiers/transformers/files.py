"""What a checkpoint's folder holds, told from its files alone."""

import json
import re
from pathlib import Path
from typing import Any

import harness

# In the order in which transformers prefers them.
WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
MODULES = "modules.json"
HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")


def read_json(path: Path, kind: type = dict) -> Any:
    """The file's object, or its list; an empty one if there is no such file."""
    if not path.exists():
        return kind()
    try:
        return kind(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise harness.UserError(
            f"{path} is not a JSON {'object' if kind is dict else 'list'} ({error}). Save or "
            "download the checkpoint again."
        ) from None


def read_card(folder: Path) -> str:
    card = folder / "README.md"
    return card.read_text("utf-8", "replace") if card.is_file() else ""


def read_modules(folder: Path) -> list[tuple[str, str]]:
    """The class and the subfolder of each module of a sentence-transformers checkpoint."""
    modules = read_json(folder / MODULES, list)
    if not all(isinstance(module, dict) and "type" in module for module in modules):
        raise harness.UserError(f"{folder / MODULES} must list modules, each with a `type`.")
    found = [(module["type"], module.get("path", "")) for module in modules]
    for _, path in found:
        if Path(path).is_absolute() or ".." in Path(path).parts:
            raise harness.UserError(f"{folder / MODULES} names {path!r}, outside its folder.")
    return found


def first_file(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def shards(weights: Path) -> list[str]:
    """The files that an index of weights lists; none for a file that holds them itself."""
    listed = read_json(weights).get("weight_map", {}) if weights.suffix == ".json" else {}
    return sorted(set(listed.values()))


def has_model(folder: Path) -> bool:
    weights = first_file(folder, WEIGHTS)
    if weights is None:
        return False
    return all((folder / file).is_file() for file in ["config.json", *shards(weights)])


def has_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_CONFIG).is_file()


def has_checkpoint(folder: Path) -> bool:
    return has_model(folder) or has_adapter(folder) or (folder / MODULES).is_file()


def has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in VOCABULARIES)


def folders_in(root: Path) -> list[Path]:
    """`root` and every folder below it that is not hidden."""
    below = (path for path in root.rglob("*") if path.is_dir())
    return [root, *sorted(p for p in below if "/." not in f"/{p.relative_to(root).as_posix()}")]


def vocabulary_size(folder: Path) -> tuple[int, int] | None:
    """Without and with the special tokens at its end. None where only its library can tell."""
    saved = read_json(folder / "tokenizer.json")
    if not saved:
        return None
    added = {token["id"]: token.get("special") for token in saved.get("added_tokens", [])}
    size = len(saved.get("model", {}).get("vocab", []))
    total = max([size, *(number + 1 for number in added)])
    return without_special(total, [number for number, special in added.items() if special]), total


def without_special(size: int, special_ids: list[int]) -> int:
    while size - 1 in special_ids:
        size -= 1
    return size
