"""Which rows are scored, explained and shown. Rows added to a split change each choice little."""

import hashlib
from collections import Counter

import numpy as np

from ..contract.dataset import Split
from ..contract.predicted import Codes

EXPLAINED = 400
EXPLAINED_IN_TRAIN = 40
EXPLAINED_CHARACTERS = 100_000


def sampling_order(rows: int) -> Codes:
    """Each row's seeded priority. It is the same for all models, so their samples overlap."""
    return np.argsort(np.argsort(np.random.default_rng(0).random(rows)))


def sampled_rows(split: Split, size: int, seed: int) -> Codes:
    """A simple random sample, in the split's order: the rows whose texts have the least hashes.

    Labels and positions have no part in it, so it survives a corrected label or a sorted file.
    """
    copies: Counter[str] = Counter()
    hashes = []
    for text in split.texts:
        copies[text] += 1
        content = f"{seed} {copies[text]} {text}".encode("utf-8", "surrogatepass")
        hashes.append(hashlib.blake2b(content, digest_size=8).digest())
    return np.sort(np.argsort(np.frombuffer(b"".join(hashes), ">u8"), kind="stable")[:size])
