"""From a name on the Hugging Face Hub to a folder on this machine."""

import sys
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

import harness

from .files import (
    ADAPTER_CONFIG,
    ADAPTER_WEIGHTS,
    MODULES,
    WEIGHTS,
    first_file,
    has_model,
    has_tokenizer,
    read_modules,
    shards,
)

ROOT = PurePosixPath()
SMALL_FILES = [
    "config.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "chat_template.jinja",
    "bpe.codes",
    "*.model",
    "README.md",
    ADAPTER_CONFIG,
    MODULES,
    "config_se*.json",  # Of sentence-transformers and of SetFit.
    "sentence_*_config.json",
]


def snapshot(
    name: str, revision: str | None, *, weights: bool, code: bool, modules: bool = False
) -> Path:
    """The folder, named for its commit. The network is used only if the Hub's cache lacks it.

    With `modules`, the caller must know whether the repository has sentence-transformers modules.
    """
    patterns = [*SMALL_FILES, "*.py"] if code else SMALL_FILES
    folder, listed = _cached(name, revision)
    if folder and listed and not _missing(folder, listed, patterns, weights):
        return folder
    # transformers' own downloads leave out some files, which the Hub must then be asked about.
    usable = folder and _has_files(folder, weights)
    if folder and modules and (not listed or MODULES in listed):
        usable = usable and (folder / MODULES).exists()
    if folder and usable and not listed and has_tokenizer(folder) and not code:
        return folder
    try:
        return _download(name, revision, patterns, weights)
    except harness.UserError:
        raise
    except Exception as error:  # The client's errors share no base class across its versions.
        if folder and usable:
            return folder
        raise harness.UserError(_download_failure(name, revision, error)) from None


def _cached(name: str, revision: str | None) -> tuple[Path | None, list[str]]:
    """The cache's folder and its record of the repository's files, as far as it has them."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    folder = None
    try:
        folder = Path(
            snapshot_download(name, revision=revision, allow_patterns=[], local_files_only=True)
        )
        return folder, [file.path for file in get_cached_repo_tree(name, revision=folder.name)]
    except errors.HFValidationError:
        raise harness.UserError(
            f"{name!r} is neither a folder beside the suite nor a Hub name, such as 'owner/model'."
        ) from None
    except (errors.LocalEntryNotFoundError, errors.CachedRepoTreeNotFoundError):
        return folder, []


def _has_files(folder: Path, weights: bool) -> bool:
    if weights:
        return has_model(folder) or bool(first_file(folder, ADAPTER_WEIGHTS))
    return has_tokenizer(folder)


def _matching(listed: list[str], places: set[PurePosixPath], patterns: list[str]) -> list[str]:
    return [
        str(file)
        for file in map(PurePosixPath, listed)
        if file.parent in places and any(fnmatch(file.name, pattern) for pattern in patterns)
    ]


def _missing(folder: Path, listed: list[str], patterns: list[str], weights: bool) -> list[str]:
    """The files to fetch next. Weights come last, so an interrupted download never looks whole."""
    places = {PurePosixPath(path) for _, path in read_modules(folder)} | {ROOT}
    small = _matching(listed, places, patterns)
    large = []
    for place in places if weights else ():
        for names in (WEIGHTS, ADAPTER_WEIGHTS):
            for file in [place / name for name in names if str(place / name) in listed][:1]:
                large += [str(file), *(str(place / shard) for shard in shards(folder / file))]
    for files in (small, large):
        if absent := [file for file in files if file in listed and not (folder / file).exists()]:
            return absent
    return []


def _download(name: str, revision: str | None, patterns: list[str], weights: bool) -> Path:
    from huggingface_hub import HfApi, get_session, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    hooks = get_session().event_hooks["request"]
    if _set_timeout not in hooks:
        hooks.append(_set_timeout)
    listed = [file.rfilename for file in HfApi().model_info(name, revision=revision).siblings or []]
    if sys.stderr and sys.stderr.isatty():
        print(f"Downloading {name} from the Hugging Face Hub", file=sys.stderr)
    with disable_progress_bars():
        fetched = _matching(listed, {ROOT}, patterns)
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=fetched))
        while (files := _missing(folder, listed, patterns, weights)) and files != fetched:
            snapshot_download(name, revision=folder.name, allow_patterns=files)
            fetched = files
    return folder


def _set_timeout(request: Any) -> None:
    """The client times out its downloads, but would wait for ever for a list of files."""
    from huggingface_hub import constants

    limits = request.extensions["timeout"]
    for stage, seconds in limits.items():
        limits[stage] = seconds or constants.HF_HUB_DOWNLOAD_TIMEOUT


def _download_failure(name: str, revision: str | None, error: Exception) -> str:
    what = f"{name!r} at revision {revision!r}" if revision else repr(name)
    if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
        return (
            f"{what} is neither a folder beside the suite nor a model that the Hugging Face Hub "
            "will give. Check the spelling; for a private or gated model, run `hf auth login`."
        )
    cause = str(error).partition("\n")[0] or type(error).__name__
    return (
        f"{what} is not on this machine, or not all of it, and could not be downloaded from the "
        f"Hugging Face Hub ({cause}). Connect and run again, or give a folder that holds it."
    )
