"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..support.errors import UserError, listing, nearest
from .grid import grid_table
from .header import filled, named_row, sample_of
from .limits import check_cells, check_size
from .settings import Column, FileSettings
from .table import Table

LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
# Where a workbook has this many rows on a sheet, that sheet is not a cover or a note.
TABLE_ROWS = 3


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
            "without a password."
        ) from None
    name = _data_sheet(source, sheets, wanted)
    table = grid_table(source, "xlsx", sheets[name], settings.header, wanted)
    if others := [other for other, rows in sheets.items() if other != name and rows]:
        table = table.noting(f"Only the sheet {name!r} is read, not {listing(others)}.")
    return replace(table, details={"sheet": name})


def _data_sheet(source: str, sheets: dict[str, list[list[Any]]], wanted: Sequence[Column]) -> str:
    tops = {name: sample_of(rows) for name, rows in sheets.items() if rows}
    if not tops:
        raise UserError(f"{source} has no rows of data.")
    tables = [n for n, top in tops.items() if sum(filled(row) > 1 for row in top) >= TABLE_ROWS]
    headed = [name for name in tables or tops if named_row(tops[name], wanted) is not None]
    candidates = headed or tables or list(tops)
    if len(candidates) > 1:
        raise UserError(
            f"{source}: the rows could be on any of the sheets {listing(candidates)}. Name one "
            "with `sheet` in a suite, or `--sheet` in a command."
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
