"""Scores, intervals, paired tests and decisions: pure functions of true and predicted labels."""

from .built_in import BUILT_IN_METRICS
from .classes import breakdown
from .decisions import decide
from .metric_inputs import Counts, Floats, Gaps, Influence, Scores
from .pairs import all_pairs, holm
from .scoring import estimates, proportion, score

__all__ = [
    "BUILT_IN_METRICS",
    "Counts",
    "Floats",
    "Gaps",
    "Influence",
    "Scores",
    "all_pairs",
    "breakdown",
    "decide",
    "estimates",
    "holm",
    "proportion",
    "score",
]
