"""A summary short enough for a pull request."""

import harness
from harness.results import DatasetResult, Results, RunComparison
from harness.wording import counted

from .content import diagnostics, scores
from .content.comparison import comparison_blocks
from .document import Block, Bullets, Code, Section, as_markdown

MAX_METRICS = 4
MAX_FINDINGS = 5
MAX_ROWS = 5


def write_summary(results: Results, destination: harness.Destination) -> None:
    blocks: list[Block] = [results.description]
    blocks += [
        " ".join(results.overall.verdict) if results.overall else "",
        scores.overview(results),
    ]
    if len(results.datasets) == 1:
        blocks += _dataset(results, results.datasets[0])
    else:
        blocks += [Section(data.name, _dataset(results, data)) for data in results.datasets]
    blocks += ["To reproduce:", Code(results.provenance.command, "sh")]
    _write(Section(results.name, blocks), "summary.md", destination)


def _dataset(results: Results, data: DatasetResult) -> list[Block]:
    blocks: list[Block] = [" ".join(scores.verdict(data))]
    if split := data.headline:
        blocks.append(scores.leaderboard(results, data, split, data.metrics[:MAX_METRICS], 3))
    if checks := data.diagnostics.checks:
        passed = sum(check.passed for check in checks)
        blocks.append(f"{passed:,} of {counted(len(checks), 'check')} passed.")
    alerts = diagnostics.faults(data) + diagnostics.worst_findings(data, MAX_FINDINGS)
    attention = Bullets([f"{alert.title}: {alert.text}" for alert in alerts])
    return [*blocks, Section("Needs attention", [attention])]


def write_comparison(comparison: RunComparison, destination: harness.Destination) -> None:
    blocks = [" ".join(comparison.verdict), *comparison_blocks(comparison, MAX_ROWS)]
    _write(Section("Comparison of two runs", blocks), "comparison.md", destination)


def _write(section: Section, name: str, destination: harness.Destination) -> None:
    (destination.folder / name).write_text(as_markdown([section], 2) + "\n", encoding="utf-8")


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    summary = "summary.md: the verdict, leaderboard and worst findings, for a pull request."
    return [harness.Reporter("markdown", summary, write_summary, write_comparison, default=True)]
