"""Records of a comparison of two runs."""

from .base import Record


class RunComparison(Record):
    base: str
    new: str
