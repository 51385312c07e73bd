"""Any metric on one fit, with the work that metrics have in common done once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from .metric_inputs import Floats, Influence, Scores
from .plain_metrics import bootstrap, plain_score
from .sample import NEGLIGIBLE, Sample, jackknife, squares
from .tally import Tally
from .units import Units


@dataclass(frozen=True)
class Fit:
    truth: Truth
    predicted: Predicted
    units: Units

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.truth.codes, self.predicted.codes, len(self.truth.labels), self.units)

    @cached_property
    def scores(self) -> Scores:
        truth, fit = self.truth, self.predicted
        assert fit.probabilities is not None
        return Scores(truth.codes, fit.codes, fit.probabilities, task=truth.task)

    @cached_property
    def ranks(self) -> Floats:
        """The rank of each probability within its class's column, with ties broken at random."""
        shuffled = np.random.default_rng(0).permutation(len(self.truth.codes))
        order = np.argsort(self.scores.probabilities[shuffled], axis=0, kind="stable")
        return shuffled[order].argsort(axis=0) / len(shuffled)

    def value(self, metric: BoundMetric) -> float | None:
        if not self._can_answer(metric):
            return None
        if metric.metric.takes == "counts":
            value = float(metric.metric.function(self.tally.total.only(metric.focus)))
        elif metric.metric.takes == "scores":
            value = float(found.value) if (found := self._influence(metric)) else np.nan
        else:
            value = plain_score(metric, self.truth, self.predicted)
        return value if np.isfinite(value) else None

    def sample(self, metric: BoundMetric, resamples: int) -> Sample | None:
        if not self._can_answer(metric):
            return None
        if metric.metric.takes == "counts":
            return self.tally.sample(metric.metric.function, metric.focus)
        if metric.metric.takes == "scores":
            return sample_of(self._influence(metric), self.units)
        return bootstrap(metric, self.predicted, self.units, resamples)

    def _influence(self, metric: BoundMetric) -> Influence | None:
        scores = self.scores if metric.focus is None else replace(self.scores, focus=metric.focus)
        return metric.metric.function(scores)

    def _can_answer(self, metric: BoundMetric) -> bool:
        able = self.predicted.probabilities is not None or not metric.needs_probabilities
        return able and len(self.truth.codes) > 0


def sample_of(influence: Influence | None, units: Units) -> Sample | None:
    if influence is None or not np.isfinite(influence.value):
        return None
    deviations, bias = jackknife(influence.changes)
    bias_bound = influence.bias_bound
    if units.of_row is not None:
        of_rows = squares(deviations) + NEGLIGIBLE
        # Sums of one-row changes fall short of what leaving out the whole unit would do.
        left = np.maximum(len(units.of_row) - np.bincount(units.of_row), 1) / len(units.of_row)
        deviations, _ = jackknife(units.total(influence.changes) / left)
        bias_bound *= max(squares(deviations) / of_rows, 1) ** 0.5
    value, dof = float(influence.value), min(units.dof, influence.dof)
    if_wrong = np.array([influence.surprise])
    caution = "noise may inflate the ECE" if bias_bound**2 > squares(deviations) else None
    return Sample(value, deviations, dof, np.zeros(1), if_wrong, bias, bias_bound, caution=caution)


def mean_sample(metric: BoundMetric, fits: Sequence[Fit], resamples: int) -> Sample | None:
    """Over the seeds; None if the metric is undefined for any."""
    samples = [sample for fit in fits if (sample := fit.sample(metric, resamples))]
    return Sample.mean(samples) if samples and len(samples) == len(fits) else None
