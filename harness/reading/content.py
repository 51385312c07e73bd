"""From a file to its bytes, and from those to UTF-8 with `\\n` line ends."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pyarrow as pa

from ..support.errors import UserError
from .limits import check_size

OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
UNICODE = ("utf-8", "utf-8-sig", "ascii", "utf-16", "utf-16-le", "utf-16-be")
CODE_PAGES = ("cp1252", "cp1251", "gb18030")
PIECE_BYTES = 16 << 20
# Enough to tell valid UTF-8 from UTF-16, whose ASCII letters are valid UTF-8 too.
OPENING_BYTES = 1 << 20


def suffix_of(path: Path) -> str:
    """`.csv` for `Tickets.CSV.gz`."""
    packed = path.suffix.lower() in OPENERS
    return (path.with_suffix("") if packed else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked."""
    try:
        size = path.stat().st_size
        check_size(path, size, size)
        opener = OPENERS.get(path.suffix.lower())
        if opener is None:
            return path.read_bytes()
        pieces: list[bytes] = []
        with opener(path) as file:
            while piece := file.read(PIECE_BYTES):
                pieces.append(piece)
                check_size(path, sum(map(len, pieces)), size)
        return b"".join(pieces)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = (
            getattr(error, "strerror", None) or f"it is damaged, or not packed as named ({error})"
        )
        raise UserError(f"Cannot read {path}: {cause}.") from None


def as_utf8(path: Path, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """`data` in UTF-8 without a byte-order mark, and the encoding that it was in."""
    valid = _is_utf8(data)
    encoding = encoding or _detect(data, valid)
    try:
        if encoding != "utf-8" or not valid:
            data = data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line:,}: this is not {encoding} text. Save the file as UTF-8, or set "
            "`encoding`, or `format` if it is not a text file."
        ) from None
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, encoding


def _is_utf8(data: bytes) -> bool:
    """Arrow checks without the copy that decoding makes, which can be four times the file."""
    ends = pa.py_buffer(np.array([0, len(data)], dtype=np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(data)]).validate(
            full=True
        )
    except pa.ArrowInvalid:
        return False
    return True


def _detect(data: bytes, valid_utf8: bool) -> str:
    found = chardet.detect(
        data,
        max_bytes=OPENING_BYTES if valid_utf8 else len(data),
        include_encodings=UNICODE if valid_utf8 else (*UNICODE, *CODE_PAGES),
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)
