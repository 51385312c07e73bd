"""Records of the ranking across several datasets."""

from .base import Record


class OverallRank(Record):
    """One classifier across the datasets."""

    classifier: str
    mean_rank: float
    """1 is the best. Equal scores share their ranks."""
    wins: int
    """The datasets on which it leads, and its lead is real."""
    ties: int
    """The datasets on which it is in a tie for the lead."""


class Overall(Record):
    """The classifiers that are ranked on the headline split of every dataset."""

    datasets: list[str]
    ranks: list[OverallRank]
    """The best first."""
    method: str | None
    p_value: float | None
    """That the classifiers do not differ. None, like `method`, with too few datasets for a test."""
    verified: bool
    """The best mean rank beats every rival in a paired test across the datasets."""
    verdict: list[str]
    """Plain sentences; the first is the conclusion."""
