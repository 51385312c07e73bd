"""Texts that recur: within a split, across splits, in `trained_on`, or under several labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.predicted import Codes, encode
from ...contract.preprocessing import preprocess
from ...results import Overlap, RowRef
from ...suite.answers import Answers, Models
from ...suite.experiment import Experiment
from ..examples import EXAMPLES, excerpt, row_ref, some
from .matching import OTHER_FOLDS, TRAINED_ON, Match, TextIndex
from .near_duplicates import NONE


class Duplicates:
    """Texts are matched as they stand, and again as each classifier's `preprocess` leaves them."""

    def __init__(self, experiment: Experiment, models: Models) -> None:
        self.dataset, self._settings = experiment.dataset, experiment.settings.audit
        self._trained_on = {
            n: texts for n, m in models.items() if (texts := m.candidate.trained_on)
        }
        splits = {name: split.texts for name, split in self.dataset.splits.items()}
        index = TextIndex(splits, self._trained_on, self._settings)
        self.splits, self.texts = index.splits, index.texts
        self.blank = np.fromiter((not text.strip() for text in self.texts), bool, len(self.texts))

        # Each split is matched with itself and with those before it, train being the first.
        names = sorted(splits, key=lambda name: name != "train")
        shared = [m for at, source in enumerate(names) for m in index.in_split(source, names[at:])]
        if self.dataset.folds is not None:
            shared.append(self._in_other_folds(index, splits["test"], []))
        self._matches: dict[str | None, list[Match]] = {None: shared}
        """By classifier, the matches that are its alone. None has those of the dataset."""
        by_steps: dict[tuple[object, ...], list[Match]] = {}
        for name, model in models.items():
            self._matches[name] = (
                list(index.in_trained_on(name)) if name in self._trained_on else []
            )
            if not (steps := model.candidate.entry.common.preprocess) or model.failure:
                continue
            plain = name not in self._trained_on and not model.preprocessed
            key = (*steps, model.learns_from_train) if plain else (id(model),)
            if key not in by_steps:
                by_steps[key] = list(self._after_preprocessing(name, model))
            self._matches[name] = [self._with_earlier(name, match) for match in by_steps[key]]

    def _after_preprocessing(self, name: str, model: Answers) -> Iterator[Match]:
        if not (model.learns_from_train or name in self._trained_on):
            return
        splits: Mapping[str, Sequence[str]] = model.preprocessed
        raw, prepared = self._trained_on.get(name, ()), model.preprocessed_trained_on
        if not splits:
            # The steps are all built in. A user's own have run in the classifier's worker.
            steps = model.candidate.entry.common.preprocess
            splits = {n: preprocess(split.texts, steps) for n, split in self.dataset.splits.items()}
            prepared = preprocess(raw, steps)
        # The `trained_on` files may hold the texts from before the steps, or from after them.
        index = TextIndex(splits, {name: [*prepared, *raw]}, self._settings)
        for match in index.in_trained_on(name) if raw else ():
            yield replace(match, rows=np.where(match.found, match.rows % len(raw), NONE))
        if model.learns_from_train and "train" in splits:
            yield from index.in_split("train", [split for split in splits if split != "train"])
        if model.learns_from_train and self.dataset.folds is not None:
            built_in = [] if model.preprocessed else model.candidate.entry.common.preprocess
            yield self._in_other_folds(index, splits["test"], built_in)

    def _in_other_folds(self, index: TextIndex, scored: Sequence[str], steps: list[Any]) -> Match:
        """Rows that `sample` leaves unscored are still trained on, so they are searched too."""
        whole = self.dataset.unsampled or self.dataset
        assert whole.folds is not None
        if whole is self.dataset:
            return index.in_other_folds(whole.folds)
        pool = whole.splits["test"]
        picked = encode(self.dataset.splits["test"].ids, pool.ids)
        texts = np.array(preprocess(pool.texts, steps), object)
        texts[picked] = scored
        match = TextIndex({"test": texts.tolist()}, {}, self._settings).in_other_folds(whole.folds)
        return replace(match, rows=match.rows[picked], exact=match.exact[picked])

    def _with_earlier(self, name: str, match: Match) -> Match:
        """A match of preprocessed texts: joined to the classifier's own, or less the dataset's."""
        if match.source != TRAINED_ON:
            rows = np.where(self.leaked(match.split), NONE, match.rows)
            return replace(match, rows=rows, exact=match.exact & (rows != NONE))
        (raw,) = [earlier for earlier in self._matches[name] if earlier.split == match.split]
        rows = np.where(raw.found, raw.rows, match.rows)
        return replace(match, rows=rows, exact=raw.exact | match.exact)

    def overlaps(self) -> list[Overlap]:
        """Those that are not empty; repeats within a split come last."""
        found = [
            self._overlap(match, classifier)
            for classifier, matches in self._matches.items()
            for match in matches
            if match.found.any()
        ]
        return sorted(found, key=lambda overlap: overlap.split == overlap.source)

    def leaked(self, split: str, classifier: str | None = None) -> NDArray[np.bool]:
        """The rows that repeat a training row or, given a classifier, that do for it alone."""
        sources = {"train", OTHER_FOLDS, TRAINED_ON} - {split}
        rows = np.zeros(len(self.splits[split]), bool)
        for match in self._matches[classifier]:
            if match.split == split and match.source in sources:
                rows |= match.found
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

    def _overlap(self, match: Match, classifier: str | None) -> Overlap:
        near = np.flatnonzero(match.found & ~match.exact)
        shown = chain(some(np.flatnonzero(match.exact), 3), some(near, 3))
        return Overlap(
            split=match.split,
            source=match.source,
            classifier=classifier,
            exact=int(match.exact.sum()),
            near=len(near),
            examples=[
                (row_ref(self.dataset, match.split, row), self._source_row(match, row, classifier))
                for row in shown
            ],
        )

    def _source_row(self, match: Match, row: int, classifier: str | None) -> RowRef:
        twin = match.rows[row]
        if classifier and match.source == TRAINED_ON:
            text = excerpt(self._trained_on[classifier][twin])
            return RowRef(split=TRAINED_ON, id=str(twin), text=text, label=None)
        split = match.split if match.source == OTHER_FOLDS else match.source
        data = self.dataset.unsampled if match.source == OTHER_FOLDS else None
        return row_ref(data or self.dataset, split, twin)
