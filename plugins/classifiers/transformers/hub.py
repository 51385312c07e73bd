"""From a name on the Hugging Face Hub to a folder on this machine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

import harness

from .files import WEIGHTS, has_model, has_tokenizer, shards

# A repository of tokenizer files alone has only the second.
CONFIGS = ("config.json", "tokenizer_config.json")
SMALL_FILES = (
    *("tokenizer.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.*", "merges.txt", "bpe.codes", "*.model", "README.md"),
)


def snapshot(name: str, revision: str | None, *, weights: bool, code: bool) -> Path:
    """The folder, named for its commit. The network is used only if the Hub's cache lacks it."""
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        found = [try_to_load_from_cache(name, file, revision=revision) for file in CONFIGS]
    except errors.HFValidationError:
        raise harness.UserError(
            f"{name!r} is neither a folder beside the suite nor a Hub name, such as 'owner/model'."
        ) from None
    cached = next((Path(file).parent for file in found if isinstance(file, str)), None)
    usable = has_model if weights else has_tokenizer
    lacks_code = code and not (cached and any(cached.glob("*.py")))
    if cached and usable(cached) and has_tokenizer(cached) and not lacks_code:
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
    configs = [file for file in reversed(CONFIGS) if file in listed]
    chosen = [file for file in WEIGHTS if weights and file in listed][:1]
    if not configs or (weights and not (chosen and "config.json" in configs)):
        raise harness.UserError(
            f"{name} is not a transformers checkpoint: expected config.json, with "
            "model.safetensors or pytorch_model.bin beside it."
        )
    if sys.stderr and sys.stderr.isatty():
        print(f"Downloading {name} from the Hugging Face Hub", file=sys.stderr)
    patterns = (*SMALL_FILES, "*.py") if code else SMALL_FILES
    small = [f for f in listed if "/" not in f and any(fnmatch(f, p) for p in patterns)]
    # In this order, an interrupted download never looks whole.
    for file in [*small, *configs, *chosen]:
        folder = Path(hf_hub_download(name, file, revision=revision)).parent
    for index in chosen:
        for shard in shards(folder / index):
            hf_hub_download(name, shard, revision=revision)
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
