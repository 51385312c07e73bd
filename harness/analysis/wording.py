"""Figures as the diagnostics' sentences give them."""

from ..results import Estimate


def percent(share: float) -> str:
    """`34%`, and `4.2%` where a whole number would hide too much."""
    return f"{share:.0%}" if share >= 0.0995 or share == 0 else f"{100 * share:.2g}%"


def with_interval(score: Estimate, sign: str = "") -> str:
    """`0.8361 (95% interval 0.8161 to 0.8542)`."""
    value, low, high = (f"{x or 0:{sign}.4f}" for x in (score.value, score.low, score.high))
    return value if score.low is None else f"{value} (95% interval {low} to {high})"
