"""Stratified splits that keep groups and equal texts on one side.

A row's side follows from the content of the rows and the seed, never from their order, so every
format of the same data gives the same split.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .contract.dataset import Dataset, Split
from .contract.task import SINGLE_LABEL, Task
from .support.errors import UserError, listing

Integers = NDArray[np.int64]
Hashes = NDArray[np.uint64]

# A unit that holds more than one row in this many is placed greedily, not at random.
LARGE_UNIT = 500


def train_dev_test(split: Split, seed: int = 0, task: Task = SINGLE_LABEL) -> Dataset:
    """The rows split 80/10/10 into train, dev and test, with notes on the method.

    Args:
        split: The rows to divide.
        seed: The same seed and rows give the same division.
        task: Defines the strata.
    """
    units = _Units.of(split, seed, task)
    # Test comes before dev, because it has the first claim on a rare class's rows.
    parts = _assign(units, (0.8, 0.1, 0.1))
    train, test, dev = (split.take(np.flatnonzero(parts == part)) for part in range(3))
    splits = {"train": train, "dev": dev, "test": test}
    notes = [f"The rows were split 80/10/10, {units.method}."]
    for name in ("dev", "test"):
        if absent := sorted(set(units.classes) - set(splits[name].labels or units.classes)):
            notes.append(f"Too few rows for {name} to have any of: {listing(absent)}.")
    return Dataset(splits, notes=tuple(notes), made=tuple(splits), task=task)


def cross_validation(split: Split, count: int, seed: int = 0, task: Task = SINGLE_LABEL) -> Dataset:
    """The rows as one `test` split with a fold for each row, and a note on the method.

    Args:
        split: The rows to divide.
        count: The number of folds.
        seed: The same seed and rows give the same division.
        task: Defines the strata.
    """
    units = _Units.of(split, seed, task)
    note = f"Scores are pooled over {count}-fold cross-validation, {units.method}."
    parts = _assign(units, (1 / count,) * count)
    return Dataset({"test": split}, notes=(note,), made=("test",), folds=parts, task=task)


def hold_out(
    split: Split, fraction: float, seed: int = 0, task: Task = SINGLE_LABEL
) -> tuple[Split, Split]:
    """The remaining rows and the held-out rows. A class's only row is never held out.

    Args:
        split: The rows to divide.
        fraction: The approximate share of the rows to hold out.
        seed: The same seed and rows give the same division.
        task: Defines the strata.
    """
    parts = _assign(_Units.of(split, seed, task), (1 - fraction, fraction))
    return split.take(np.flatnonzero(parts == 0)), split.take(np.flatnonzero(parts == 1))


def nested_subsets(
    split: Split, sizes: Iterable[int], seed: int = 0, task: Task = SINGLE_LABEL
) -> dict[int, Integers]:
    """The row positions of a stratified subset of each size. Each contains the smaller ones.

    A subset has a row of every class, if it is large enough.

    Args:
        split: The rows to draw from.
        sizes: The number of rows in each subset.
        seed: The same seed and rows give the same subsets.
        task: Defines the strata.
    """
    _, codes = _strata(split, task)
    shuffled = np.lexsort((_shuffled(_text_hashes(split.texts), seed), codes))
    counts = np.bincount(codes)
    class_size = np.repeat(counts, counts)
    rank = np.arange(len(split)) - np.repeat(np.cumsum(counts) - counts, counts)
    priority = np.where(rank == 0, -class_size, (rank + 0.5) / class_size)
    order = shuffled[np.argsort(priority, kind="stable")]
    subsets = {}
    for size in sizes:
        if not 0 < size <= len(split):
            raise UserError(f"Cannot take {size:,} rows of {len(split):,}. Ask for fewer.")
        subsets[size] = np.sort(order[:size])
    return subsets


@dataclass(frozen=True)
class _Units:
    """The sets of rows that must stay together, numbered in a seeded random order."""

    of_row: Integers
    sizes: Integers
    classes: list[str]
    codes: Integers
    method: str

    @classmethod
    def of(cls, split: Split, seed: int, task: Task) -> "_Units":
        keys, together = _text_hashes(split.texts), "equal texts"
        if split.groups is not None:
            groups = _hashes(split.groups)
            keys, together = _linked(groups, keys), "each group, and equal texts,"
            if _largest(keys) > max(len(split) // 4, 2 * _largest(groups)):
                # Stock phrases can chain most groups into one, which could not be split at all.
                keys, together = groups, "each group (but not texts that many groups share)"
        _, of_row, sizes = np.unique(_shuffled(keys, seed), return_inverse=True, return_counts=True)
        return cls(of_row, sizes, *_strata(split, task), f"stratified, with {together} on one side")

    def by_stratum(self) -> list[Integers]:
        """For each class, the units in which it is the rarest class."""
        by_rarity = np.argsort(np.bincount(self.codes), kind="stable")
        rarest = np.full(len(self.sizes), len(by_rarity))
        np.minimum.at(rarest, self.of_row, np.argsort(by_rarity)[self.codes])
        strata = by_rarity[rarest]
        ends = np.cumsum(np.bincount(strata, minlength=len(by_rarity)))
        return np.split(np.argsort(strata, kind="stable"), ends[:-1])


def _assign(units: _Units, shares: Sequence[float]) -> Integers:
    """Each row's part. Where a class cannot be in all parts, earlier parts come first."""
    if len(units.sizes) < len(shares):
        raise UserError(
            f"{len(units.of_row):,} rows cannot be divided into {len(shares)} parts: equal texts "
            f"and groups stay together, which leaves {len(units.sizes)} to share out. "
            "Give more rows, or splits of your own."
        )
    wanted = np.outer(shares, np.bincount(units.codes))
    parts = np.full(len(units.sizes), -1)
    deficits = (wanted - _place_large(units, wanted, parts)).clip(min=1e-9)
    strata = units.by_stratum()
    owed = np.zeros(len(shares))
    for members, deficit in zip(strata, deficits.T, strict=True):
        free = members[parts[members] < 0]
        if len(free):
            owed = _allocate(free, units.sizes[free], deficit, owed, parts)
    present = np.zeros(wanted.shape, dtype=bool)
    present[parts[units.of_row], units.codes] = True
    for part, code in np.argwhere(~present):
        _move_smallest(
            strata[code], part, parts, units.sizes, may_empty=part == 0 and shares[0] > 0.5
        )
    for part in sorted(set(range(len(shares))) - set(np.unique(parts).tolist())):
        _move_smallest(np.arange(len(parts)), part, parts, units.sizes)
    return parts[units.of_row]


def _place_large(units: _Units, wanted: NDArray[np.float64], parts: Integers) -> Integers:
    """Put each large unit where it least skews the class shares; count what each part got."""
    is_large = units.sizes > max(1, len(units.of_row) / LARGE_UNIT)
    large, rows = np.flatnonzero(is_large), is_large[units.of_row]
    counts = np.zeros((len(large), wanted.shape[1]), dtype=np.int64)
    np.add.at(counts, (np.searchsorted(large, units.of_row[rows]), units.codes[rows]), 1)
    placed = np.zeros(wanted.shape, dtype=np.int64)
    # The largest go first, but only roughly, so that the seed still decides among similar sizes.
    for at in np.argsort(-np.log2(units.sizes[large]).astype(int), kind="stable"):
        part = np.argmin((placed + counts[at] / 2) / wanted @ counts[at])
        parts[large[at]] = part
        placed[part] += counts[at]
    return placed


def _allocate(
    members: Integers,
    sizes: Integers,
    deficit: NDArray[np.float64],
    owed: NDArray[np.float64],
    parts: Integers,
) -> NDArray[np.float64]:
    """Allocate units by largest remainder. The rounding error, `owed`, goes to the next class."""
    ideal = deficit / deficit.sum() * sizes.sum()
    quotas = np.floor(ideal + 1e-6)
    by_remainder = np.argsort(np.round(quotas - ideal - owed, 6), kind="stable")
    quotas[by_remainder[: int(sizes.sum() - quotas.sum())]] += 1
    parts[members] = np.searchsorted(np.cumsum(quotas), np.cumsum(sizes) - sizes / 2)
    return owed + ideal - np.bincount(parts[members], sizes, minlength=len(deficit))


def _move_smallest(
    members: Integers, part: int, parts: Integers, sizes: Integers, may_empty: bool = False
) -> None:
    """Move the smallest of `members` to `part`, from the part that has the most of them."""
    counts = np.bincount(parts[members], minlength=1)
    if counts.max() > (0 if may_empty else 1):
        spare = members[parts[members] == counts.argmax()]
        parts[spare[sizes[spare].argmin()]] = part


def _strata(split: Split, task: Task) -> tuple[list[str], Integers]:
    if split.labels is None:
        return [], np.zeros(len(split), dtype=np.int64)
    return task.strata(split.labels)


def _text_hashes(texts: Sequence[str]) -> Hashes:
    """Texts that differ only in case or outer spaces are equal to most models, and so here."""
    return _hashes(map(str.lower, map(str.strip, texts)))


def _hashes(values: Iterable[str]) -> Hashes:
    """Two checksums side by side: the same in every process, and far quicker than hashlib."""
    encoded = [value.encode("utf-8", "surrogatepass") for value in values]
    high = np.fromiter(map(zlib.crc32, encoded), np.uint64, len(encoded))
    low = np.fromiter(map(zlib.adler32, encoded), np.uint64, len(encoded))
    return high << np.uint64(32) | low


def _shuffled(keys: Hashes, seed: int) -> Hashes:
    """A seeded bijective hash: the finaliser of Steele, Lea and Flood's SplitMix64."""
    keys = keys + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ keys >> np.uint64(31)


def _linked(groups: Hashes, texts: Hashes) -> Hashes:
    """For each row, the smallest hash among the groups that shared texts connect to its own."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    names, group = np.unique(groups, return_inverse=True)
    _, first, text = np.unique(texts, return_index=True, return_inverse=True)
    shape = (len(names), len(names))
    links = coo_array((np.ones(len(group)), (group, group[first][text])), shape)
    _, component = connected_components(links, directed=False)
    _, least = np.unique(component, return_index=True)
    return names[least][component][group]


def _largest(keys: Hashes) -> int:
    return int(np.unique(keys, return_counts=True)[1].max(initial=0))
