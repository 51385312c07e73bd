"""What needs attention: failures, checks, findings, slices and behavioural tests."""

from dataclasses import dataclass

from harness.results import BehaviourScore, BehaviourTest, DatasetResult, Finding, Slice
from harness.wording import one_line, shorten

from ..document import Cell, Table, quote, score_cell
from ..formatting import ABSENT, count, described, percent
from .scores import metric_cell, scored

URGENT = 0.5


@dataclass(frozen=True)
class Alert:
    kind: str
    """`failure`, `check`, or a finding's kind."""
    text: str
    serious: bool = True

    @property
    def title(self) -> str:
        titles = {"failure": "Failed", "check": "Check failed", "labels": "Label errors"}
        return titles.get(self.kind, self.kind.capitalize())


def faults(data: DatasetResult) -> list[Alert]:
    """What makes the run's exit status other than 0."""
    failed = [
        Alert("failure", f"{c.name}: {shorten(one_line(c.failure.message), 240)}")
        for c in data.classifiers
        if c.failure
    ]
    broken = [check for check in data.diagnostics.checks if not check.passed]
    return failed + [Alert("check", described(check)) for check in broken]


def finding_alert(finding: Finding) -> Alert:
    return Alert(finding.kind, finding.text, finding.severity >= URGENT)


def worst_findings(data: DatasetResult, limit: int) -> list[Alert]:
    """The serious findings, made up to three with the next worst."""
    found = data.diagnostics.findings
    serious = sum(finding.severity >= URGENT for finding in found)
    return [finding_alert(finding) for finding in found[: min(limit, max(serious, 3))]]


def findings(data: DatasetResult) -> Table:
    rows: list[list[Cell | str]] = [
        [Cell(alert.title, tags=["serious"] * alert.serious), alert.text]
        for alert in map(finding_alert, data.diagnostics.findings)
    ]
    return Table(["Kind", "Finding"], rows, "lt", fold=8)


def checks(data: DatasetResult, classifier: str | None = None) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell("", tags=["passed" if check.passed else "failed"]),
            *(check.name, check.classifier, check.message),
        ]
        for check in sorted(data.diagnostics.checks, key=lambda check: check.passed)
        if classifier in (None, check.classifier)
    ]
    return Table(["Result", "Check", "Classifier", "Detail"], rows, "lllt", fold=12)


def slices(data: DatasetResult, split: str) -> Table:
    found = [part for part in data.diagnostics.slices if part.split == split]
    names = [model.name for model in scored(data) if any(model.name in p.scores for p in found)]
    rows = [
        [
            Cell(part.name, part.description, [part.origin] if part.origin != "built-in" else []),
            count(part.rows),
            *(_slice_cell(part, name) for name in names),
        ]
        for part in found
    ]
    whole = [data.classifier(name).splits[split] for name in names]
    if found and found[0].metric in data.metrics:
        everything = [metric_cell(result, found[0].metric, 3) for result in whole]
        rows.insert(0, [Cell("all rows", strong=True), count(data.splits[split].rows), *everything])
    metrics = ", ".join(dict.fromkeys(part.metric for part in found))
    note = (
        f"{metrics} on {split}, with 95% intervals. Weak: more errors than on other rows of the "
        "same classes, with false discoveries controlled."
    )
    if any(part.origin == "found" for part in found):
        note += " Found: picked out on these same rows, so the score overstates the weakness."
    return Table(["Slice", "Rows", *names], rows, "t", note, fold=14)


def _slice_cell(part: Slice, name: str) -> Cell | str:
    if name not in part.scores:
        return ABSENT
    weak = name in part.weak_for
    return score_cell(part.scores[name], 3, strong=weak, tags=["weak"] * weak)


def _failure_rate(score: BehaviourScore | None) -> Cell | str:
    if score is None:
        return ABSENT
    rate = score.failure_rate
    spread = "" if rate.low is None else f"[{percent(rate.low)}, {percent(rate.high)}]"
    return Cell(percent(rate.value), spread, shade=rate.value or 0)


def behaviour(data: DatasetResult, classifier: str | None = None) -> Table:
    tests = data.diagnostics.behaviour
    names = [
        model.name
        for model in scored(data)
        if classifier in (None, model.name) and any(model.name in test.scores for test in tests)
    ]
    rows = [
        [
            *(Cell(test.name, test.description), count(test.rows)),
            *(_failure_rate(test.scores.get(name)) for name in names),
        ]
        for test in tests
        if names
    ]
    note = (
        "Failure rates, with 95% intervals; lower is better. A changed text fails if its answer "
        "flips, and a written case if it gets another label than expected."
    )
    return Table(["Test", "Rows", *(["Failures"] if classifier else names)], rows, "t", note)


def behaviour_examples(data: DatasetResult, test: BehaviourTest) -> Table:
    rows: list[list[Cell | str]] = [
        [
            model.name,
            ABSENT if example.original is None else quote(example.original),
            *(quote(example.text), example.expected, example.predicted),
        ]
        for model in scored(data)
        if model.name in test.scores
        for example in test.scores[model.name].examples
    ]
    flips = test.kind == "invariance"
    head = ["Changed text", "Before", "After"] if flips else ["Text", "Expected", "Predicted"]
    failures = sum(score.failures for score in test.scores.values())
    note = f"{len(rows):,} of {failures:,} failures."
    table = Table(
        ["Classifier", "Original", *head], rows, "lttll", note, 12, f"Examples: {test.name}"
    )
    return table.without_blank_columns(ABSENT)
