"""Which misclassified rows are explained and shown. Workers and the analysis must agree."""

import numpy as np

from ..contract.predicted import Codes

EXPLAINED = 400
EXPLAINED_IN_TRAIN = 40
EXPLAINED_CHARACTERS = 100_000


def sampling_order(rows: int) -> Codes:
    """Each row's seeded priority. It is the same for all models, so their samples overlap."""
    return np.random.default_rng(0).permutation(rows)
