"""Draws a chart with matplotlib, as a small SVG whose text is text."""

import io
import re
import warnings
from functools import lru_cache
from typing import Any
from unicodedata import east_asian_width

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from harness.wording import one_line, shorten

from .chart import Axis, Chart, Series

INK, QUIET, RULE = "#1c2430", "#566170", "#e3e7ec"
FONT, FAMILIES = 11.5, "-apple-system,Segoe UI,Roboto,Noto Sans,Arial,sans-serif"
LEFT, BOTTOM, TOP, RIGHT = 50, 40, 18, 14
NAME_LENGTH = 20
GAP = 9
LEADER_LINE = {"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "patchA": None}
OFFSETS = sorted(range(-90, 91, 3), key=abs)
SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",
    "text.parse_math": False,
    "font.size": FONT,
    "text.color": INK,
    "axes.labelcolor": QUIET,
    "path.simplify_threshold": 0.25,
}
# What the SVG can do without: its preamble, names of groups, surplus digits and spaces.
MINIFY = [
    (r"(?s)^.*?(?=<svg)|<metadata>.*?</metadata>|<style.*?</style>", ""),
    (r'(?<=<g) id="[^"]*"| xmlns:xlink="[^"]*"|xlink:(?=href)', ""),
    (r"(?<=\.\d)\d+", ""),
    (r"font-family: [^;\"]*;? ?| transform=\"rotate\(-0 [^\"]*\"", ""),
    (r"\s+", " "),
    (r"(?<=[:;>]) | (?=[<ML\"])|(?<=[ML]) ", ""),
    (r"(?=viewBox)", f'font-family="{FAMILIES}" stroke-linejoin="round" '),
]


def draw(chart: Chart) -> bytes:
    defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    with matplotlib.rc_context(defaults | SETTINGS), warnings.catch_warnings():
        # The reader's browser draws the text, so a glyph that matplotlib's font lacks is no loss.
        warnings.filterwarnings("ignore", "(Glyph|Matplotlib currently does not support)")
        # Making axes costs more than drawing them, so those with fixed limits are used again.
        build = _shared_axes if chart.x.limits and chart.y.limits else _axes
        axes = build(chart.x, chart.y, chart.size, _right_margin(chart))
        try:
            _plot(axes, chart)
            return _svg(axes)
        finally:
            for artist in [*axes.lines, *axes.collections, *axes.texts]:
                artist.remove()


def _name(name: str) -> str:
    return shorten(one_line(name), NAME_LENGTH)


def _width(name: str) -> float:
    """An estimate, since the reader's font is not known."""
    return sum(FONT if east_asian_width(char) in "WF" else FONT * 0.58 for char in _name(name))


def _right_margin(chart: Chart) -> float:
    """Room for the names of curves. A lone point's name can go to its left."""
    widths = [_width(series.name) for series in chart.series if chart.direct_labels and series.line]
    return RIGHT + max(widths, default=0)


def _axes(x: Axis, y: Axis, size: tuple[int, int], right: float) -> Axes:
    width, height = size
    left = RIGHT + max(map(_width, y.names)) if y.names else LEFT
    figure = Figure((width / 72, height / 72), dpi=72, frameon=False)
    inner = (1 - (left + right) / width, 1 - (BOTTOM + TOP) / height)
    axes = figure.add_axes((left / width, BOTTOM / height, *inner), frameon=False)
    axes.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    axes.minorticks_off()
    axes.tick_params(bottom=False, left=False, labelcolor=QUIET, labelsize=FONT - 1, pad=1)
    axes.grid(color=RULE, linewidth=1)
    for side, spec, set_limits in ((axes.xaxis, x, axes.set_xlim), (axes.yaxis, y, axes.set_ylim)):
        side.set_label_text(shorten(one_line(spec.title), 44))
        side.set_major_locator(_locator(spec))
        side.set_major_formatter(ticker.FuncFormatter(_tick_text))
        if spec.names:
            side.set_ticks(range(len(spec.names)), map(_name, spec.names), color=INK, size=FONT)
            side.grid(False)
        if spec.limits:
            set_limits(spec.limits)
    # Fixed places spare matplotlib from measuring every tick's text.
    axes.xaxis.set_label_coords(0.5, -24 / (height - BOTTOM - TOP))
    axes.yaxis.set_label_coords(-37 / (width - left - right), 0.5)
    axes.set_title("", y=1)
    return axes


_shared_axes = lru_cache(maxsize=16)(_axes)


def _locator(axis: Axis) -> ticker.Locator:
    if axis.ticks:
        return ticker.FixedLocator(axis.ticks)
    if axis.log:
        short = axis.limits is not None and axis.limits[1] <= 100 * axis.limits[0]
        return ticker.LogLocator(subs=(1, 2, 5) if short else (1,), numticks=9)
    return ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=axis.integer)


def _tick_text(value: float, _position: int) -> str:
    if value >= 1e6:
        return f"{value / 1e6:.3g}M"
    return f"{value / 1e3:.3g}k" if value and value % 1000 == 0 else f"{round(value, 10):,g}"


def _plot(axes: Axes, chart: Chart) -> None:
    guide: dict[str, Any] = {"color": "#9aa4b1", "linewidth": 1, "clip_on": False}
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], **guide)
    if chart.vertical_line is not None:
        axes.axvline(chart.vertical_line, **guide)
    for series in chart.series:
        _plot_series(axes, series, horizontal=bool(chart.y.names))
    if chart.direct_labels:
        _label_series(axes, chart)


def _plot_series(axes: Axes, series: Series, horizontal: bool) -> None:
    colour, dashes, marker, _ = series.style
    if series.intervals:
        lows, highs = zip(*series.intervals, strict=True)
        bars, places = (axes.hlines, series.y) if horizontal else (axes.vlines, series.x)
        bars(places, lows, highs, color=colour, linewidth=1.5, alpha=0.7, clip_on=False)
    axes.plot(
        series.x,
        series.y,
        color=colour,
        linestyle=(0, dashes) if series.line else "none",
        linewidth=1.8,
        marker=marker if series.markers else "",
        markersize=5 if series.line else 6,
        clip_on=False,
    )
    for caption, x, y in zip(series.captions, series.x, series.y, strict=False):
        above = y > x or not 0.08 < y < 0.85
        place: dict[str, Any] = {"xytext": (0, 6 if above else -14), "textcoords": "offset points"}
        axes.annotate(caption, (x, y), ha="center", fontsize=FONT - 2, color=QUIET, **place)


def _label_series(axes: Axes, chart: Chart) -> None:
    """Names each series at the nearest free place beside its last point."""
    axes.autoscale_view()
    to_points = axes.transData.transform
    ends = [(to_points((s.x[-1], s.y[-1])), s) for s in chart.series]
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for (x, y), _ in ends]
    taken += [
        Bbox(to_points([(series.x[-1], end) for end in series.intervals[-1]])).padded(1)
        for series in chart.series
        if series.intervals
    ]
    room = Bbox([[LEFT, BOTTOM - FONT], chart.size])
    for (x, y), series in sorted(ends, key=lambda end: -end[0][1]):
        (side, offset), box = _label_position(series, x, y, taken, room)
        taken.append(box)
        leader = LEADER_LINE | {"color": series.style.colour, "relpos": (0 if side > 0 else 1, 0.5)}
        axes.annotate(
            _name(series.name),
            (series.x[-1], series.y[-1]),
            xytext=(GAP * side, offset),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            arrowprops=leader if abs(offset) > 6 else None,
        )


def _label_position(
    series: Series, x: float, y: float, taken: list[Bbox], room: Bbox
) -> tuple[tuple[int, int], Bbox]:
    """The side and offset at which a name overlaps least, and its box there."""
    width = _width(series.name)
    # A curve itself lies to the left of its last point.
    starts = {1: x + GAP} if series.line else {1: x + GAP, -1: x - GAP - width}
    boxes = {
        (side, offset): Bbox.from_bounds(start, y + offset - FONT / 2, width, FONT)
        for offset in OFFSETS
        for side, start in starts.items()
    }

    def cost(box: Bbox) -> int:
        outside = room.count_contains(box.padded(-1).corners()) < 4
        return box.count_overlaps(taken) + 2 * outside

    return min(boxes.items(), key=lambda place: cost(place[1]))


def _svg(axes: Axes) -> bytes:
    buffer = io.StringIO()
    assert isinstance(axes.figure, Figure)
    FigureCanvasSVG(axes.figure).print_svg(buffer, metadata={"Date": None})
    # What stands between a text's tags is the user's, and is not minified.
    inside = re.compile(r"(?<=>)[^<>]*(?=</text>)")
    texts = inside.findall(svg := buffer.getvalue())[::-1]
    svg = inside.sub("", svg)
    for pattern, replacement in MINIFY:
        svg = re.sub(pattern, replacement, svg)
    return inside.sub(lambda _: texts.pop(), svg).encode()
