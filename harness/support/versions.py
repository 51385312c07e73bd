"""Installed versions, for cache keys and provenance."""

from functools import cache
from importlib.metadata import PackageNotFoundError, version


@cache
def library_version(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None
