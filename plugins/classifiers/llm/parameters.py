"""The optional parameters of a request, given up one by one where the server refuses them."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from .options import LLMOptions

_NAMED_BY = {
    "logprobs": r"log.?prob",
    "response_format": r"response.?format|schema|structured.output|grammar",
    "temperature": r"temperature",
    "max_tokens": r"max_(completion_|output_)?tokens",
}


class Parameters:
    def __init__(self, options: LLMOptions, labels: Sequence[str]) -> None:
        schema = {
            "type": "object",
            "properties": {"label": {"type": "string", "enum": list(labels)}},
            "required": ["label"],
            "additionalProperties": False,
        }
        constraint = {"name": "classification", "strict": True, "schema": schema}
        forms: dict[str, list[dict[str, Any]]] = {
            "logprobs": [{"logprobs": True, "top_logprobs": top} for top in (20, 5)],
            "response_format": [
                {"response_format": {"type": "json_schema", "json_schema": constraint}}
            ],
            "temperature": [{"temperature": options.temperature}],
            # Ollama reads only the first, and OpenAI's reasoning models only the second.
            "max_tokens": [
                {name: options.max_tokens} for name in ("max_tokens", "max_completion_tokens")
            ],
        }
        self._forms = {name: each for name, each in forms.items() if name not in options.omit}
        """Of each parameter, the forms that have not been refused, best first."""
        self._fixed = {"model": options.model, **options.extra_body}
        self._left_out: tuple[str, ...] = ()
        sizes = range(1, len(self._forms) + 1)
        self._guesses = (names for size in sizes for names in combinations(self._forms, size))

    def body(self) -> dict[str, Any]:
        """A request, less its messages."""
        body: dict[str, Any] = {}
        for name in self._sent():
            body |= self._forms[name][0]
        return body | self._fixed

    def give_up_named(self, complaint: str) -> bool:
        """Move on from the parameters that an error names. Returns whether there were any."""
        named = [name for name in self._sent() if re.search(_NAMED_BY[name], complaint, re.I)]
        for name in named:
            self._forms[name].pop(0)
        return bool(named)

    def guess(self) -> bool:
        """For an error that names none: leave out the next smallest set, if one is left to try."""
        self._left_out = next(self._guesses, ())
        return bool(self._left_out)

    def _sent(self) -> list[str]:
        return [name for name, forms in self._forms.items() if forms and name not in self._left_out]
