"""From a name on the Hugging Face Hub to a folder on this machine."""

import sys
from pathlib import Path

import harness

from .files import WEIGHTS, has_model, has_tokenizer, shards

SMALL_FILES = [
    "config.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "bpe.codes",
    "*.model",
    "README.md",
]


def snapshot(name: str, revision: str | None, *, weights: bool, code: bool) -> Path:
    """The folder, named for its commit. The network is used only if the Hub's cache lacks it."""
    from huggingface_hub import errors, snapshot_download

    patterns = [*SMALL_FILES, "*.py"] if code else SMALL_FILES
    cached = None
    try:
        folder = Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, local_files_only=True
            )
        )
        if has_model(folder) if weights else has_tokenizer(folder):
            cached = folder
    except errors.HFValidationError:
        raise harness.UserError(
            f"{name!r} is neither a folder beside the suite nor a Hub name, such as 'owner/model'."
        ) from None
    except FileNotFoundError:
        pass
    if cached and has_tokenizer(cached) and (not code or any(cached.glob("*.py"))):
        return cached
    try:
        return _download(name, revision, patterns, weights)
    except harness.UserError:
        raise
    except Exception as error:  # The client's errors share no base class across its versions.
        if cached:
            return cached
        raise harness.UserError(_download_failure(name, revision, error)) from None


def _download(name: str, revision: str | None, patterns: list[str], weights: bool) -> Path:
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    listed = [file.rfilename for file in HfApi().model_info(name, revision=revision).siblings or []]
    chosen = next((file for file in WEIGHTS if file in listed), None)
    if weights and not (chosen and "config.json" in listed):
        raise harness.UserError(
            f"{name} is not a transformers checkpoint: expected config.json, with "
            "model.safetensors or pytorch_model.bin beside it."
        )
    if sys.stderr and sys.stderr.isatty():
        print(f"Downloading {name} from the Hugging Face Hub", file=sys.stderr)
    with disable_progress_bars():
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
        # The weights come last, so that an interrupted download never looks whole.
        if weights and chosen:
            snapshot_download(name, revision=folder.name, allow_patterns=chosen)
            if files := shards(folder / chosen):
                snapshot_download(name, revision=folder.name, allow_patterns=files)
    return folder


def _download_failure(name: str, revision: str | None, error: Exception) -> str:
    what = f"{name!r} at revision {revision!r}" if revision else repr(name)
    if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
        return (
            f"{what} is neither a folder beside the suite nor a model that the Hugging Face Hub "
            "will give. Check the spelling; for a private or gated model, run `hf auth login`."
        )
    cause = str(error).partition("\n")[0] or type(error).__name__
    return (
        f"{what} is not on this machine and could not be downloaded from the Hugging Face Hub "
        f"({cause}). Connect and run again, or give a folder that holds it."
    )
