"""Reads a label from a reply. A reply that does not plainly give one label gives none."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_WRAPPING = " \t\r\n\"'`*_“”‘’「」[]()"
_FENCE = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)
# An object is read as a tuple of its pairs, so that a doubled key is seen.
_JSON = json.JSONDecoder(strict=False, object_pairs_hook=tuple)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]")
_NOUN = r"\b(?:answer|label|class|category|classification)\b[*_]*"
_ANNOUNCING = re.compile(rf"{_NOUN}\s*(?:[:：]|is\b:?)", re.IGNORECASE)
_DESCRIBING = re.compile(r"[:：]|\b(?:is|as)\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"n['’]t\b|\b(?:not|no|never|neither|nor|cannot|unable|if|whether|unless|either|or|maybe"
    r"|perhaps|wrong|incorrect|nothing|none|nobody|hardly|doubt|doubtful|unlikely|opposite|other"
    r"|alternative|example)\b",
    re.IGNORECASE,
)
_CONCLUDING = re.compile(r";|\b(?:so|but|therefore|thus|hence)\b", re.IGNORECASE)
# After these, a clause depends on those before it, so their doubt is its own.
_DEPENDING = re.compile(r"\b(?:if|unless|whether)\b|,\s*that\b", re.IGNORECASE)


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
        if fields := list(_json_labels(plain)):
            named = {None if _in_doubt(lead) else self._named(value) for lead, value in fields}
            if len(named) > 1 or not (label := named.pop()):
                return None
            lead, value = fields[0]
            alone = not lead and plain.endswith("}") and plain.count(":") == 1 + value.count(":")
            return Parsed(label, _last(reply, value) if alone else None)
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
        alone = {label for sentence in sentences if (label := self._named(sentence))}
        for place, sentence in enumerate(sentences):
            if announced := self._ending([sentence], _ANNOUNCING):
                # What comes before may be reasoning, but what follows may take the answer back.
                return announced | alone | self._ending(sentences[place + 1 :], _DESCRIBING)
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
            and not _in_doubt(sentence[: match.start()])
        }


def _in_doubt(lead: str) -> bool:
    """Whether the words before a label negate it or make it a supposition."""
    statement = _CONCLUDING.split(_SENTENCE_END.split(lead)[-1])[-1]
    clause = statement if _DEPENDING.search(statement) else statement.rpartition(",")[2]
    return bool(_DOUBT.search(clause))


def _before(sentences: list[str]) -> str:
    return sentences[-2].strip() if len(sentences) > 1 else ""


def _last(reply: str, written: str) -> int | None:
    start = reply.rfind(written)
    return start if start >= 0 else None


def _json_labels(text: str) -> Iterator[tuple[str, str]]:
    """The label of each outermost JSON object, after the prose that leads up to it."""
    read, start = 0, text.find("{")
    while start >= 0:
        try:
            fields, end = _JSON.raw_decode(text, start)
        except (ValueError, RecursionError):
            end = start + 1
        else:
            yield from ((text[read:start], value) for value in _label_values(fields))
            read = end
        start = text.find("{", end)


def _label_values(fields: tuple[tuple[str, Any], ...]) -> Iterator[str]:
    """An object's `label`, or its only value."""
    for key, value in fields:
        if key.lower() == "label" or len(fields) == 1:
            if isinstance(value, tuple):
                yield from _label_values(value)
            else:
                yield str(value) if isinstance(value, str | int | float) else ""
