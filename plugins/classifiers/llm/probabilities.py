"""Label probabilities from the log probabilities of the token at which the label begins."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

TOLERANCE = 0.05
"""The share of a row's probability that may be in doubt."""
_WRAPPING = b" \t\r\n\"'`*:"

Alternatives = dict[str, float]
"""The log probability of each token, by its bytes in hex: a token may be part of a character."""


def _bytes(token: Mapping[str, Any]) -> bytes:
    return bytes(token["bytes"]) if token.get("bytes") else _encoded(token["token"])


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def alternatives_at(tokens: Sequence[Mapping[str, Any]], reply: str, start: int) -> Alternatives:
    """What else the model might have written at a character of its reply. Empty if unknown."""
    pieces = [_bytes(token) for token in tokens]
    offset = b"".join(pieces).rfind(_encoded(reply.strip()))
    if offset < 0:
        return {}
    offset += len(_encoded(reply[:start].lstrip()))
    for token, piece in zip(tokens, pieces, strict=True):
        offset -= len(piece)
        if offset < 0:
            # The chosen token may be missing from the top ones, if a grammar forced it.
            listed = [token, *token["top_logprobs"]] if token.get("top_logprobs") else []
            return {_bytes(each).hex(): float(each["logprob"]) for each in listed}
    return {}


class FirstTokens:
    """Sums the tokens that begin one label alone, and rescales over the labels."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._spellings = [
            {_encoded(form).lower() for form in (label, label.lower(), label.capitalize())}
            for label in labels
        ]
        self._begun: dict[str, list[int]] = {}

    def __call__(self, alternatives: Alternatives, answer: str) -> list[float] | None:
        """None where tokens that labels share, or labels that are not listed, could matter."""
        masses, shared = dict[int, float](), 0.0
        chances = {token: math.exp(min(value, 0)) for token, value in alternatives.items()}
        for token, chance in chances.items():
            begun = self._labels_begun(token)
            if len(begun) == 1:
                masses[begun[0]] = masses.get(begun[0], 0.0) + chance
            elif begun:
                shared += chance
        if not masses.get(self.labels.index(answer), 0.0) > 0:
            return None
        total, unlisted = sum(masses.values()), 0.0
        if len(masses) < len(self.labels):
            # A token that is not listed is less likely than any that is.
            unlisted = max(0.0, min(*chances.values(), 1 - sum(chances.values())))
        if not shared + unlisted <= TOLERANCE * total:
            return None
        return [masses.get(code, 0.0) / total for code in range(len(self.labels))]

    def _labels_begun(self, token: str) -> list[int]:
        if token not in self._begun:
            stem = bytes.fromhex(token).lstrip(_WRAPPING).lower()
            whole = stem.rstrip(_WRAPPING + b".}")
            self._begun[token] = [
                code
                for code, forms in enumerate(self._spellings)
                if whole and any(form == whole or form.startswith(stem) for form in forms)
            ]
        return self._begun[token]
