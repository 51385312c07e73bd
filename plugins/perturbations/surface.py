"""Changes to how a text is written."""

import re
import string
from random import Random

_WORD = re.compile(r"[^\W\d_]{4,}")
_TOKEN = re.compile(r"\S+")
_ADDRESS = re.compile(r"://|^www\.|@")
_FULL_STOP = re.compile(r"(?<![.。\s])\s*[.。]$")
# Chinese, Japanese and Korean start here. Their characters are syllables or words, not letters.
_EAST_ASIAN = "\u2e80"


def add_typo(text: str, random: Random) -> str:
    """A word keeps its first and last letter, and so stays readable."""
    places = [
        place
        for token in _TOKEN.finditer(text)
        if not _ADDRESS.search(token[0])
        for word in _WORD.finditer(text, *token.span())
        for place in range(word.start() + 1, word.end() - 2)
        if text[place] != text[place + 1] and text[place] < _EAST_ASIAN
    ]
    if not places:
        return text
    place = random.choice(places)
    return text[:place] + text[place + 1] + text[place] + text[place + 2 :]


def change_case(text: str, random: Random) -> str:
    title = _TOKEN.sub(lambda token: token[0].capitalize(), text)
    forms = [form for form in (text.upper(), text.lower(), title) if form != text]
    return random.choice(forms) if forms else text


def change_punctuation(text: str, random: Random) -> str:
    """Question marks, exclamation marks and ellipses carry meaning, so they stay."""
    body = text.rstrip()
    if body[-1:].isalnum():
        return body + ("。" if body[-1] >= _EAST_ASIAN else ".")
    shorter, found = _FULL_STOP.subn("", body)
    return shorter if found else text


def add_url(text: str, random: Random) -> str:
    path = "".join(random.choices(string.ascii_letters + string.digits, k=8))
    return f"{text} https://example.com/{path}"
