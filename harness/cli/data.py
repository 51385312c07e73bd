"""`harness inspect` and `harness init`: from a data file to a suite."""

import json
import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..support.errors import UserError, missing_file
from ..support.escaping import log_safe, printable
from ..wording import one_line, shorten

if TYPE_CHECKING:
    from ..reading import FileSettings, Reading, RowSettings

LABELS_SHOWN = 30
EXAMPLES_SHOWN = 3
NEWLINE = ("\n", "\\n")

Text = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="The text column, by name or number. Repeat to join."),
]
Label = Annotated[str | None, typer.Option(metavar="COL", help="The label column.")]
Separator = Annotated[str | None, typer.Option(help="The character between fields.")]
Quote = Annotated[str | None, typer.Option(help="The character around fields, or '' for none.")]
Encoding = Annotated[str | None, typer.Option(help="The encoding, such as shift_jis.")]
Header = Annotated[bool | None, typer.Option(help="Whether a row of column names comes first.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
Format = Annotated[str | None, typer.Option(help="The format, such as csv, jsonl or lines.")]


def inspect(
    file: Annotated[Path, typer.Argument(help="A data file, or a folder with one for each class.")],
    text: Text = None,
    label: Label = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    separator: Separator = None,
    quote: Quote = None,
    encoding: Encoding = None,
    header: Header = None,
    sheet: Sheet = None,
    format: Format = None,
) -> None:
    """Show how a data file is read: its columns, labels, and all that is skipped or merged."""
    from ..reading import read_splits

    rows = _row_settings(text, label)
    files = _file_settings(separator, quote, encoding, header, sheet, format)
    reading = read_splits({"rows": _existing(file)}, rows, files, by_column=True)
    facts = _facts(reading)
    print(json.dumps(facts, indent=2) if as_json else log_safe("\n".join(_lines(facts, reading))))


def init(
    files: Annotated[
        list[Path], typer.Argument(help="One data file, or one for each split (train.csv, ...).")
    ],
    text: Text = None,
    label: Label = None,
    out: Annotated[
        Path | None, typer.Option(help="The suite to write. Default: named after the data.")
    ] = None,
    separator: Separator = None,
    quote: Quote = None,
    encoding: Encoding = None,
    header: Header = None,
    sheet: Sheet = None,
    format: Format = None,
) -> None:
    """Write a ready suite for these files, with baselines to beat."""
    from ..reading.starter import draft
    from ..suite.registry import Registry

    rows = _row_settings(text, label)
    settings = _file_settings(separator, quote, encoding, header, sheet, format)
    plugins = Registry.load().classifiers.values()
    baselines = {plugin.name: plugin.summary for plugin in plugins if plugin.baseline}
    suite = draft(list(map(_existing, files)), rows, settings, baselines, out)
    try:
        with suite.path.open("x", encoding="utf-8") as file:
            file.write(suite.text)
    except FileExistsError:
        raise UserError(f"{suite.path} exists already. Choose another name with --out.") from None
    except OSError as error:
        raise UserError(f"Cannot write {suite.path}: {error.strerror}. Use --out.") from None
    data = suite.reading.dataset
    count = sum(map(len, data.splits.values()))
    for line in (*data.notes, f"Wrote {suite.path}: {count:,} rows, {len(data.labels):,} classes."):
        print(log_safe(one_line(line)))
    print(f"Next:\n  harness run {one_line(shlex.quote(str(suite.path)))}")


def _existing(path: Path) -> Path:
    if not path.exists():
        raise UserError(missing_file(path))
    return path


def _row_settings(text: list[str] | None, label: str | None) -> "RowSettings":
    from ..contract.options import validate
    from ..reading import RowSettings

    def column(name: str) -> str | int:
        return int(name) if name.isdecimal() and int(name) else name

    chosen = {"text": list(map(column, text or ())), "label": column(label) if label else None}
    return validate(RowSettings, chosen)


def _file_settings(*values: object) -> "FileSettings":
    from ..contract.options import validate
    from ..reading import FileSettings

    names = ("separator", "quote", "encoding", "header", "sheet", "format")
    return validate(FileSettings, dict(zip(names, values, strict=True)))


def _facts(reading: "Reading") -> dict[str, Any]:
    table, columns, data = reading.tables["rows"], reading.columns["rows"], reading.dataset
    counts = Counter(label for split in data.splits.values() for label in split.labels or ())
    sizes = {name: len(split) for name, split in data.splits.items()}
    return {
        "file": table.source,
        "format": table.format,
        **table.details,
        "header": table.header,
        "columns": table.names,
        "text": list(columns.text) if len(columns.text) > 1 else columns.text[0],
        "label": list(columns.one_hot) or columns.label,
        "rows": sum(sizes.values()),
        "splits": sizes if columns.split else None,
        "labels": {label: counts[label] for label in data.labels},
        "notes": [note.removeprefix(f"{Path(table.source).name}: ") for note in data.notes],
    }


def _lines(facts: dict[str, Any], reading: "Reading") -> list[str]:
    """Plain lines, so that nothing in the user's text is taken for markup."""
    table, columns = reading.tables["rows"], reading.columns["rows"]
    form = [table.format, *(f"{key} {value}" for key, value in table.details.items())]
    labels = Counter(facts["labels"]).most_common()
    width = len(f"{labels[0][1]:,}") if labels else 0
    shares = [f"{n:>{width},} {n / facts['rows']:6.1%}  {name}" for name, n in labels]
    if len(shares) > LABELS_SHOWN:
        shares[LABELS_SHOWN:] = [f"and {len(shares) - LABELS_SHOWN:,} more; --json has them all"]
    first = next(iter(reading.dataset.splits.values()))
    sections = {
        "File": [table.source],
        "Format": [", ".join(form) + ("" if table.header else ", no header")],
        "Columns": [", ".join(table.names)],
        "Text": [" + ".join(columns.text)],
        "Label": [", ".join(columns.label_names) or "(none)"],
        "Rows": [f"{facts['rows']:,}"],
        "Splits": [f"{name} {size:,}" for name, size in (facts["splits"] or {}).items()],
        "Classes": shares,
        "First": [
            (f"{first.labels[at]}: " if first.labels else "") + shorten(text, 70)
            for at, text in enumerate(first.texts[:EXAMPLES_SHOWN])
        ],
        "Notes": facts["notes"],
    }
    return [
        f"{'' if at else title:<9}{printable(line).replace(*NEWLINE)}"
        for title, lines in sections.items()
        for at, line in enumerate(lines)
    ]
