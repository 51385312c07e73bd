"""Regular English inflections and derivations, by spelling rules alone."""

import re
from collections.abc import Callable

_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_ONE_SHORT_SYLLABLE = re.compile(r"^[^aeiou]*[aeiou][^aeiouwxy]$")
_SYLLABLE = re.compile(r"[aeiouy]+")


def _soften(word: str) -> str:
    return word[:-1] + "i" if _CONSONANT_Y.search(word) else word


def _add(word: str, suffix: str) -> str:
    """Join a suffix that starts with a vowel: bore, boring; drag, dragged; try, tried."""
    if _ONE_SHORT_SYLLABLE.match(word) or word.endswith(("excel", "regret")):
        return word + word[-1] + suffix
    stem = word if suffix == "ing" else _soften(word)
    return stem.removesuffix("e") + suffix


def _plural(word: str) -> str:
    if _CONSONANT_Y.search(word) or word.endswith(("s", "x", "z", "ch", "sh")):
        return _soften(word) + "es"
    return word + "s"


def _adverb(word: str) -> str:
    if word.endswith("ic"):
        return word + "ally"
    if word.endswith("ll"):
        return word + "y"
    if re.search(r"[^aeiou]le$", word):
        return word[:-1] + "y"
    return _soften(word) + "ly"


def _adjective_forms(word: str) -> list[str]:
    forms = [_soften(word) + "ness"]
    if not word.endswith("ly"):
        forms.append(_adverb(word))
    syllables = len(_SYLLABLE.findall(word.removesuffix("e")))
    if syllables == 1 or (syllables == 2 and word.endswith("y")):
        forms += [_add(word, "er"), _add(word, "est")]
    return forms


FORMS: dict[str, Callable[[str], list[str]]] = {
    "adjective": _adjective_forms,
    "verb": lambda word: [_plural(word), _add(word, "ed"), _add(word, "ing")],
    "noun": lambda word: [_plural(word)],
    "fixed": lambda _: [],
}
