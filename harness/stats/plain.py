"""Resampling for a metric that is a plain function of label names or probabilities."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..support.errors import UserError
from .metric_inputs import Floats
from .sample import Sample, centred, unseen
from .tally import confusion_cells
from .units import Units

HALVES = 100
HALVES_IF_LARGE, LARGE = 25, 100_000


@dataclass(frozen=True)
class Plain:
    metric: BoundMetric
    truth: Truth
    fit: Predicted

    def value(self) -> float:
        """The score, or NaN where there is none."""
        if not self.metric.metric.per_class:
            return self._call(None)
        focus = self.metric.focus
        present = [c for c in np.unique(self.truth.codes).tolist() if focus in (None, c)]
        return float(np.mean([self._call(label) for label in present])) if present else np.nan

    def _call(self, focus: int | None) -> float:
        try:
            with warnings.catch_warnings():
                # Resamples that lack a class would set off one warning each.
                warnings.simplefilter("ignore")
                result = self.metric.metric.function(*self._arguments(focus))
        except Exception as error:
            if isinstance(error, ValueError | ZeroDivisionError) and self._lacks_a_class():
                return np.nan
            raise UserError(f"The metric {self.metric.name!r} raised {error!r}.") from error
        if result is not None and (np.ndim(result) or np.asarray(result).dtype.kind not in "biuf"):
            raise UserError(
                f"The metric {self.metric.name!r} returned a {type(result).__name__}. "
                "It must return one number, or None where there is no score."
            )
        return np.nan if result is None else float(result)

    def _arguments(self, focus: int | None) -> tuple[Any, ...]:
        labels, probabilities = self.truth.labels, self.fit.probabilities
        names: NDArray[Any] = np.array(labels)
        if focus is not None:
            names = np.arange(len(labels)) == focus
        if not self.metric.needs_probabilities:
            return names[self.truth.codes], names[self.fit.codes]
        assert probabilities is not None
        if focus is not None:
            return names[self.truth.codes], probabilities[:, focus].copy()
        return names[self.truth.codes], probabilities.copy(), list(labels)

    def _lacks_a_class(self) -> bool:
        sides = [self.truth.codes] + ([] if self.metric.needs_probabilities else [self.fit.codes])
        return any(len(np.unique(codes)) < len(self.truth.labels) for codes in sides)

    def _on(self, rows: NDArray[Any]) -> float:
        if not len(rows):
            return np.nan
        truth = Truth(self.truth.labels, self.truth.codes[rows])
        fit = self.fit if self.metric.needs_probabilities else Predicted(self.fit.codes)
        return Plain(self.metric, truth, fit.take(rows)).value()

    def sample(self, units: Units) -> Sample | None:
        value = self.value()
        if not np.isfinite(value):
            return None
        shift, variance = unseen(np.array([self._with_a_bad_row() - value]))
        few_cells = len(self.truth.labels) ** 2 <= HALVES and not self.metric.needs_probabilities
        if few_cells and units.of_row is None:
            return Sample(value, centred(self._changes(value)), units.dof, 0, shift, variance)
        halves = self._on_halves(units)
        defined = np.isfinite(halves)
        usable = int(defined.sum())
        mean = float(halves[defined].mean()) if usable else value
        # Half of the units stray from the whole as far as the whole does from the population.
        deviations = np.where(defined, halves - mean, 0) / np.sqrt(max(usable - 1, 1))
        dof = 1 / (1 / units.dof + 1 / max(usable - 1, 1))
        return Sample(value, deviations, dof, mean - value, shift, variance)

    def _changes(self, value: float) -> Floats:
        """The exact jackknife: the rows of one confusion cell all make the same change."""
        true, _, cell = confusion_cells(self.truth.codes, self.fit.codes, len(self.truth.labels))
        rows = np.arange(len(cell))
        without = [self._on(np.delete(rows, np.argmax(cell == c))) for c in range(len(true))]
        changes = value - np.array(without)
        return np.where(np.isfinite(changes), changes, 0)[cell]

    def _on_halves(self, units: Units) -> Floats:
        """The score on random halves of the units, the same ones for every fit."""
        random = np.random.default_rng(0)
        scores = []
        for _ in range(HALVES if len(self.truth.codes) <= LARGE else HALVES_IF_LARGE):
            kept = random.permutation(units.count) < units.count // 2
            rows = np.flatnonzero(kept if units.of_row is None else kept[units.of_row])
            scores.append(self._on(rows))
        return np.array(scores)

    def _with_a_bad_row(self) -> float:
        """The score with one more row, of the rarest class but answered as one of another."""
        codes, labels = self.truth.codes, self.truth.labels
        support = np.bincount(codes)
        rarest = int(np.where(support > 0, support, len(codes) + 1).argmin())
        label = rarest if self.metric.focus is None else self.metric.focus
        wrong = (label + 1) % len(labels)
        probabilities = self.fit.probabilities if self.metric.needs_probabilities else None
        if probabilities is not None:
            even = np.full(len(labels), 0.1 / len(labels))
            probabilities = np.vstack([probabilities, even + 0.9 * (np.arange(len(even)) == wrong)])
        fit = Predicted(np.append(self.fit.codes, wrong), probabilities)
        return Plain(self.metric, Truth(labels, np.append(codes, label)), fit).value()
