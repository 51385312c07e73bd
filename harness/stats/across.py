"""One overall answer for several datasets, from the models' ranks on each (Demšar 2006)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .metric_inputs import Floats
from .sample import ALPHA

PERMUTATIONS = 9999


@dataclass(frozen=True)
class OverallTest:
    mean_ranks: list[float]
    """For each model; 1 is best, and tied models share their ranks."""
    method: str | None
    p_value: float | None
    """That all the models are equal. None where no result on so few datasets could reject it."""
    leader_verified: bool
    """The best mean rank beats every rival by Wilcoxon's signed-rank test."""


def rank_across(scores: ArrayLike) -> OverallTest:
    """Wilcoxon's (1945) signed-rank test for two models, and Friedman's (1937) for more.

    Args:
        scores: A row for each dataset and a column for each model, with no score missing. Higher
            is better.
    """
    from scipy.stats import rankdata

    table = np.asarray(scores, np.float64)
    if table.ndim != 2 or not table.size or not np.isfinite(table).all():
        raise ValueError("`scores` must hold a finite score for every dataset and model.")
    ranks = rankdata(-table, axis=1)
    mean_ranks, (datasets, models) = ranks.mean(axis=0), table.shape
    # The least possible p-value is the chance that all the datasets agree on the order.
    if (datasets - 1) * np.log(np.arange(1, models + 1)).sum() <= -np.log(ALPHA):
        return OverallTest(mean_ranks.tolist(), None, None, False)
    leader = int(mean_ranks.argmin())
    leads = np.delete(table[:, [leader]] - table, leader, axis=1).T
    verified = all(_wilcoxon(lead, "greater") < ALPHA / 2 for lead in leads)
    if models > 2:
        return OverallTest(mean_ranks.tolist(), "Friedman", _friedman(ranks), verified)
    p_value = _wilcoxon(leads[0], "two-sided")
    return OverallTest(mean_ranks.tolist(), "Wilcoxon signed-rank", p_value, verified)


def _wilcoxon(leads: Floats, alternative: str) -> float:
    """SciPy's is exact for few datasets."""
    from scipy.stats import wilcoxon

    # Rounding keeps equal gaps tied.
    leads = leads.round(12)
    return float(wilcoxon(leads, alternative=alternative).pvalue) if leads.any() else 1.0


def _friedman(ranks: Floats) -> float:
    """By permuting each dataset's ranks, since the chi-squared law needs many datasets."""
    random = np.random.default_rng(0)
    # Sorted, so that the order of the models changes nothing.
    sums = sum(random.permuted(np.tile(row, (PERMUTATIONS, 1)), axis=1) for row in np.sort(ranks))
    as_large = np.square(sums).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum()
    return (1 + int(as_large.sum())) / (1 + PERMUTATIONS)
