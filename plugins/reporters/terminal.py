"""The closing summary on stdout."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.table
from rich.console import Console
from rich.text import Text

import harness
from harness.results import DatasetComparison, DatasetResult, Results, RunComparison
from harness.wording import counted, one_line

from .content import scores
from .content.comparison import change_table
from .content.diagnostics import SERIOUS
from .document import Cell, Table
from .formatting import caution_note, check_summary, predicted_label

TAG_STYLES = {"regressed": "red", "improved": "green"}
MAX_METRICS = 4
MAX_FINDINGS = 3
MAX_EXAMPLES = 3


def _text(text: str, style: str = "") -> Text:
    """Never markup, so that `[red]` in a name stays as typed."""
    return Text(one_line(text), style)


def _print_table(console: Console, heading: str, table: Table, intervals: int = 0) -> None:
    """Only the column `intervals` has room for its cells' details."""
    shown = rich.table.Table(box=None, padding=(0, 1), header_style="dim")
    for name, side in zip(table.head, table.alignments, strict=True):
        shown.add_column(_text(name), justify="right" if side == "r" else "left", overflow="fold")
    for row in table.rows:
        shown.add_row(*(_cell(cell, column == intervals) for column, cell in enumerate(row)))
    console.print("", _text(heading, "bold"), shown, sep="\n")
    cells = [row[intervals] for row in table.rows]
    if note := caution_note(cell.caution for cell in cells if isinstance(cell, Cell)):
        console.print(_text(note, "dim"))


def _cell(cell: Cell | str, with_detail: bool) -> Text:
    if isinstance(cell, str):
        return _text(cell)
    parts = [_text(cell.text, "bold" if cell.strong else "")]
    parts += [_text(cell.detail, "dim")] if with_detail else []
    parts += [_text(tag, TAG_STYLES.get(tag, "cyan")) for tag in cell.tags]
    return Text(" ").join(filter(None, parts))


@contextmanager
def _console() -> Iterator[Console]:
    """Prints at the end, since only the wrapped output shows what starts a line."""
    console = Console(highlight=False, force_jupyter=False)
    if not console.is_terminal:
        console.width = 120
    with console.capture() as capture:
        yield console
    print(harness.log_safe(capture.get()), end="", flush=True)


def write(results: harness.Results, destination: harness.Destination) -> None:
    page = destination.folder / "report.html"
    location = page if page.exists() else destination.folder
    with _console() as console:
        for data in results.datasets:
            if data.headline:
                _leaderboard(console, results, data, data.headline)
            _problems(console, data)
        if results.overall:
            _print_table(console, "Across datasets", scores.overall_ranks(results.overall))
            console.print("", _text(" ".join(results.overall.verdict)), sep="\n")
        console.line()
        console.print(_text(f"Report: {location}"), soft_wrap=True)


def _leaderboard(console: Console, results: Results, data: DatasetResult, split: str) -> None:
    metrics = data.metrics[: MAX_METRICS if console.width >= 100 else 2]
    heading = f"{data.name}, {split}: {counted(data.splits[split].rows, 'row')}"
    _print_table(console, heading, scores.leaderboard(results, data, split, metrics), intervals=1)
    console.print("", _text(" ".join(data.rankings[split].verdict)), sep="\n")


def _problems(console: Console, data: DatasetResult) -> None:
    worst = [finding for finding in data.diagnostics.findings if finding.severity >= SERIOUS]
    lines = [_text(f"! {finding.text}", "yellow") for finding in worst[:MAX_FINDINGS]]
    lines += [
        _text(f"FAILED {model.name}: {model.failure.message}", "red")
        for model in data.classifiers
        if model.failure
    ]
    if checks := data.diagnostics.checks:
        lines += [_text(f"CHECK FAILED {check_summary(c)}", "red") for c in checks if not c.passed]
        lines.append(_text(f"{sum(c.passed for c in checks)} of {len(checks)} checks passed."))
    if lines:
        console.print("", *lines, sep="\n")


def write_comparison(comparison: RunComparison, destination: harness.Destination) -> None:
    with _console() as console:
        for data in comparison.datasets:
            _changes(console, data)
        console.print("", *map(_text, [*comparison.verdict, *comparison.notes]), "", sep="\n")
        console.print(_text(f"Report: {destination.folder / 'comparison.html'}"), soft_wrap=True)


def _changes(console: Console, data: DatasetComparison) -> None:
    heading = f"{data.name}, {data.split}: {data.metric} on {counted(data.rows, 'row')}"
    _print_table(console, heading, change_table(data), intervals=4)
    for name, reason in data.failed.items():
        console.print(_text(f"FAILED {name}: {reason}", "red"))
    for change in data.classifiers:
        if change.outcome not in ("regressed", "improved"):
            continue
        for kind, rows in (("broke", change.broken), ("fixed", change.fixed)):
            for row in rows.examples[:MAX_EXAMPLES]:
                move = f"{predicted_label(row.base)} -> {predicted_label(row.new)}"
                line = f"  {change.name} {kind} row {row.id} ({move}): {row.text}"
                console.print(_text(line, "dim"), no_wrap=True, overflow="ellipsis")


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    summary = "The leaderboard, the verdict and the worst findings, on stdout."
    return [
        harness.Reporter("terminal", summary, write, write_comparison, default=True, prints=True)
    ]
