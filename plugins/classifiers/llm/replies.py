"""What is kept of a completion, and how many tokens a request is likely to take."""

import json
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from ..prompting import Message
from .parsing import Parser
from .prices import Tokens
from .probabilities import Alternatives, alternatives_at

BYTES_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4


@dataclass(frozen=True)
class Reply:
    text: str
    complete: bool
    """False for a refusal, null content, or a reply that was cut off."""
    tokens: Tokens = field(default_factory=lambda: Tokens(0, 0))
    seconds: float = 0.0
    received: float = field(default_factory=time.time)
    alternatives: Alternatives = field(default_factory=dict)

    @classmethod
    def rejection(cls, cause: str) -> "Reply":
        return cls(cause, complete=False, seconds=math.nan)

    @property
    def is_rejection(self) -> bool:
        """The server turned the request away, so the model never read it."""
        return math.isnan(self.seconds)

    def to_json(self) -> bytes:
        return json.dumps(vars(self), default=asdict).encode()

    @classmethod
    def from_json(cls, stored: bytes) -> "Reply":
        values = json.loads(stored)
        return cls(**values | {"tokens": Tokens(**values["tokens"])})


def read_completion(
    completion: Mapping[str, Any], messages: Sequence[Message], seconds: float, parse: Parser
) -> Reply:
    choice = completion["choices"][0]
    content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if isinstance(part, dict))
    text = str(refusal or content or "").encode("utf-8", "replace").decode()
    complete = not refusal and choice.get("finish_reason") not in ("length", "content_filter")
    alternatives: Alternatives = {}
    if complete and (parsed := parse(text)) and parsed.start is not None:
        # Servers that give no log probabilities say so in many ways.
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            alternatives = alternatives_at(choice["logprobs"]["content"], text, parsed.start)
    tokens = _billed(completion.get("usage")) or Tokens(prompt_tokens(messages), text_tokens(text))
    return Reply(text, complete, tokens, seconds, alternatives=alternatives)


def _billed(usage: Any) -> Tokens | None:
    try:
        sent, generated = int(usage["prompt_tokens"]), int(usage["completion_tokens"])
    except (LookupError, TypeError, ValueError):
        return None
    # Some servers count reasoning tokens only in the total.
    generated = max(generated, (usage.get("total_tokens") or 0) - sent)
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Tokens(sent, generated, min(cached, sent)) if sent > 0 else None


def text_tokens(text: str) -> int:
    return math.ceil(len(text.encode("utf-8", "replace")) / BYTES_PER_TOKEN)


def prompt_tokens(messages: Sequence[Message]) -> int:
    return sum(text_tokens(message["content"]) + TOKENS_PER_MESSAGE for message in messages)
