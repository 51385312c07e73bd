"""Texts that recur: within a split, across splits, in `trained_on`, or under several labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ...contract.predicted import Codes, encode
from ...contract.preprocessing import STRIPPING, preprocess
from ...results import Overlap, RowRef
from ...suite.answers import Models
from ...suite.experiment import Experiment
from ..examples import EXAMPLES, excerpt, row_ref, some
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
    classifier: str | None = None


class Duplicates:
    """Each distinct text gets a number, and is sketched once however often it recurs."""

    def __init__(self, experiment: Experiment, models: Models) -> None:
        self.dataset, settings = experiment.dataset, experiment.settings.audit
        splits = {name: split.texts for name, split in self.dataset.splits.items()}
        seen = {name: texts for name, m in models.items() if (texts := m.candidate.trained_on)}
        numbers: dict[str, int] = {}
        self.splits = {name: _numbered(texts, numbers) for name, texts in splits.items()}
        self.seen = {name: _numbered(texts, numbers) for name, texts in seen.items()}
        self.texts = list(numbers)
        del numbers
        self.blank = np.fromiter((not text.strip() for text in self.texts), bool, len(self.texts))
        self.search = None
        if settings.near_duplicates:
            # Texts that differ only in what some model never sees are the same to that model.
            used = [step for m in models.values() for step in m.candidate.entry.common.preprocess]
            steps = [step for step in STRIPPING if step in used]
            self.search = NearSearch(preprocess(self.texts, list(steps)), settings.similarity)
        self.matches = [*self._between_splits(), *self._between_folds(), *self._in_trained_on()]

    def overlaps(self) -> list[Overlap]:
        """Those that are not empty; repeats within a split come last."""
        found = [self._overlap(match) for match in self.matches if (match.rows != NONE).any()]
        return sorted(found, key=lambda overlap: overlap.split == overlap.source)

    def leaked(self, split: str, classifier: str | None = None) -> NDArray[np.bool]:
        """The rows that are in the training data or, given a classifier, in its `trained_on`."""
        sources = {TRAINED_ON} if classifier else {"train", OTHER_FOLDS} - {split}
        rows = np.zeros(len(self.splits[split]), bool)
        for match in self.matches:
            if (match.split, match.classifier) == (split, classifier) and match.source in sources:
                rows |= match.rows != NONE
        return rows

    def conflicts(self) -> tuple[int, list[list[RowRef]]]:
        """How many texts have more than one label, and for some of them a row of each label."""
        labelled = {n: s.labels for n, s in self.dataset.splits.items() if s.labels is not None}
        if not labelled:
            return 0, []
        codes = {name: encode(labels, self.dataset.labels) for name, labels in labelled.items()}
        one_label = np.full(len(self.texts), NONE)
        for name in labelled:
            one_label[self.splits[name]] = codes[name]
        torn = np.zeros(len(self.texts), bool)
        for name in labelled:
            numbers = self.splits[name]
            torn[numbers[one_label[numbers] != codes[name]]] = True
        texts = np.flatnonzero(torn & ~self.blank)
        return len(texts), [self._row_of_each_label(text, codes) for text in some(texts, 20)]

    def _row_of_each_label(self, text: int, codes: dict[str, Codes]) -> list[RowRef]:
        places: dict[int, tuple[str, int]] = {}
        for name, labels in codes.items():
            rows = np.flatnonzero(self.splits[name] == text)
            for label, first in zip(*np.unique(labels[rows], return_index=True), strict=True):
                places.setdefault(label, (name, rows[first]))
        return [row_ref(self.dataset, *place) for place in places.values()][:EXAMPLES]

    def _between_splits(self) -> Iterator[Match]:
        """Each split against itself and against those before it, train being the first."""
        names = sorted(self.splits, key=lambda name: name != "train")
        for position, source in enumerate(names):
            later = names[position:]
            first, alike = self._find(self.splits[source], [self.splits[n] for n in later[1:]])
            for split in later:
                numbers = self.splits[split]
                rows = first[numbers]
                if split == source:
                    rows[rows == np.arange(len(rows))] = NONE
                yield Match(split, source, *_either(rows, alike[numbers]))

    def _between_folds(self) -> Iterator[Match]:
        folds = self.dataset.folds
        if folds is None:
            return
        numbers = self.splits["test"]
        rows, exact = np.full(len(folds), NONE), np.zeros(len(folds), bool)
        for fold in np.unique(folds):
            held, rest = folds == fold, np.flatnonzero(folds != fold)
            first, alike = self._find(numbers[rest], [numbers[held]])
            found, exact[held] = _either(first[numbers[held]], alike[numbers[held]])
            rows[held] = np.append(rest, NONE)[found]
        yield Match("test", OTHER_FOLDS, rows, exact)

    def _in_trained_on(self) -> Iterator[Match]:
        for classifier, seen in self.seen.items():
            first, alike = self._find(seen, list(self.splits.values()))
            for split, numbers in self.splits.items():
                yield Match(split, TRAINED_ON, *_either(first[numbers], alike[numbers]), classifier)

    def _find(self, source: Codes, others: list[Codes]) -> tuple[Codes, Codes]:
        """For each text, the first row of `source` that is equal, and one that is only alike."""
        first = np.full(len(self.texts), len(source))
        np.minimum.at(first, source, np.arange(len(source)))
        first[first == len(source)] = NONE
        alike = np.full(len(self.texts), NONE)
        if self.search:
            own = source[first[source] == np.arange(len(source))]
            asked = np.zeros(len(self.texts), bool)
            for numbers in others:
                asked[numbers] = True
            members = np.concatenate([own, np.flatnonzero(asked & (first == NONE))])
            partners = self.search.partners(members, len(own))
            alike[members[partners != NONE]] = first[partners[partners != NONE]]
        return first, alike

    def _overlap(self, match: Match) -> Overlap:
        near = np.flatnonzero((match.rows != NONE) & ~match.exact)
        shown = chain(some(np.flatnonzero(match.exact), 3), some(near, 3))
        return Overlap(
            split=match.split,
            source=match.source,
            classifier=match.classifier,
            exact=int(match.exact.sum()),
            near=len(near),
            examples=[
                (row_ref(self.dataset, match.split, row), self._source_row(match, match.rows[row]))
                for row in shown
            ],
        )

    def _source_row(self, match: Match, row: int) -> RowRef:
        if match.classifier:
            text = excerpt(self.texts[self.seen[match.classifier][row]])
            return RowRef(split=TRAINED_ON, id=str(row), text=text, label=None)
        split = match.split if match.source == OTHER_FOLDS else match.source
        return row_ref(self.dataset, split, row)


def _numbered(texts: Sequence[str], numbers: dict[str, int]) -> Codes:
    return np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)


def _either(equal: Codes, alike: Codes) -> tuple[Codes, NDArray[np.bool]]:
    return np.where(equal == NONE, alike, equal), equal != NONE
