"""A dataset's description, its splits and its audit."""

from harness.results import Audit, DatasetResult, Overlap, RowRef
from harness.wording import counted, number, p_value, percent, series

from ..document import Block, Bullets, Cell, Facts, Row, Section, Table, quote, score_cell, tag_if
from ..formatting import ABSENT, count
from .model import FEW_CLASSES, MAX_CLASSES
from .scores import has_metric, scored

MAX_SUSPECTS = 50


def about(data: DatasetResult) -> list[Block]:
    few = len(data.labels) <= FEW_CLASSES
    facts = [
        ("Dataset", data.about.title or data.name),
        ("About", data.about.description),
        ("Classes", ", ".join(data.labels) if few else count(len(data.labels))),
        ("Positive class", data.positive),
        ("Terms", data.about.terms),
        ("Citation", data.about.citation),
        ("Source", data.about.url),
    ]
    return [Facts(facts), Bullets(data.notes)]


def splits(data: DatasetResult) -> Table:
    audit = data.diagnostics.audit
    rows = [
        [
            name,
            count(info.rows),
            count(info.groups),
            "made by the harness" if info.made else "as given",
            ABSENT if info.label_counts is not None else "unlabelled: predictions only",
            count(audit.empty.get(name)),
            count(audit.cut_off.get(name)),
        ]
        for name, info in data.splits.items()
    ]
    head = ["Split", "Rows", "Groups", "Origin", "Labels", "Empty texts", "Texts cut off"]
    note = f"Scores are pooled over {data.folds} cross-validation folds." if data.folds else ""
    return Table(head, rows, "lrrll", note).without_blank_columns()


def _balance(data: DatasetResult) -> Table:
    counts = {name: info.label_counts for name, info in data.splits.items() if info.label_counts}
    rows: list[Row] = []
    for label in data.labels[:MAX_CLASSES] if counts else []:
        shares = [(counts[split].get(label, 0), data.splits[split].rows) for split in counts]
        rows.append([label, *(Cell(count(n), percent(n / total, 1)) for n, total in shares)])
    partial = len(rows) < len(data.labels)
    note = f"The first {len(rows)} of {len(data.labels):,} classes." if partial else ""
    return Table(["Class", *counts], rows, note=note, fold=8)


def _shifts(audit: Audit) -> Table:
    rows: list[Row] = [
        [
            Cell(shift.split, tags=tag_if(shift.significant, "shifted")),
            number(shift.distance, 3),
            p_value(shift.p_value),
            f"{shift.label}: {percent(shift.train_share, 1)} to {percent(shift.share, 1)}",
        ]
        for shift in audit.shifts
    ]
    note = "Distance: the total variation distance between this split's class shares and train's."
    return Table(["Split", "Distance from train", "p", "Largest move"], rows, "lrrl", note)


def _source(overlap: Overlap) -> str:
    if overlap.source == "trained_on":
        return f"what {overlap.classifier} was trained on"
    if overlap.classifier:
        return f"{overlap.source}, after {overlap.classifier}'s preprocessing"
    return "the same split" if overlap.source == overlap.split else overlap.source


def _overlaps(audit: Audit) -> list[Block]:
    counts = [[o.split, _source(o), count(o.exact), count(o.near)] for o in audit.overlaps]
    examples = [
        [_located(row), _labelled(row), _located(match), _labelled(match)]
        for overlap in audit.overlaps
        for row, match in overlap.examples
    ]
    return [
        Table(["Rows of", "Whose text is in", "Exactly", "Nearly"], counts, "ll"),
        Table(["Row", "Example", "Row", "Its match"], examples, "ltlt", fold=4),
    ]


def _located(row: RowRef) -> Cell:
    return Cell(row.split, row.id)


def _labelled(row: RowRef) -> Cell:
    return Cell(row.text, row.label or "", quoted=True)


def _clean_scores(data: DatasetResult, metrics: list[str], summary: str = "") -> Table:
    position = {model.name: place for place, model in enumerate(scored(data))}
    rows: list[Row] = []
    for clean in sorted(
        data.diagnostics.audit.clean,
        key=lambda clean: (clean.split != data.headline, clean.split, position[clean.classifier]),
    ):
        result = data.classifier(clean.classifier).splits[clean.split]
        for metric in metrics:
            if metric in clean.scores and has_metric(result, metric):
                where = [clean.classifier, clean.split, metric, count(clean.removed)]
                before, after = score_cell(result.scores[metric]), score_cell(clean.scores[metric])
                rows.append([*where, before, after])
    head = ["Classifier", "Split", "Metric", "Leaked rows", "On all rows", "Without the leaked"]
    return Table(head, rows, "lll", fold=len(position) if not summary else None, summary=summary)


def _conflicts(audit: Audit) -> Table:
    rows: list[Row] = [
        [quote(group[0].text), "; ".join(f"{r.label} ({r.split} {r.id})" for r in group)]
        for group in audit.conflict_examples
    ]
    note = f"{len(rows):,} of {counted(audit.conflicts, 'text')} with more than one label."
    return Table(["Text", "Labels"], rows, "tt", note, fold=5)


def _truncated(data: DatasetResult) -> Table:
    rows = [
        [model.name, split, count(result.truncated), count(data.splits[split].rows)]
        for model in scored(data)
        for split, result in model.splits.items()
        if result.truncated
    ]
    return Table(["Classifier", "Split", "Truncated", "Of"], rows, "ll", fold=9)


def _suspects(audit: Audit) -> Table:
    rows: list[Row] = [
        [_located(s.row), quote(s.row.text), s.row.label or "", s.suggested, number(s.score, 2)]
        for s in audit.suspects[:MAX_SUSPECTS]
    ]
    total = counted(audit.suspect_count or len(audit.suspects), "suspect row")
    note = (
        f"The first {len(rows):,} of {total}, ranked from the held-out predictions of "
        f"{series(audit.suspect_models)}. suspects.csv lists {len(audit.suspects):,}."
    )
    return Table(["Row", "Text", "Label", "Suggested", "Suspicion"], rows, "ltll", note, fold=8)


def audit_sections(data: DatasetResult) -> list[Section]:
    audit = data.diagnostics.audit
    return [
        Section("Class balance", [_balance(data), _shifts(audit)]),
        Section("Duplicates", _overlaps(audit)),
        Section(
            "Scores without the leaked rows",
            [
                _clean_scores(data, data.metrics[:1]),
                _clean_scores(data, data.metrics[1:], "The other metrics"),
            ],
        ),
        Section("Equal texts with different labels", [_conflicts(audit)]),
        Section("Truncated texts", [_truncated(data)]),
        Section("Likely label errors", [_suspects(audit)]),
    ]
