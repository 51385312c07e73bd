"""Any metric on one fit, with the work that metrics have in common done once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from .folded import bins_of, folding_bias
from .metric_inputs import Floats, Influence, Scores
from .plain import Plain
from .sample import Sample, centred, unseen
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
        assert self.predicted.probabilities is not None
        return Scores(self.truth.codes, self.predicted.codes, self.predicted.probabilities)

    def value(self, metric: BoundMetric) -> float | None:
        if not self._can_answer(metric):
            return None
        function, takes = metric.metric.function, metric.metric.takes
        if takes == "counts":
            value = float(function(self.tally.total.only(metric.focus)))
        elif takes == "scores":
            influence = function(self.scores.only(metric.focus))
            value = np.nan if influence is None else float(influence.value)
        else:
            value = Plain(metric, self.truth, self.predicted).value()
        return value if np.isfinite(value) else None

    def sample(self, metric: BoundMetric) -> Sample | None:
        if not self._can_answer(metric):
            return None
        function, takes = metric.metric.function, metric.metric.takes
        if takes == "counts":
            return self.tally.sample(function, metric.focus)
        if takes == "scores":
            return sample_of(function(self.scores.only(metric.focus)), self.units)
        return Plain(metric, self.truth, self.predicted).sample(self.units)

    def gains_over(self, other: "Fit", metric: BoundMetric) -> Floats:
        """For a metric of counts: what each of its answers adds, against the other fit's."""
        return self.tally.gains_over(other.predicted.codes, metric.metric.function, metric.focus)

    def _can_answer(self, metric: BoundMetric) -> bool:
        able = self.predicted.probabilities is not None or not metric.needs_probabilities
        return able and len(self.truth.codes) > 0


def sample_of(influence: Influence | None, units: Units) -> Sample | None:
    if influence is None or not np.isfinite(influence.value):
        return None
    shift, variance = unseen(np.array([influence.surprise]))
    bins = None if influence.gaps is None else bins_of(influence.gaps, units)
    bias, error = (influence.bias, influence.bias_error) if bins is None else folding_bias(bins)
    deviations = centred(units.total(influence.changes))
    if units.of_row is not None and units.count > 1:
        # Sums of one-row changes fall short of what leaving out the whole unit would do.
        deviations /= 1 - np.bincount(units.of_row) / len(units.of_row)
    value, dof = float(influence.value), min(units.dof, influence.dof)
    return Sample(value, deviations, dof, bias, shift, variance, bins, error)


def samples_of(metric: BoundMetric, fits: Sequence[Fit]) -> list[Sample]:
    """A sample for each seed, or none at all if the metric is undefined for any."""
    samples = [sample for fit in fits if (sample := fit.sample(metric))]
    return samples if len(samples) == len(fits) else []
