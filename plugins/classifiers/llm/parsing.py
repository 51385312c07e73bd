"""Reads a label from a reply. A reply that does not plainly give one label gives none."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WRAPPING = " \t\r\n\"'`*_“”‘’「」[]()"
_FENCE = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)
_OBJECT = re.compile(r'\{(?:"(?:[^"\\]|\\.)*+"|[^{}"])*+\}')
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]")
_NOUN = r"\b(?:answer|label|class|category|classification)\b[*_]*"
_ANNOUNCING = re.compile(rf"{_NOUN}\s*(?:[:：]|is\b:?)", re.IGNORECASE)
_DESCRIBING = re.compile(r"[:：]|\b(?:is|as)\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"n['’]t\b|\b(?:not|no|never|neither|nor|cannot|unable|if|whether|unless|either|or|maybe"
    r"|perhaps|wrong|incorrect)\b",
    re.IGNORECASE,
)


class Parsed(NamedTuple):
    label: str
    start: int | None = None
    """Where the label begins in the reply, if the reply is that label and no prose."""


def _normal(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())


def _unwrapped(text: str) -> str:
    return text.strip().removeprefix("- ").lstrip(_WRAPPING).rstrip(_WRAPPING + ".!。")


class Parser:
    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = set(labels)
        self._spellings: dict[str, list[str]] = {}
        for label in labels:
            self._spellings.setdefault(_normal(_unwrapped(label) or label), []).append(label)
        # Longest first, so that `card_arrival` is not also a mention of `card`.
        names = "|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True)))
        self._mention = re.compile(rf"(?<!\w)(?:{names})(?!\w)")

    def __call__(self, reply: str) -> Parsed | None:
        answer = reply.rpartition("</think>")[2]
        if "<think>" in answer:
            return None
        plain = _FENCE.sub(r"\n\1\n", answer).strip()
        if label := self._named(plain):
            return Parsed(label, _last(reply, _unwrapped(plain)))
        if values := list(_json_labels(plain)):
            named = {self._named(value) for value in values}
            if len(named) > 1 or not (label := named.pop()):
                return None
            alone = _OBJECT.fullmatch(plain) and plain.count(":") == 1 + values[0].count(":")
            return Parsed(label, _last(reply, values[0]) if alone else None)
        found = self._stated(plain)
        return Parsed(found.pop()) if len(found) == 1 else None

    def _named(self, text: str) -> str | None:
        """The label that the text is, apart from case, quotes and a full stop."""
        for exact in (text.strip(), _unwrapped(text)):
            if exact in self.labels:
                return exact
        spelt = self._spellings.get(_normal(_unwrapped(text)), [])
        return spelt[0] if len(spelt) == 1 else None

    def _stated(self, prose: str) -> set[str]:
        """The labels that prose gives as its answer, by the plainest kind of statement."""
        sentences = [part for part in _SENTENCE_END.split(prose) if part.strip()]
        if announced := self._ending(sentences, _ANNOUNCING):
            return announced
        alone = {label for sentence in sentences if (label := self._named(sentence))}
        if sentences and self._named(sentences[-1]) and not _DOUBT.fullmatch(_before(sentences)):
            return alone
        if len(set(self._mention.findall(_normal(prose)))) == 1:
            return alone | self._ending(sentences, _DESCRIBING)
        return set()

    def _ending(self, sentences: list[str], lead_in: re.Pattern[str]) -> set[str]:
        """The labels that end a sentence, straight after a lead-in whose clause is not in doubt."""
        return {
            label
            for sentence in sentences
            for match in lead_in.finditer(sentence)
            if (label := self._named(sentence[match.end() :]))
            and not _DOUBT.search(re.split("[,;]", sentence[: match.start()])[-1])
        }


def _before(sentences: list[str]) -> str:
    return sentences[-2].strip() if len(sentences) > 1 else ""


def _last(reply: str, written: str) -> int | None:
    start = reply.rfind(written)
    return start if start >= 0 else None


def _json_labels(text: str) -> Iterator[str]:
    """From each JSON object, its `label` or its only value."""
    for match in _OBJECT.finditer(text):
        try:
            fields = json.loads(match[0], strict=False, object_pairs_hook=list)
        except ValueError:
            continue
        for key, value in fields:
            if key.lower() == "label" or len(fields) == 1:
                yield str(value) if isinstance(value, str | int | float) else ""
