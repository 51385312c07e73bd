"""What a checkpoint's folder holds, told from its files alone."""

import json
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
VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")


def read_json(path: Path) -> dict[str, Any]:
    """The file's table; an empty one if there is no such file."""
    if not path.exists():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise harness.UserError(
            f"{path} is not a JSON object ({error}). Save or download the checkpoint again."
        ) from None


def shards(weights: Path) -> list[str]:
    """The files that an index of weights lists; none for a file that holds them itself."""
    listed = read_json(weights).get("weight_map", {}) if weights.suffix == ".json" else {}
    return sorted(set(listed.values()))


def has_model(folder: Path) -> bool:
    name = next((name for name in WEIGHTS if (folder / name).is_file()), None)
    if name is None:
        return False
    return all((folder / file).is_file() for file in ["config.json", *shards(folder / name)])


def has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in VOCABULARIES)


def folders_in(root: Path) -> list[Path]:
    """`root` and every folder below it that is not hidden."""
    below = (path for path in root.rglob("*") if path.is_dir())
    return [root, *sorted(p for p in below if "/." not in f"/{p.relative_to(root).as_posix()}")]


def vocabulary_size(folder: Path) -> int | None:
    """None where it takes the tokenizer's own library to tell."""
    if saved := read_json(folder / "tokenizer.json"):
        added = [token["id"] + 1 for token in saved.get("added_tokens", [])]
        return max([len(saved.get("model", {}).get("vocab", [])), *added])
    if (folder / "vocab.txt").is_file():
        added_tokens = read_json(folder / "added_tokens.json")
        return len((folder / "vocab.txt").read_bytes().splitlines()) + len(added_tokens)
    return None
