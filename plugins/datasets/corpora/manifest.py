"""A corpus's manifest, and the files that it names."""

import hashlib
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import harness

DATA = Path(str(files("harness_data")))
TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Corpus:
    """One `[datasets.<name>]` table of a manifest, with the keys at the manifest's top."""

    name: str
    folder: str
    title: str
    description: str
    url: str
    terms: str
    citation: str
    source: str = ""
    """The URL of the folder that the files are downloaded from."""
    sha256: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    """A value in the files to its label name."""
    positive: str | None = None
    rows: Mapping[str, int] = field(default_factory=dict)
    submission: Mapping[str, Any] = field(default_factory=dict)

    def describe(self, data: harness.Dataset) -> harness.Dataset:
        """`data`, with all that the manifest says of it."""
        names = tuple(dict.fromkeys(self.labels.values()))
        # Where classes were merged, a bare 1 could be the file's value or the new class number.
        renamed = self.labels.items() if len(names) == len(self.labels) else ()
        aliases = {value: name for value, name in renamed if value != name}
        written = {name: value for value, name in aliases.items()} if self.submission else {}
        return replace(
            data,
            labels=names,
            positive=self.positive,
            about=harness.About(self.title, self.description, self.terms, self.citation, self.url),
            aliases=aliases,
            submission=harness.Submission(**self.submission, values=written),
        )

    def local(self, name: str) -> Path | None:
        """Where the file would be under `HARNESS_DATA_DIR`, if that is set."""
        root = os.environ.get("HARNESS_DATA_DIR")
        return Path(root).expanduser() / self.folder / name if root else None

    def text(self, name: str) -> str:
        """A file's checked content: from `HARNESS_DATA_DIR`, the package, the cache or the web."""
        for path in (self.local(name), DATA / self.folder / name):
            if path and path.is_file():
                return self._checked(path)
        cached = harness.cache_dir() / "corpora" / self.folder / name
        if not cached.is_file() or _sha256(cached.read_bytes()) != self.sha256[name]:
            self._download(cached)
        return self._checked(cached)

    def _checked(self, path: Path) -> str:
        content, expected = path.read_bytes(), self.sha256[path.name]
        if (found := _sha256(content)) != expected:
            raise harness.UserError(
                f"{path} is not the file that {self.name} is defined on: its SHA-256 checksum is "
                f"{found}, not {expected}. Replace it with the one at "
                f"{self.source + path.name if self.source else self.url}, or read it as your own "
                'data with plugin = "files".'
            )
        return content.decode()

    def _download(self, target: Path) -> None:
        import pooch

        url = self.source + target.name
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(
                url, self.sha256[target.name], target.name, target.parent, downloader=downloader
            )
        except (OSError, ValueError) as error:
            cause = (
                f"could not be downloaded ({_cause(error)})"
                if isinstance(error, OSError)
                else "came with the wrong SHA-256 checksum, and was discarded"
            )
            place = self.local(target.name) or (
                f"{target}, or set HARNESS_DATA_DIR to a folder with {self.folder}/{target.name}"
            )
            raise harness.UserError(
                f"The corpus {self.name} needs {target.name}, which {cause}. "
                f"Get it from {url} and put it at {place}."
            ) from error


def corpora() -> Iterator[Corpus]:
    for path in sorted(DATA.glob("*.toml")):
        shared = tomllib.loads(path.read_text(encoding="utf-8"))
        for name, own in shared.pop("datasets", {}).items():
            yield Corpus(name=name, **shared, **own)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _cause(error: OSError) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    return f"HTTP {status}" if status else error.strerror or type(error).__name__
