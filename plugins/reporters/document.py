"""Blocks of plain text, written once and shown as HTML or as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import harness
from harness.results import Estimate
from harness.wording import number, shorten

from .formatting import ABSENT, backticks, caution_note, markdown_code, markdown_text, marked_bounds


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    detail: str = ""
    """Shown more quietly, such as an interval."""
    tags: Sequence[str] = ()
    strong: bool = False
    quoted: bool = False
    """It is a row's own text."""
    shade: float = 0.0
    """From 0 to 1: how strongly the page tints it, so that the worst stand out."""
    caution: str | None = None
    """Why the interval in `detail` needs care. The table's footnote says so."""


Row = Sequence[Cell | str]


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Row]
    align: str = "l"
    """For each column, `l` for a name, `t` for running text or `r`; any further ones are `r`."""
    note: str = ""
    fold: int | None = None
    """The page shows this many rows until asked for all."""
    summary: str = ""
    """If given, the page keeps the whole table folded under it."""

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def alignments(self) -> str:
        return self.align.ljust(len(self.head), "r")

    @property
    def footnote(self) -> str:
        """The note, and the meaning of the mark on any cell's interval."""
        cautions = [cell.caution for row in self.rows for cell in row if isinstance(cell, Cell)]
        return f"{self.note} {caution_note(cautions)}".strip()

    def without_blank_columns(self) -> Table:
        """This table without the columns that hold only dashes."""
        kept = [i for i in range(len(self.head)) if any(row[i] != ABSENT for row in self.rows)]
        return replace(
            self,
            head=[self.head[i] for i in kept],
            rows=[[row[i] for i in kept] for row in self.rows],
            align="".join(self.alignments[i] for i in kept),
        )


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.items)


@dataclass(frozen=True)
class Facts:
    """Named values. Empty ones are left out."""

    items: Sequence[tuple[str, str | None]]

    @property
    def known(self) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.items if value]

    def __bool__(self) -> bool:
        return bool(self.known)


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""
    summary: str = ""
    """If given, the page keeps the code folded under it."""

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True)
class Section:
    """Left out where none of its blocks has anything to say."""

    title: str
    blocks: Sequence[Block]

    def __bool__(self) -> bool:
        return any(self.blocks)


Block = str | Table | Bullets | Facts | Code | Section | None


def score_cell(
    score: Estimate,
    digits: int = 4,
    *,
    signed: bool = False,
    strong: bool = False,
    tags: Sequence[str] = (),
) -> Cell:
    value, interval = number(score.value, digits, signed), marked_bounds(score, digits, signed)
    return Cell(value, interval, tags, strong, caution=score.caution)


def tag_if(condition: bool, tag: str) -> list[str]:
    return [tag] if condition else []


def quote(text: str) -> Cell:
    return Cell(shorten(text, 400), quoted=True)


def as_markdown(blocks: Iterable[Block], level: int = 1) -> str:
    """The blocks as GitHub's Markdown, with sections headed from `level`."""
    return "\n\n".join(_markdown(block, level) for block in blocks if block)


def _markdown(block: Block, level: int) -> str:
    match block:
        case Section(title, blocks):
            return f"{'#' * level} {markdown_text(title)}\n\n{as_markdown(blocks, level + 1)}"
        case Table():
            return _markdown_table(block)
        case Bullets(items):
            return "\n".join(f"- {markdown_text(item)}" for item in items)
        case Facts():
            return "\n".join(
                f"- **{markdown_text(name)}:** {markdown_text(value)}"
                for name, value in block.known
            )
        case Code(text, language):
            fence = backticks(text, 3)
            return f"{fence}{language}\n{harness.printable(text).rstrip()}\n{fence}"
    return markdown_text(str(block))


def _markdown_table(table: Table) -> str:
    rule = ["---:" if side == "r" else "---" for side in table.alignments]
    rows = [map(markdown_text, table.head), rule, *(map(_markdown_cell, r) for r in table.rows)]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{lines}\n\n{markdown_text(table.footnote)}".rstrip()


def _markdown_cell(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return markdown_text(cell)
    text = markdown_code(cell.text) if cell.quoted else markdown_text(cell.text)
    tags = ", ".join(cell.tags)
    rest = markdown_text(f"{cell.detail} ({tags})" if text and tags else f"{cell.detail} {tags}")
    return f"**{text}** {rest}".rstrip() if cell.strong and text else f"{text} {rest}".strip()
