"""The report: one HTML file that opens offline."""

import harness
from harness.results import Results, RunComparison


def write_report(results: Results, destination: harness.Destination) -> None:
    from .page import report_page

    page = report_page(results, destination)
    (destination.folder / "report.html").write_text(page, encoding="utf-8")


def write_comparison(comparison: RunComparison, destination: harness.Destination) -> None:
    from .page import comparison_page

    page = comparison_page(comparison)
    (destination.folder / "comparison.html").write_text(page, encoding="utf-8")


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    summary = "report.html: the verdict, every figure and an error explorer, in one offline file."
    return [harness.Reporter("html", summary, write_report, write_comparison, default=True)]
