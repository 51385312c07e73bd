"""Labels that are written as one-hot columns, one-hot vectors or lists."""

import re
from functools import lru_cache

import numpy as np

from ..support.errors import UserError, listing
from .classes import class_key, multi_label_error
from .table import Table

BITS = {"0": 0, "false": 0, "1": 1, "true": 1}
LIST_OF_ONE = re.compile(r"""\[(?:'([^']*)'|"([^"]*)"|(-?\d+)|)\]""")


@lru_cache(maxsize=64)
def _bit(cell: str) -> int | None:
    return BITS.get(class_key(cell))


def is_binary(table: Table, name: str) -> bool:
    return all(_bit(value) is not None for value in table.sample(name, 1_000))


def is_one_hot(table: Table, names: list[str]) -> bool:
    """Whether these 0/1 columns have exactly one 1 on every row."""
    return len(names) > 1 and bool((_matrix(table, names).sum(axis=1) == 1).all())


def one_hot_labels(table: Table, names: list[str]) -> list[str]:
    """For each row, the name of the column that holds its 1."""
    matrix = _matrix(table, names)
    if len(wrong := np.flatnonzero(matrix.sum(axis=1) != 1)):
        chosen = [name for name, bit in zip(names, matrix[wrong[0]], strict=True) if bit == 1]
        if len(chosen) > 1:
            raise multi_label_error(table.where(wrong[0]), listing(chosen))
        raise UserError(f"{table.where(wrong[0])}: expected a 1 in one of {listing(names)}.")
    return np.array(names, dtype=object)[matrix.argmax(axis=1)].tolist()


def _matrix(table: Table, names: list[str]) -> np.ndarray:
    columns = [[_bit(cell) for cell in table.values(name)] for name in names]
    return np.array(columns, dtype=float).T


def plain_labels(table: Table, name: str) -> list[str]:
    """The label column, with a one-hot vector as its position and a list of one as its item."""
    values = table.values(name)
    distinct = set(values) - {""}
    if not any(value.startswith("[") for value in distinct):
        return values
    vectors = {v: list(map(_bit, re.findall(r"[\w.+-]+", v))) for v in distinct}
    sizes = {len(bits) if None not in bits else 0 for bits in vectors.values()}
    plain = {}
    if len(sizes) == 1 and sizes.pop() > 1:
        for value, bits in vectors.items():
            ones = [at for at, bit in enumerate(bits) if bit]
            plain[value] = str(ones) if len(ones) > 1 else "".join(map(str, ones))
    elif all(value.startswith("[") for value in distinct):
        found = filter(None, map(LIST_OF_ONE.fullmatch, distinct))
        plain = {match[0]: "".join(match.groups("")) for match in found}
    return [plain.get(value, value) for value in values]
