"""Finds the row of column names in a grid of cells, below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..support.errors import UserError, listing
from ..wording import counted
from .names import is_common_name, is_number
from .settings import Column
from .table import as_text, name_key

Grid = Sequence[Sequence[str]]
SAMPLE_ROWS = 5_000
TITLE_ROWS = 30
NAME_WORDS = 3


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows come before the data."""
    names: list[str]
    """Without a header, the columns' numbers from 1."""
    header: bool = True
    notes: tuple[str, ...] = ()


def filled(row: Sequence[str]) -> int:
    return len(list(filter(str.strip, row)))


def sample_of(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows[:SAMPLE_ROWS]]


def named_row(rows: Grid, wanted: Sequence[Column]) -> int | None:
    """The row near the top that is a header by its names: those asked for, or usual ones."""
    asked = {name_key(name) for name in wanted if isinstance(name, str)}
    top = [at for at, row in enumerate(rows[: 10 * TITLE_ROWS]) if filled(row)][:TITLE_ROWS]

    def names_in(at: int) -> int:
        keys = {name_key(cell) for cell in rows[at] if len(cell) < 500}
        # On its own, `great review` is more likely a text than a name.
        phrase = len(rows[at]) == 1 and " " in rows[at][0].strip()
        return 2 * len(keys & asked) + (0 if phrase else sum(map(is_common_name, keys)))

    for at in sorted(top, key=lambda at: (-names_in(at), -filled(rows[at]))):
        titles = all(filled(rows[above]) < filled(rows[at]) for above in top if above < at)
        if names_in(at) > 1 and (titles or not _recurs(rows, at)):
            return at
        if names_in(at) == 1 and titles:
            # In `text,toxic` the second name is also a label, so only the first tells.
            words = [cell.strip().casefold() for cell in rows[at]]
            sure = [n for n, word in enumerate(words) if " " not in word and is_common_name(word)]
            if not _recurs(rows, at, sure):
                return at
    return None


def find_layout(source: str, rows: Grid, header: bool | None, wanted: Sequence[Column]) -> Layout:
    """`rows` are the first of the file."""
    widths = Counter(len(row) for row in rows if filled(row))
    if not widths:
        raise UserError(f"{source} has no rows of data.")
    headerless = Layout(0, [str(at + 1) for at in range(widths.most_common(1)[0][0])], False)
    if header is False:
        return headerless
    at = named_row(rows, wanted)
    notes = []
    certain = at is not None and not _recurs(rows, at)
    if at is None:
        at = _first_full_row(rows)
        if not (header or _reads_as_names(source, rows, at, wanted)):
            return headerless
    if not (header or certain):
        notes.append(f"Row {at + 1} is taken as the header; `header = false` makes it data.")
    if titles := sum(bool(filled(row)) for row in rows[:at]):
        notes.append(f"Skipped {counted(titles, 'row')} above the header.")
    return Layout(at + 1, [cell.strip() for cell in rows[at]], notes=tuple(notes))


def _first_full_row(rows: Grid) -> int:
    usual = Counter(filter(None, map(filled, rows))).most_common(1)[0][0]
    # A header may leave the index column unnamed.
    enough = max(min(usual, 2), usual - 1)
    return next(at for at, row in enumerate(rows) if filled(row) >= enough)


def _recurs(rows: Grid, at: int, columns: Sequence[int] = ()) -> bool:
    """Whether a cell of the row is found again in its column, as labels are and names are not."""
    own = [cell.strip().casefold() for cell in rows[at]]
    columns = columns or range(len(own))
    for row in rows[at + 1 :]:
        cells = [cell.strip().casefold() for cell in row]
        if cells != own and any(own[n] and own[n] == cells[n] for n in columns if n < len(cells)):
            return True
    return False


def _reads_as_names(source: str, rows: Grid, at: int, wanted: Sequence[Column]) -> bool:
    """Whether a row with no common column name is a header."""
    cells = [cell.strip() for cell in rows[at]]
    named = [cell for cell in cells if cell]
    below = [row for row in rows[at + 1 :] if len(row) == len(cells) and filled(row)]
    if len(named) > 1 and named == [str(number) for number in range(len(named))]:
        return True  # What pandas writes for columns that have no names.
    if any(map(is_number, named)):
        return False
    if _recurs(rows, at):
        # A column may be named after one of its labels. The other names then stand out.
        once = [cell for n, cell in enumerate(cells) if cell and not _recurs(rows, at, [n])]
        common = any(is_common_name(name_key(cell)) for cell in once)
        if common or (once and _words_above_sentences(cells, below, 0.99)):
            raise _ambiguous(source, at, named)
        return False
    if len(named) == 1:
        return len(cells) == 1 and _words_above_sentences(cells, below, 0.99)
    if below and any(all(is_number(row[n]) for row in below) for n in range(len(cells))):
        return True
    if any(isinstance(column, int) for column in wanted):
        return _words_above_sentences(cells, below, 0.75)
    if all(len(re.findall(r"\S{1,16}", cell)) <= NAME_WORDS for cell in named):
        return True
    raise _ambiguous(source, at, named)


def _ambiguous(source: str, at: int, named: list[str]) -> UserError:
    return UserError(
        f"{source}, row {at + 1}: {listing(cell[:40] for cell in named)} could be column names or "
        "data. Set `header` to true or false."
    )


def _words_above_sentences(cells: list[str], below: Grid, share: float) -> bool:
    """Whether each cell is one word, where this share of the rows below have several."""
    sentences = sum(any(" " in cell.strip() for cell in row) for row in below)
    words = all(re.fullmatch(r"\w*", cell) for cell in cells)
    return words and len(below) > 5 and sentences >= share * len(below)
