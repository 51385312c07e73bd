"""What changed between two runs."""

from harness.results import ChangedRows, ClassifierChange, DatasetComparison, RunComparison
from harness.wording import counted, number, p_phrase, p_value

from ..document import Block, Bullets, Cell, Facts, Row, Section, Table, quote, score_cell
from ..formatting import count, optional, predicted_label


def comparison_blocks(comparison: RunComparison, examples: int) -> list[Block]:
    """All but the verdict, with at most `examples` rows in each list of changed ones."""
    return [
        Facts([("Base", comparison.base), ("New", comparison.new)]),
        Bullets(comparison.notes),
        *(_dataset(data, examples) for data in comparison.datasets),
    ]


def _dataset(data: DatasetComparison, examples: int) -> Section:
    unpaired = [
        ("Only in the base run", ", ".join(data.only_in_base)),
        ("Only in the new run", ", ".join(data.only_in_new)),
    ]
    changed = [change for change in data.classifiers if change.outcome != "unchanged"]
    return Section(
        f"{data.name}: {counted(data.rows, 'row')} of {data.split}",
        [
            Bullets([f"{name} failed in the new run: {why}" for name, why in data.failed.items()]),
            change_table(data),
            Facts(unpaired),
            *(_classifier(change, examples) for change in changed),
        ],
    )


def change_table(data: DatasetComparison) -> Table:
    rows: list[Row] = [
        [
            change.name,
            Cell("", tags=[change.outcome]),
            number(change.differences[0].base),
            number(change.differences[0].new),
            score_cell(change.differences[0].difference, signed=True),
            p_value(change.p_adjusted),
            optional(change.detectable),
            count(change.broken.count),
            count(change.fixed.count),
        ]
        for change in data.classifiers
    ]
    head = ["Classifier", "Outcome", "Base", "New", "Change", "Holm's p", "Detectable"]
    note = (
        f"{data.metric}, with the 95% interval of its change. Detectable: the smallest true "
        "change that these rows would find 80% of the time."
    )
    return Table([*head, "Newly broken", "Newly fixed"], rows, "ll", note)


def _classifier(change: ClassifierChange, examples: int) -> Section:
    rows: list[Row] = [
        [
            item.metric if item.higher_is_better else f"{item.metric} (lower is better)",
            number(item.base),
            number(item.new),
            score_cell(item.difference, signed=True),
        ]
        for item in change.differences
        if item.base is not None or item.new is not None
    ]
    note = f"Test: {change.method}; {p_phrase(change.p_value)} before Holm's correction."
    return Section(
        change.name,
        [
            change.verdict,
            Table(["Metric", "Base", "New", "Change"], rows, note=note, fold=4),
            Section("Newly broken", [_rows(change.broken, examples)]),
            Section("Newly fixed", [_rows(change.fixed, examples)]),
        ],
    )


def _rows(changed: ChangedRows, examples: int) -> Table:
    rows: list[Row] = [
        [row.id, quote(row.text), row.label, predicted_label(row.base), predicted_label(row.new)]
        for row in changed.examples[:examples]
    ]
    note = f"{len(rows):,} of {counted(changed.count, 'row')}."
    return Table(
        ["Row", "Text", "Label", "Base predicted", "New predicted"], rows, "ltlll", note, fold=8
    )
