"""Which mistakes are explained and shown. Workers and the analysis must choose the same ones."""

import numpy as np

from ..contract.predicted import Codes

EXPLAINED = 400
EXPLAINED_IN_TRAIN = 40
EXPLAINED_CHARACTERS = 100_000


def sampling_order(rows: int) -> Codes:
    """Each row's seeded turn to be shown. It is the same for all models, so samples overlap."""
    return np.random.default_rng(0).permutation(rows)
