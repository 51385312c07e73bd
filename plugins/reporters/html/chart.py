"""A plot as plain data, so that it can be looked up in the cache without matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    """In line widths. With the marker, it tells series apart without their colour."""
    marker: str
    symbol: str
    """The marker as a character, for the legend."""


# Okabe and Ito's colour-blind-safe palette, less its yellow.
STYLES = (
    Style("#0072b2", (), "o", "●"),
    Style("#d55e00", (4, 1.6), "s", "■"),
    Style("#009e73", (1, 1.4), "^", "▲"),
    Style("#cc79a7", (5, 1.4, 1, 1.4), "D", "◆"),
    Style("#333333", (8, 2), "v", "▼"),
    Style("#e69f00", (2.2, 2.2), "P", "✚"),
    Style("#56b4e9", (5, 1.2, 1, 1.2, 1, 1.2), "X", "✖"),
)


@dataclass(frozen=True)
class Axis:
    title: str
    limits: tuple[float, float] | None = None
    log: bool = False
    ticks: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    """For a y axis of categories: the text at 0, 1, 2 and so on."""
    integer: bool = False
    """Its ticks are whole numbers."""


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    position: int = 0
    """Which of the styles it has."""
    line: bool = True
    markers: bool = True
    intervals: Sequence[tuple[float, float]] = ()
    """An interval for each point: of y, or of x where y is categories."""
    captions: Sequence[str] = ()
    """Small text over each point."""

    @property
    def style(self) -> Style:
        return STYLES[self.position % len(STYLES)]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    size: tuple[int, int] = (310, 250)
    """In points. The page shows it a little larger where there is room."""
    diagonal: bool = False
    vertical_line: float | None = None
    """An x at which to draw a line."""
    direct_labels: bool = False
    """Each series is named beside its last point, and there is no legend."""
    note: str = ""
