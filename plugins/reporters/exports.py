"""Figures and predictions as JSON and CSV. Cells that a spreadsheet would run are made text."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import harness
from harness.results import METRIC_COLUMNS, DatasetResult

from .content.scores import scored

# Larger tables are no use in a spreadsheet, and the Parquet files beside them hold the same.
MAX_ROWS = 200_000


def write_json(results: harness.Results, destination: harness.Destination) -> None:
    text = json.dumps(results.metric_records(), indent=1, ensure_ascii=False)
    (destination.folder / "metrics.json").write_text(text, encoding="utf-8")


def write_csv(results: harness.Results, destination: harness.Destination) -> None:
    folder = destination.folder
    _write(folder / "metrics.csv", METRIC_COLUMNS, (r.values() for r in results.metric_records()))
    for data in results.datasets:
        name, rows = harness.file_name(data.name), results.table(data.name)
        for split, info in data.splits.items():
            if info.rows <= MAX_ROWS:
                part = _where(rows, split).drop_columns("split")
                file = harness.file_name(split, suffix=".csv")
                _write_table(folder / "splits" / name / file, part)
        for model in scored(data):
            table = results.table(data.name, model.name)
            if 0 < len(table) <= MAX_ROWS:
                file = harness.file_name(model.name, suffix=".csv")
                _write_table(folder / "predictions" / name / file, table)
            _write_submissions(folder / "submissions" / name, data, model.name, table)
    header = ("dataset", "split", "id", "label", "suggested", "score", "text")
    if suspects := [row for data in results.datasets for row in _suspects(results, data)]:
        _write(folder / "suspects.csv", header, suspects)


def _where(table: pa.Table, split: str) -> pa.Table:
    return table.filter(pc.equal(table["split"], split)) if len(table) else table


def _write_submissions(folder: Path, data: DatasetResult, model: str, table: pa.Table) -> None:
    form = data.submission
    for split, info in data.splits.items():
        # The first seed's rows come first.
        if info.label_counts is None and len(rows := _where(table, split).slice(0, info.rows)):
            predictions = [
                form.values.get(label, label) for label in rows["prediction"].to_pylist()
            ]
            ids = rows["id"].to_pylist()
            suffix = ".tsv" if form.separator == "\t" else ".csv"
            # It must be exact, so with a formula in it, it gets a name that no spreadsheet opens.
            if any(harness.spreadsheet_safe(cell) != cell for cell in {*ids, *predictions}):
                suffix += ".txt"
            _write_exactly(
                folder / harness.file_name(model, split, suffix=suffix),
                [(form.id_column, form.prediction_column), *zip(ids, predictions, strict=True)],
                form.separator,
            )


def _suspects(results: harness.Results, data: DatasetResult) -> Iterator[tuple[Any, ...]]:
    suspects, rows = data.diagnostics.audit.suspects, results.table(data.name)
    wanted = pa.array([suspect.row.id for suspect in suspects], pa.string())
    found = rows.filter(pc.is_in(rows["id"], wanted)).to_pylist()
    texts = {(row["split"], row["id"]): row["text"] for row in found}
    for suspect in suspects:
        row = suspect.row
        text = texts[row.split, row.id]
        yield data.name, row.split, row.id, row.label, suspect.suggested, suspect.score, text


def _write_table(file: Path, table: pa.Table) -> None:
    from pyarrow import csv as arrow_csv

    safe = pa.table(
        [_safe_column(c) if pa.types.is_string(c.type) else c for c in table.columns],
        names=[harness.spreadsheet_safe(name) for name in table.column_names],
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    arrow_csv.write_csv(safe, file)


def _safe_column(column: pa.ChunkedArray) -> pa.Array:
    encoded = column.combine_chunks().dictionary_encode()
    values = [harness.spreadsheet_safe(value) for value in encoded.dictionary.to_pylist()]
    return pa.array(values, pa.string()).take(encoded.indices)


def _write(file: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    safe = (
        [harness.spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    _write_exactly(file, [header, *safe], ",")


def _write_exactly(file: Path, rows: Iterable[Iterable[Any]], separator: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    return [
        harness.Reporter(
            "csv",
            "metrics.csv; the splits and predictions; submission files; likely label errors.",
            write_csv,
            default=True,
        ),
        harness.Reporter(
            "json", "metrics.json: every score as a flat list.", write_json, default=True
        ),
    ]
