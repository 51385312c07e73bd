"""Scores, intervals, paired tests and decisions: pure functions of true and predicted labels."""

from . import label_metrics, probability_metrics
from .classes import breakdown
from .decisions import decide
from .forms import Counts, Floats, Gaps, Influence, Scores
from .pairs import all_pairs, holm
from .scoring import estimates, proportion, score

__all__ = [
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
    "label_metrics",
    "probability_metrics",
    "proportion",
    "score",
]
