"""A content-addressed cache of folders. Writes are atomic and damage is noticed."""

import errno
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from .digests import all_files_in, file_digest

MANIFEST = ".files.json"
# The only folders that are ours, should `HARNESS_CACHE_DIR` name a folder that holds more.
KINDS = ("models", "fits", "predictions", "shared", "analyses", "figures", "unfinished")
REQUESTS = "requests"
"""The folder of paid answers. It lies beside the entries, so that it is never pruned."""


def cache_dir() -> Path:
    """`HARNESS_CACHE_DIR`, or else the user's cache folder."""
    chosen = os.environ.get("HARNESS_CACHE_DIR")
    return (
        Path(chosen).expanduser().resolve() if chosen else platformdirs.user_cache_path("harness")
    )


class CacheFull(OSError):
    """There was no room for an entry, which is no fault of the classifier that wrote it."""


def says_disk_is_full(error: BaseException) -> bool:
    # Libraries that write files wrap this error in types of their own, but keep its words.
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT))


@dataclass(frozen=True)
class Entry:
    kind: str
    path: Path
    size: int
    idle_days: float


@dataclass(frozen=True)
class Cache:
    root: Path
    while_waiting: Callable[[], AbstractContextManager[None]] = nullcontext
    """Entered for as long as another process holds a lock that this one wants."""

    def path(self, kind: str, key: str) -> Path:
        return self.root / "entries" / kind / key

    def get(self, kind: str, key: str) -> Path | None:
        """The entry's folder if it is there and whole."""
        folder = self.path(kind, key)
        try:
            whole = json.loads((folder / MANIFEST).read_bytes()) == _manifest(folder)
        except (OSError, ValueError):
            return None
        if not whole:
            return None
        self.touch(kind, key)
        return folder

    def touch(self, kind: str, key: str) -> None:
        """Marks an entry as in use, so that it is not pruned. `a/b` is pruned with all of `a`."""
        with suppress(OSError):
            os.utime(self.path(kind, key.partition("/")[0]))

    @contextmanager
    def put(self, kind: str, key: str) -> Iterator[Path]:
        """A folder to fill, which becomes the entry if the block ends well."""
        unfinished = self.path("unfinished", "")
        unfinished.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=unfinished))
        try:
            yield staging
            (staging / MANIFEST).write_text(json.dumps(_manifest(staging)))
            target = self.path(kind, key)
            target.parent.mkdir(parents=True, exist_ok=True)
            with self.lock("write"):
                # Another run may have finished it first, and be reading it now.
                if self.get(kind, key) is None:
                    shutil.rmtree(target, ignore_errors=True)
                    staging.rename(target)
        except Exception as error:
            if says_disk_is_full(error):
                raise CacheFull(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.root)) from error
            raise
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        """A lock among processes, which dies with its holder."""
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / "locks" / key)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            with self.while_waiting():
                held = lock.acquire()
        with held:
            yield

    def remember(self, kind: str, key: str, compute: Callable[[], bytes]) -> bytes:
        if folder := self.get(kind, key):
            return (folder / "value").read_bytes()
        value = compute()
        with self.put(kind, key) as folder:
            (folder / "value").write_bytes(value)
        return value

    def entries(self) -> list[Entry]:
        return [
            Entry(
                kind,
                path,
                sum(file.stat().st_size for file in all_files_in(path)),
                (time.time() - path.stat().st_mtime) / 86400,
            )
            for kind in KINDS
            for path in self.path(kind, "").glob("*")
        ]

    def prune(self, idle_days: float) -> list[Entry]:
        """Remove the entries that no run has used for this long, and return them."""
        stale = [entry for entry in self.entries() if entry.idle_days >= idle_days]
        for entry in stale:
            shutil.rmtree(entry.path, ignore_errors=True)
        return stale


def files_of_entry(folder: Path) -> list[Path]:
    return [file for file in all_files_in(folder) if file != folder / MANIFEST]


def _manifest(folder: Path) -> dict[str, str]:
    files = files_of_entry(folder)
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in files}
