"""The stated limits on input, each far above real use."""

from ..support.errors import UserError

MAX_CLASSES = 2_000
MAX_TEXT_CHARACTERS = 2_000_000
MAX_CELLS = 200_000_000
MAX_BYTES = 4 << 30
# Text compresses about 3 to 20 times. Past this ratio, only so many bytes are decompressed.
MAX_COMPRESSION_RATIO = 200
ANY_RATIO_BYTES = 256 << 20


def check_size(source: object, size: int, compressed: int) -> None:
    limit = min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_COMPRESSION_RATIO * compressed))
    if size > limit:
        raise UserError(
            f"{source} holds more than {limit >> 20:,} MiB. The limit is {MAX_BYTES >> 30} GiB "
            f"decompressed, and {MAX_COMPRESSION_RATIO} times the compressed size for more than "
            f"{ANY_RATIO_BYTES >> 20} MiB. Give a sample of the rows."
        )


def check_cells(source: object, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise UserError(
            f"{source} spans {rows:,} rows and {columns:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells. Save a copy with only the rows and columns needed."
        )
