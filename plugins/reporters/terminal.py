"""The closing summary on stdout."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

import harness
from harness.results import DatasetComparison, DatasetResult, RunComparison
from harness.wording import bounds, counted, number, one_line

from .content.diagnostics import SERIOUS
from .formatting import check_summary, count

FURTHER_METRICS = 3
MAX_FINDINGS = 3
MAX_EXAMPLES = 3


def _text(text: str, style: str = "") -> Text:
    """Never markup, so that `[red]` in a name stays as typed."""
    return Text(one_line(text), style)


def _table(*headings: str) -> Table:
    first, *rest = map(_text, headings)
    columns = [Column(first, overflow="fold"), *(Column(h, justify="right") for h in rest)]
    return Table(*columns, box=None, padding=(0, 1), header_style="dim")


def _console() -> Console:
    console = Console(highlight=False)
    return console if console.is_terminal else Console(highlight=False, width=120)


def write(results: harness.Results, destination: harness.Destination) -> None:
    console = _console()
    for data in results.datasets:
        if data.headline:
            _leaderboard(console, data, data.headline)
        _problems(console, data)
    page = destination.folder / "report.html"
    console.line()
    console.print(_text(f"Report: {page if page.exists() else destination.folder}"), soft_wrap=True)


def _leaderboard(console: Console, data: DatasetResult, split: str) -> None:
    ranking, (first, *others) = data.rankings[split], data.metrics
    others = others[: FURTHER_METRICS if console.width >= 100 else 1]
    table = _table("classifier", first, "95% interval", *others, "")
    for name in ranking.order:
        scores = data.classifier(name).splits[split].scores
        standing = "leads" if name == ranking.leader else "tied" if name in ranking.tied else ""
        style = "bold" if name == ranking.leader else ""
        table.add_row(
            _text(name, style),
            Text(number(scores[first].value), style),
            Text(bounds(scores[first]), "dim"),
            *(number(scores[metric].value) for metric in others),
            "unverified" if name in ranking.unverified else standing,
        )
    heading = f"{data.name}, {split}: {counted(data.splits[split].rows, 'row')}"
    console.print("", _text(heading, "bold"), table, "", sep="\n")
    console.print(_text(" ".join(ranking.verdict)))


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
    console = _console()
    for data in comparison.datasets:
        _changes(console, data)
    console.print("", *map(_text, [*comparison.verdict, *comparison.notes]), "", sep="\n")
    console.print(_text(f"Report: {destination.folder / 'comparison.html'}"), soft_wrap=True)


def _changes(console: Console, data: DatasetComparison) -> None:
    table = _table("classifier", "base", "new", "difference", "broken", "fixed", "outcome")
    for change in data.classifiers:
        main = change.differences[0]
        difference = main.difference
        table.add_row(
            _text(change.name),
            number(main.base),
            number(main.new),
            Text(f"{number(difference.value, signed=True)} {bounds(difference, signed=True)}"),
            count(change.broken.count),
            count(change.fixed.count),
            Text(change.outcome, {"regressed": "red", "improved": "green"}.get(change.outcome, "")),
        )
    heading = f"{data.name}, {data.split}: {data.metric} on {counted(data.rows, 'row')}"
    console.print("", _text(heading, "bold"), table, sep="\n")
    for name, reason in data.failed.items():
        console.print(_text(f"FAILED {name}: {reason}", "red"))
    for change in data.classifiers:
        if change.outcome not in ("regressed", "improved"):
            continue
        for kind, rows in (("broke", change.broken), ("fixed", change.fixed)):
            for row in rows.examples[:MAX_EXAMPLES]:
                line = f"  {change.name} {kind} row {row.id} ({row.base} -> {row.new}): {row.text}"
                console.print(_text(line, "dim"), no_wrap=True, overflow="ellipsis")


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    summary = "The leaderboard, the verdict and the worst findings, on stdout."
    return [
        harness.Reporter("terminal", summary, write, write_comparison, default=True, prints=True)
    ]
