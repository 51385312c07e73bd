"""Moves finished files into an output folder. It never removes or overwrites the user's."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ..results.storage import INCOMING
from ..support.digests import all_files_in, file_digest
from ..support.errors import UserError

MANIFEST = "harness-files.json"
STAGING = ".harness-staging"
LOCK = ".harness-lock"

Note = Callable[[str], None]
Spared = Callable[[str], bool]
Manifest = dict[str, list[str]]
"""For each of our files, the digests that it may have: two while it is being replaced."""


def check_folder(out: Path) -> None:
    """Refuses early what would otherwise be refused after the work."""
    existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise UserError(f"{existing} is a file, so {out} cannot be the output folder.")
    if not os.access(existing, os.W_OK):
        raise UserError(f"{existing} is not writable. Choose another folder with --out.")


@contextmanager
def staged(
    out: Path, note: Note, spared: Spared = lambda name: True, inputs: Sequence[Path] = ()
) -> Iterator[Path]:
    """A folder to write in. If the block ends well, its files move into `out`.

    Our earlier files that were not written again are removed, unless they are `spared`.
    Those among `inputs` are never changed or removed. A move that was killed is finished first.
    """
    out.mkdir(parents=True, exist_ok=True)
    staging = out / STAGING
    with FileLock(out / LOCK):
        _move_in(out)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            _check_inputs(staging, out, inputs)
            _commit(staging, out, note, lambda name: spared(name) or _is_among(out / name, inputs))
            _move_in(out)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def withdraw(out: Path, note: Note, inputs: Sequence[Path]) -> None:
    """Remove our files from `out`, but for `inputs`, and the folder too if that empties it."""
    if (out / MANIFEST).exists():
        with staged(out, note, lambda name: False, inputs):
            pass
        for name in (LOCK,) if _read_manifest(out) else (MANIFEST, LOCK):
            (out / name).unlink(missing_ok=True)
        with suppress(OSError):
            out.rmdir()


def _is_among(file: Path, inputs: Sequence[Path]) -> bool:
    return any(map(file.resolve().is_relative_to, inputs))


def _check_inputs(staging: Path, out: Path, inputs: Sequence[Path]) -> None:
    root = out.resolve()
    for path in (path for path in inputs if root in path.parents):
        for file in all_files_in(path) if path.is_dir() else [path]:
            new = staging / file.relative_to(root)
            if new.is_file() and file_digest(new) != file_digest(file):
                raise UserError(
                    f"The suite reads {path}, which this run would replace. Move it, or choose "
                    "another folder with --out. Finished jobs are in the cache."
                )


def _commit(staging: Path, out: Path, note: Note, spared: Spared) -> None:
    """Ends with the one rename after which the new files, and not the old, are the folder's."""
    old = _read_manifest(out)
    files = all_files_in(staging)
    new = {file.relative_to(staging).as_posix(): [file_digest(file)] for file in files}
    for name in new.keys() - old.keys():
        if in_the_way := _obstacle(out, name):
            raise UserError(
                f"{in_the_way} was not written by harness, and will not be overwritten. Move it, "
                "or choose another folder with --out. Finished jobs are in the cache."
            )
    stale = {name for name in old.keys() - new.keys() if not spared(name)}
    for name in sorted(stale | (old.keys() & new.keys())):
        if (out / name).is_file() and file_digest(out / name) not in old[name]:
            note(f"{out / name} was edited, and is kept as {_set_aside(out / name).name}")
    during = {name: old.get(name, []) + new.get(name, []) for name in old | new}
    after = {name: sums for name, sums in (old | new).items() if name not in stale}
    (staging / MANIFEST).write_text(json.dumps(during, indent=1))
    (staging / MANIFEST).replace(out / MANIFEST)
    (staging / MANIFEST).write_text(json.dumps(after, indent=1))
    staging.rename(out / INCOMING)


def _move_in(out: Path) -> None:
    """Put committed files in their places. It can be killed at any moment, and called again."""
    incoming = out / INCOMING
    if (incoming / MANIFEST).exists():
        kept = json.loads((incoming / MANIFEST).read_bytes())
        ours = _read_manifest(out)
        # The top-level files speak for the rest, so they come last and go first.
        names = sorted(ours, key=lambda name: "/" not in name)
        for name in names:
            if (incoming / name).is_file():
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                (incoming / name).replace(out / name)
        for name in (name for name in reversed(names) if name not in kept):
            (out / name).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (out / parent).rmdir()
        (incoming / MANIFEST).replace(out / MANIFEST)
    shutil.rmtree(incoming, ignore_errors=True)


def _obstacle(out: Path, name: str) -> Path | None:
    files_as_folders = (out / p for p in Path(name).parents if (out / p).is_file())
    return out / name if os.path.lexists(out / name) else next(files_as_folders, None)


def _set_aside(file: Path) -> Path:
    return file.rename(file.with_name(f"{file.stem}.edited-{file_digest(file)[:6]}{file.suffix}"))


def _read_manifest(out: Path) -> Manifest:
    try:
        listed = dict(json.loads((out / MANIFEST).read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise UserError(f"{out / MANIFEST} is damaged. Choose another folder with --out.") from None
    # A folder from elsewhere must not be able to name files outside itself.
    root = out.resolve()
    return {name: sums for name, sums in listed.items() if root in (out / name).resolve().parents}
