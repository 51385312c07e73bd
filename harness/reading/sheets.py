"""Workbooks, and any other grid of cells."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..support.errors import UserError, listing, nearest
from .delimited import without_repeated_header
from .header import SAMPLE_ROWS, filled, find_layout, named_row
from .limits import check_cells, check_size
from .settings import Column, FileSettings
from .table import Table, as_strings, as_text

LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
# Where a workbook has this many rows on a sheet, that sheet is not a cover or a note.
TABLE_ROWS = 3


def grid_table(
    source: str, kind: str, rows: list[list[Any]], header: bool | None, wanted: Sequence[Column]
) -> Table:
    width = max(map(len, rows), default=0)
    check_cells(source, len(rows), width)
    layout = find_layout(source, _top(rows), header, wanted)
    body = rows[layout.start :]
    names = [str(at) for at in range(1, width + 1)]
    if layout.names is not None:
        names = (layout.names + [""] * width)[:width]
    data = [as_strings([row[at] if at < len(row) else None for row in body]) for at in range(width)]
    places = np.arange(len(body)) + layout.start + 1
    table = Table(source, kind, names, data, places, header=layout.names is not None)
    return without_repeated_header(table.noting(*layout.notes))


def read_workbook(
    source: str, data: bytes, settings: FileSettings, wanted: Sequence[Column]
) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        _check_archive(source, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if settings.sheet is not None and settings.sheet not in names:
            hint = nearest(settings.sheet, names)
            raise UserError(f"sheet: {source} has no sheet {settings.sheet!r}. {hint}")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in names
            if settings.sheet in (None, name)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{source} is not a workbook that can be read ({error}). Save it again as xlsx, "
            "without a password. If it is an archive, unpack it."
        ) from None
    name = _data_sheet(source, sheets, wanted)
    table = grid_table(source, "xlsx", sheets[name], settings.header, wanted)
    if others := [other for other, rows in sheets.items() if other != name and rows]:
        table = table.noting(f"Only the sheet {name!r} is read, not {listing(others)}.")
    return replace(table, details={"sheet": name})


def _top(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows[:SAMPLE_ROWS]]


def _data_sheet(source: str, sheets: dict[str, list[list[Any]]], wanted: Sequence[Column]) -> str:
    tops = {name: _top(rows) for name, rows in sheets.items() if rows}
    if not tops:
        raise UserError(f"{source} has no rows of data.")
    tables = [n for n, top in tops.items() if sum(filled(row) > 1 for row in top) >= TABLE_ROWS]
    headed = [name for name in tables or tops if named_row(tops[name], wanted) is not None]
    candidates = headed or tables or list(tops)
    if len(candidates) > 1:
        raise UserError(
            f"{source}: the rows could be on any of the sheets {listing(candidates)}. Name one, "
            f'as in `sheet = "{candidates[0]}"` in a suite or `--sheet` in a command.'
        )
    return candidates[0]


def _check_archive(source: str, data: bytes) -> None:
    """The reader holds all cells up to the last one, so a sheet's extent is checked first."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(source, sum(entry.file_size for entry in archive.infolist()), len(data))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    last = LAST_CELL.search(sheet.read(4096))
                if last:
                    columns = sum((code - 64) * 26**at for at, code in enumerate(last[1][::-1]))
                    check_cells(source, int(last[2]), columns)
