"""For each row of one list of texts, a row of another that it repeats, exactly or nearly."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...contract.predicted import Codes
from ...suite.diagnostics_schema import AuditSettings
from .near_duplicates import NONE, NearSearch

TRAINED_ON = "trained_on"
OTHER_FOLDS = "other folds"


@dataclass(frozen=True)
class Match:
    """For each row of `split`, the row of `source` that it repeats, or `NONE`."""

    split: str
    source: str
    rows: Codes
    exact: NDArray[np.bool]

    @property
    def found(self) -> NDArray[np.bool]:
        return self.rows != NONE


class TextIndex:
    """Each distinct text gets a number, and is sketched once however often it recurs."""

    def __init__(
        self,
        splits: Mapping[str, Sequence[str]],
        trained_on: Mapping[str, Sequence[str]],
        settings: AuditSettings,
    ) -> None:
        numbers: dict[str, int] = {}
        self.splits = {name: _numbered(texts, numbers) for name, texts in splits.items()}
        self._trained_on = {name: _numbered(texts, numbers) for name, texts in trained_on.items()}
        self.texts = list(numbers)
        del numbers
        self._search = None
        if settings.near_duplicates:
            self._search = NearSearch(self.texts, settings.similarity)

    def in_split(self, source: str, splits: Sequence[str]) -> Iterator[Match]:
        """Within `source` itself, a row matches only an earlier one."""
        others = [self.splits[split] for split in splits if split != source]
        first, alike = self._find(self.splits[source], others)
        for split in splits:
            numbers = self.splits[split]
            rows = first[numbers]
            if split == source:
                rows[rows == np.arange(len(rows))] = NONE
            yield Match(split, source, *_either(rows, alike[numbers]))

    def in_other_folds(self, folds: Codes) -> Match:
        numbers = self.splits["test"]
        rows, exact = np.full(len(folds), NONE), np.zeros(len(folds), bool)
        for fold in np.unique(folds):
            held, rest = folds == fold, np.flatnonzero(folds != fold)
            first, alike = self._find(numbers[rest], [numbers[held]])
            found, exact[held] = _either(first[numbers[held]], alike[numbers[held]])
            rows[held] = np.append(rest, NONE)[found]
        return Match("test", OTHER_FOLDS, rows, exact)

    def in_trained_on(self, classifier: str) -> Iterator[Match]:
        first, alike = self._find(self._trained_on[classifier], list(self.splits.values()))
        for split, numbers in self.splits.items():
            yield Match(split, TRAINED_ON, *_either(first[numbers], alike[numbers]))

    def _find(self, source: Codes, others: list[Codes]) -> tuple[Codes, Codes]:
        """For each text, the first row of `source` that is equal, and one that is only alike."""
        first = np.full(len(self.texts), len(source))
        np.minimum.at(first, source, np.arange(len(source)))
        first[first == len(source)] = NONE
        alike = np.full(len(self.texts), NONE)
        if self._search:
            own = source[first[source] == np.arange(len(source))]
            asked = np.zeros(len(self.texts), bool)
            for numbers in others:
                asked[numbers] = True
            members = np.concatenate([own, np.flatnonzero(asked & (first == NONE))])
            partners = self._search.partners(members, len(own))
            alike[members[partners != NONE]] = first[partners[partners != NONE]]
        return first, alike


def _numbered(texts: Sequence[str], numbers: dict[str, int]) -> Codes:
    return np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)


def _either(equal: Codes, alike: Codes) -> tuple[Codes, NDArray[np.bool]]:
    return np.where(equal == NONE, alike, equal), equal != NONE
