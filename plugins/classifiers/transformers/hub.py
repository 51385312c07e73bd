"""From a name on the Hugging Face Hub to a folder on this machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

import harness

from .files import WEIGHTS, has_model, has_tokenizer, weight_files

SMALL_FILES = (
    *("config.json", "tokenizer*.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.*", "merges.txt", "bpe.codes", "*.model", "README.md"),
)


def snapshot(name: str, revision: str | None, *, weights: bool, code: bool) -> Path:
    """The folder, named for its commit. The network is used only if the Hub's cache lacks it."""
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, "config.json", revision=revision)
    except errors.HFValidationError:
        raise harness.UserError(
            f"{name!r} is neither a folder beside the suite nor a Hub name, such as 'owner/model'."
        ) from None
    cached = Path(found).parent if isinstance(found, str) else None
    usable: Callable[[Path], bool] = has_model if weights else has_tokenizer
    if (
        cached
        and usable(cached)
        and has_tokenizer(cached)
        and (not code or any(cached.glob("*.py")))
    ):
        return cached
    try:
        with _no_chatter():
            return _download(name, revision, weights, code)
    except harness.UserError:
        raise
    except Exception as error:  # The client's errors share no base class across its versions.
        if cached and usable(cached):
            return cached
        raise harness.UserError(_why_not(name, revision, error)) from None


def _download(name: str, revision: str | None, weights: bool, code: bool) -> Path:
    from huggingface_hub import hf_hub_download, model_info

    listed = [file.rfilename for file in model_info(name, revision=revision).siblings or []]
    chosen = next((file for file in WEIGHTS if file in listed), None)
    if "config.json" not in listed or (weights and chosen is None):
        raise harness.UserError(
            f"{name} is not a transformers checkpoint: expected config.json, with "
            "model.safetensors or pytorch_model.bin beside it."
        )

    def fetch(file: str) -> Path:
        return Path(hf_hub_download(name, file, revision=revision))

    patterns = (*SMALL_FILES, "*.py") if code else SMALL_FILES
    for file in listed:
        if file != "config.json" and "/" not in file and any(fnmatch(file, p) for p in patterns):
            fetch(file)
    # These come last, so that an interrupted download never looks whole.
    folder = fetch("config.json").parent
    if weights and chosen:
        fetch(chosen)
        for file in sorted(set(weight_files(folder, chosen)) - {chosen}):
            fetch(file)
    return folder


def _why_not(name: str, revision: str | None, error: Exception) -> str:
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


@contextmanager
def _no_chatter() -> Iterator[None]:
    from huggingface_hub import logging
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    level, had_bars = logging.get_verbosity(), not are_progress_bars_disabled()
    logging.set_verbosity_error()
    if had_bars:
        disable_progress_bars()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            enable_progress_bars()
