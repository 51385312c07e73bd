"""The steps that a suite can put in front of any classifier."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from ..support.errors import nearest
from .imports import importing_from
from .references import Reference

STEPS: dict[str, Callable[[str], str]] = {
    "lowercase": str.lower,
    "nfkc": partial(unicodedata.normalize, "NFKC"),
    "strip_urls": partial(re.compile(r"https?://\S+|\bwww\.\S+", re.IGNORECASE).sub, ""),
    "strip_mentions": partial(re.compile(r"@\w+").sub, ""),
    "strip_hashtags": partial(re.compile(r"#\w+").sub, ""),
    "trim": str.strip,
}
STRIPPING = [name for name in STEPS if name.startswith("strip_")]


def _parse_step(value: Any, info: ValidationInfo) -> str | Reference:
    if not isinstance(value, str) or ":" in value:
        return Reference.parse(value, info)
    if value not in STEPS:
        raise ValueError(f"unknown step {value!r}. {nearest(value, STEPS)}")
    return value


Step = Annotated[str | Reference, PlainValidator(_parse_step)]


def preprocess(texts: Sequence[str], steps: Sequence[str | Reference]) -> list[str]:
    """Apply each step to every text, in order.

    Args:
        texts: The texts, which are left as they are.
        steps: Each a built-in step's name, or a reference to a function from text to text.
    """
    result = list(texts)
    for step in steps:
        if isinstance(step, str):
            result = list(map(STEPS[step], result))
            continue
        with importing_from(step.folders):
            result = list(map(step.load(), result))
        if not all(isinstance(text, str) for text in result):
            raise TypeError(f"The preprocess step {step} must return a string for each text.")
    return result
