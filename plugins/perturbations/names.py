"""Swaps names for others of their kind. A model wrote the lists; they omit everyday words."""

import re
import string
from random import Random

_LISTS = (
    "Aisha Alice Amanda Amy Ana Angela Anna Barbara Carmen Catherine Diana Elena Elizabeth Emily "
    "Emma Fatima Hannah Helen Jane Jennifer Jessica Julia Karen Kate Laura Linda Lisa Maria Mary "
    "Michelle Nancy Nicole Olivia Priya Rachel Rebecca Sandra Sarah Sofia Susan Yuki",
    "Adam Ahmed Ali Andrew Anthony Brian Carlos Charles Chris Daniel David Eric George Hiroshi "
    "Ivan Jamal James Jason John Jose Joseph Kevin Luis Michael Mike Mohammed Omar Paul Peter "
    "Richard Robert Ryan Samuel Steve Steven Thomas Tim Tom Wei William",
    "Amsterdam Atlanta Bangkok Beijing Berlin Boston Cairo Chicago Dallas Delhi Denver Detroit "
    "Dubai Dublin Houston Istanbul Lagos Lisbon London Madrid Miami Moscow Mumbai Nairobi "
    "Nashville Newark Paris Philadelphia Rome Seattle Seoul Sydney Tokyo Toronto Vienna",
    "Argentina Australia Brazil Canada Colombia Egypt England Ethiopia France Germany Greece India "
    "Indonesia Iran Ireland Italy Japan Kenya Mexico Nigeria Norway Pakistan Peru Poland Portugal "
    "Russia Spain Sweden Thailand Ukraine Vietnam",
)
_KIND_OF = {name.lower(): names for names in map(str.split, _LISTS) for name in names}
_WORD = re.compile(r"(?<![\w@/.])@?\w+")


def swap_names(text: str, random: Random) -> str:
    """A name that recurs gets the same replacement, in the case in which it was written."""
    swaps: dict[str, str] = {}

    def swap(found: re.Match[str]) -> str:
        word, key = found[0], found[0].lower()
        if key.startswith("@"):
            handle = "".join(random.choices(string.ascii_lowercase, k=8))
            return swaps.setdefault(key, f"@{handle}")
        if key not in _KIND_OF:
            return word
        others = [name for name in _KIND_OF[key] if name.lower() != key]
        name = swaps.setdefault(key, random.choice(others))
        return name.lower() if word.islower() else name.upper() if word.isupper() else name

    return _WORD.sub(swap, text)
