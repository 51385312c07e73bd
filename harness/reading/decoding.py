"""From a file to its bytes, and from those to UTF-8 with `\\n` line ends."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chardet

from ..support.errors import UserError, listing
from .limits import check_size

OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
CHUNK_BYTES = 16 << 20
NOT_DATA = re.compile(r"/$|(^|/)(\.|__MACOSX/|readme|licen[cs]e)", re.IGNORECASE)


def suffix_of(path: Path) -> str:
    """`.csv` for `Tickets.CSV.gz`."""
    compressed = path.suffix.lower() in OPENERS
    return (path.with_suffix("") if compressed else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    try:
        size = path.stat().st_size
        check_size(path, size, size)
        if size < 1024 and path.read_bytes().startswith(b"version https://git-lfs."):
            raise UserError(f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`.")
        opener = OPENERS.get(path.suffix.lower())
        if opener is None:
            return path.read_bytes()
        chunks: list[bytes] = []
        with opener(path) as file:
            while chunk := file.read(CHUNK_BYTES):
                chunks.append(chunk)
                check_size(path, sum(map(len, chunks)), size)
        return b"".join(chunks)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"it cannot be decompressed ({error})"
        raise UserError(f"Cannot read {path}: {cause}.") from None


def unzipped(path: Path, data: bytes) -> tuple[str, bytes]:
    """The suffix and content of the one file in a zip archive. Any other file stays as it is."""
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return suffix_of(path), data
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return suffix_of(path), data  # An office document.
            files = [f for f in archive.infolist() if not NOT_DATA.search(f.filename)]
            if len(files) != 1:
                names = listing(file.filename for file in files) or "no data"
                raise UserError(f"{path} is a zip archive of {names}. Extract it first.")
            check_size(path, files[0].file_size, len(data))
            return Path(files[0].filename).suffix.lower(), archive.read(files[0])
    except (zipfile.BadZipFile, RuntimeError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: it is damaged or encrypted ({error}).") from None


def as_utf8(path: Path, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """`data` in UTF-8 without a byte-order mark, and the encoding that it was in."""
    advice = "Save the file in that encoding, or correct the dataset's `encoding`."
    if encoding is None:
        advice = "If it is a text file, set `encoding` to the one that it was saved in."
        detected = chardet.detect(
            data,
            max_bytes=len(data) or 1,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
            compat_names=False,
        )
        encoding = detected["encoding"] or "utf-8"
    try:
        utf8 = data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line:,}: this is not {encoding} text. {advice}") from None
    # ASCII is reported as UTF-8, whichever superset of it was used.
    encoding = "utf-8" if utf8 == data else encoding
    return utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), encoding
