"""Lower-cased treebank tokens, the same for raw text and for text that is already split."""

import re
import unicodedata

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'"),
        **dict.fromkeys("\N{MODIFIER LETTER APOSTROPHE}\N{ACUTE ACCENT}", "'"),
        **dict.fromkeys("\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}", '"'),
        **dict.fromkeys("\N{EN DASH}\N{EM DASH}", "--"),
        **dict.fromkeys("\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "-"),
    }
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_TREEBANK = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
    "\\": "",
    "`": "'",
    "''": '"',
    "n't": " n't",
    "cannot": "can not",
    "gonna": "gon na",
    "gotta": "got ta",
}
# A lone hyphen matches nothing, so `well-acted` and `well acted` are the same two tokens.
_TOKEN = re.compile(r"n't\b|\w+|'(?:s|re|ve|ll|d|m)\b|\.\.\.|--|[^\s-]")


def tokenise(text: str) -> list[str]:
    """Split `text` into words, clitics (`n't`, `'s`) and punctuation."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_TYPOGRAPHY)))
    text = text.lower()
    for written, plain in _TREEBANK.items():
        if written in text:
            text = text.replace(written, plain)
    return _TOKEN.findall(text)
