"""What needs attention: failures, checks, findings, slices and behavioural tests."""

from dataclasses import dataclass

from harness.results import BehaviourScore, BehaviourTest, DatasetResult, Finding, Slice
from harness.wording import one_line, percent, shorten

from ..document import Cell, Row, Table, quote, score_cell, tag_if
from ..formatting import ABSENT, CAUTION, check_summary, count, predicted_label
from .scores import metric_cell, scored

SERIOUS = 0.5
"""The severity from which a finding belongs on the first screen."""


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
    return failed + [Alert("check", check_summary(check)) for check in broken]


def finding_alert(finding: Finding) -> Alert:
    return Alert(finding.kind, finding.text, finding.severity >= SERIOUS)


def worst_findings(data: DatasetResult, limit: int) -> list[Alert]:
    """The serious findings, made up to three with the next worst."""
    found = data.diagnostics.findings
    serious = sum(finding.severity >= SERIOUS for finding in found)
    return [finding_alert(finding) for finding in found[: min(limit, max(serious, 3))]]


def findings(data: DatasetResult) -> Table:
    rows: list[Row] = [
        [Cell(alert.title, tags=tag_if(alert.serious, "serious")), alert.text]
        for alert in map(finding_alert, data.diagnostics.findings)
    ]
    return Table(["Kind", "Finding"], rows, "lt", fold=8)


def checks(data: DatasetResult, classifier: str | None = None) -> Table:
    rows: list[Row] = [
        [Cell("", tags=["passed" if c.passed else "failed"]), c.name, c.classifier, c.message]
        for c in sorted(data.diagnostics.checks, key=lambda check: check.passed)
        if classifier in (None, c.classifier)
    ]
    return Table(["Result", "Check", "Classifier", "Detail"], rows, "lllt", fold=12)


def slices(data: DatasetResult, split: str) -> Table:
    found = [subset for subset in data.diagnostics.slices if subset.split == split]
    names = [model.name for model in scored(data) if any(model.name in p.scores for p in found)]
    rows = [
        [
            Cell(
                subset.name, subset.description, tag_if(subset.origin != "built-in", subset.origin)
            ),
            count(subset.rows),
            *(_slice_cell(subset, name) for name in names),
        ]
        for subset in found
    ]
    if found and found[0].metric in data.metrics:
        overall = [metric_cell(data.classifier(n).splits[split], found[0].metric, 3) for n in names]
        rows.insert(0, [Cell("all rows", strong=True), count(data.splits[split].rows), *overall])
    metrics = ", ".join(dict.fromkeys(subset.metric for subset in found))
    note = (
        f"{metrics} on {split}, with 95% intervals. Weak: more errors than on other rows of the "
        "same classes, with the false discovery rate controlled."
    )
    if any(subset.origin == "found" for subset in found):
        note += " Found: picked out on these same rows, so the score overstates the weakness."
    return Table(["Slice", "Rows", *names], rows, "t", note, fold=14)


def _slice_cell(subset: Slice, name: str) -> Cell | str:
    if name not in subset.scores:
        return ABSENT
    weak = name in subset.weak_for
    return score_cell(subset.scores[name], 3, strong=weak, tags=tag_if(weak, "weak"))


def _failure_rate(score: BehaviourScore | None) -> Cell | str:
    if score is None:
        return ABSENT
    rate = score.failure_rate
    interval = "" if rate.low is None else f"[{percent(rate.low, 1)}, {percent(rate.high, 1)}]"
    interval += CAUTION if rate.caution else ""
    return Cell(percent(rate.value, 1), interval, shade=rate.value or 0, caution=rate.caution)


def behaviour(data: DatasetResult, classifier: str | None = None) -> Table:
    tests = data.diagnostics.behaviour
    names = [
        model.name
        for model in scored(data)
        if classifier in (None, model.name) and any(model.name in test.scores for test in tests)
    ]
    rows = [
        [
            Cell(test.name, test.description),
            count(test.rows),
            *(_failure_rate(test.scores.get(name)) for name in names),
        ]
        for test in tests
        if names
    ]
    note = (
        "Failure rates, with 95% intervals; lower is better. A changed text fails if its "
        "prediction flips, and a written case if it gets another label than expected."
    )
    return Table(["Test", "Rows", *(["Failures"] if classifier else names)], rows, "t", note)


def behaviour_examples(data: DatasetResult, test: BehaviourTest) -> Table:
    rows: list[Row] = [
        [
            model.name,
            ABSENT if example.original is None else quote(example.original),
            quote(example.text),
            predicted_label(example.expected),
            predicted_label(example.predicted),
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
    return table.without_blank_columns()
