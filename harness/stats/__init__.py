"""Scores, intervals, paired tests and decisions: pure functions of true and predicted labels."""

from .across import OverallTest, rank_across
from .built_in import CORE_METRICS
from .classes import breakdown
from .decisions import decide
from .metric_inputs import Counts, Floats, Influence, Scores, ratio, sum_classes
from .pairs import all_pairs, correct_by_holm, holm
from .sample import ALPHA
from .scoring import estimates, proportion, score

__all__ = [
    "ALPHA",
    "CORE_METRICS",
    "Counts",
    "Floats",
    "Influence",
    "OverallTest",
    "Scores",
    "all_pairs",
    "breakdown",
    "correct_by_holm",
    "decide",
    "estimates",
    "holm",
    "proportion",
    "rank_across",
    "ratio",
    "score",
    "sum_classes",
]
