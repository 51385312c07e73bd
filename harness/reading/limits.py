"""The stated limits on input, each far above real use."""

from ..support.errors import UserError

MAX_CLASSES = 2_000
MAX_TEXT_CHARACTERS = 2_000_000
MAX_CELLS = 200_000_000
MAX_BYTES = 4 << 30
# Text packs about 3 to 20 times. Past this ratio, only so many bytes are unpacked.
MAX_PACKING = 200
ANY_PACKING_BYTES = 256 << 20


def most_unpacked(packed: int) -> int:
    return min(MAX_BYTES, max(ANY_PACKING_BYTES, MAX_PACKING * packed))


def check_size(source: object, unpacked: int, packed: int) -> None:
    if unpacked > most_unpacked(packed):
        raise UserError(
            f"{source} holds more than {most_unpacked(packed) >> 20:,} MiB. The limit is "
            f"{MAX_BYTES >> 30} GiB unpacked, and {MAX_PACKING} times the packed size for more "
            f"than {ANY_PACKING_BYTES >> 20} MiB. Give a sample of the rows."
        )


def check_cells(source: object, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise UserError(
            f"{source} spans {rows:,} rows and {columns:,} columns, past the limit of "
            f"{MAX_CELLS:,} cells. Save a copy with only the rows and columns needed."
        )
