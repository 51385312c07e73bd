"""How one classifier changed between two runs, and whether that is more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..analysis.examples import excerpt, some
from ..analysis.seeds import mean_score, share_correct
from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results import (
    ChangedRow,
    ChangedRows,
    ClassifierChange,
    Difference,
    Estimate,
    Outcome,
    Pair,
)
from ..wording import counted, with_interval
from .pairing import Side

ALPHA = 0.05
SHOWN_ROWS = 25
# Rows that could miss a change of this size are too few to vouch for a model.
WORTH_FINDING = 0.05
# The standard deviation of a score between seeds, assumed where one seed cannot show it. The
# second is for a run that differs in its seed alone, and is that of an erratic model.
SEED_SPREAD = 0.01
RESEEDED_SPREAD = 0.025
_NORMAL = NormalDist()
_Z, _Z_POWER = _NORMAL.inv_cdf(1 - ALPHA / 2), _NORMAL.inv_cdf(0.8)
_MORE_SEEDS = "Give both runs three or more seeds."


@dataclass(frozen=True, eq=False)
class Change:
    """A classifier's answers in both runs, and a test for each metric that both have."""

    name: str
    truth: Truth
    new: Side
    fits: tuple[list[Predicted], list[Predicted]]
    tests: list[tuple[BoundMetric, Pair]]
    seed_error: float

    @classmethod
    def of(
        cls, name: str, base: Side, new: Side, truth: Truth, metrics: Sequence[BoundMetric]
    ) -> "Change":
        before, after = (side.fits(name, truth.labels) for side in (base, new))
        tests = [
            (metric, pair)
            for metric in metrics
            for pair in stats.all_pairs(metric, truth, {"new": after, "base": before})
        ]
        unseen = 0.0
        if not _same_answers(before, after):
            unseen = _seed_error(name, base, new)
        return cls(name, truth, new, (before, after), tests, unseen)

    @property
    def unchanged(self) -> bool:
        return _same_answers(*self.fits)

    @property
    def test(self) -> Pair:
        """The one that decides."""
        return _widened(self.tests[0][1], self.seed_error)

    def record(self, p_adjusted: float) -> ClassifierChange:
        differences = [self._difference(metric, pair) for metric, pair in self.tests]
        outcome, verdict = self._judge(differences[0], p_adjusted)
        was_right, is_right = (share_correct(self.truth, fits) for fits in self.fits)
        return ClassifierChange(
            name=self.name,
            outcome=outcome,
            verdict=verdict,
            differences=differences,
            p_value=self.test.p_value,
            p_adjusted=p_adjusted,
            method=self.test.method,
            detectable=self.test.detectable,
            broken=self._rows((was_right > 0.5) & (is_right < 0.5), was_right=True),
            fixed=self._rows((was_right < 0.5) & (is_right > 0.5), was_right=False),
        )

    def _difference(self, metric: BoundMetric, pair: Pair) -> Difference:
        base, new = (mean_score(metric, self.truth, fits) for fits in self.fits)
        return Difference(
            metric=metric.name,
            higher_is_better=metric.higher_is_better,
            base=base,
            new=new,
            difference=_widened(pair, self.seed_error).difference,
        )

    def _judge(self, main: Difference, p_adjusted: float) -> tuple[Outcome, str]:
        rows = counted(len(self.truth.codes), "row")
        if self.unchanged:
            return "unchanged", f"{self.name} gives the same answers on all {rows}."
        figures = (
            f"{main.metric} went from {main.base:.4f} to {main.new:.4f}, a change of "
            f"{with_interval(main.difference, signed=True)}."
        )
        if p_adjusted < ALPHA:
            gained = ((main.difference.value or 0) > 0) == main.higher_is_better
            outcome: Outcome = "improved" if gained else "regressed"
            return outcome, f"{self.name} {outcome}: {figures}"
        unclear = f"{self.name} shows no clear change: {figures}"
        if self.test.p_value < ALPHA:
            return "no clear change", f"{unclear} Among several comparisons, that may be chance."
        if self.seed_error and self.tests[0][1].p_value < ALPHA:
            reason = "These fits differ, but one seed cannot tell a changed method from luck."
            return "no clear change", f"{unclear} {reason} {_MORE_SEEDS}"
        if (reach := self._reach()) > WORTH_FINDING:
            seeds = " and these seeds" * any(len(fits) > 1 for fits in self.fits)
            return "too few rows", (
                f"For {self.name}, {rows}{seeds} are too few to tell: {figures} "
                f"A change of up to {reach:.2f} could go unnoticed."
            )
        return "no clear change", unclear

    def _reach(self) -> float:
        """The largest change that these rows might well miss."""
        pair = self.tests[0][1]
        return pair.detectable or max(abs(pair.difference.low or 0), abs(pair.difference.high or 0))

    def _rows(self, changed: NDArray[np.bool], was_right: bool) -> ChangedRows:
        examples = []
        for row in some(np.flatnonzero(changed), SHOWN_ROWS):
            code = self.truth.codes[row]
            answers = [fit.codes[row] for fit in self.fits[was_right]]
            label = self.truth.labels[code]
            wrong = self.truth.labels[next(answer for answer in answers if answer != code)]
            examples.append(
                ChangedRow(
                    id=self.new.rows["id"][row].as_py(),
                    text=excerpt(self.new.rows["text"][row].as_py()),
                    label=label,
                    base=label if was_right else wrong,
                    new=wrong if was_right else label,
                )
            )
        return ChangedRows(count=int(changed.sum()), examples=examples)


def _same_answers(base: Sequence[Predicted], new: Sequence[Predicted]) -> bool:
    def same(a: Predicted, b: Predicted) -> bool:
        if a.probabilities is None or b.probabilities is None:
            return a.probabilities is b.probabilities and np.array_equal(a.codes, b.codes)
        close = np.allclose(a.probabilities, b.probabilities, rtol=0, atol=1e-6)
        return close and np.array_equal(a.codes, b.codes)

    return len(base) == len(new) and all(map(same, base, new))


def _seed_error(name: str, base: Side, new: Side) -> float:
    """The standard error that seeds add and the paired test cannot see, as a run has only one."""
    before, after = base.data.classifier(name), new.data.classifier(name)
    lone = sum(len(model.seeds) == 1 for model in (before, after))
    reseeded = (
        before.seeds != after.seeds
        and before.options | {"seeds": None} == after.options | {"seeds": None}
        and base.data.splits.get("train") == new.data.splits.get("train")
    )
    return (RESEEDED_SPREAD if reseeded else SEED_SPREAD) * lone**0.5


def _widened(pair: Pair, error: float) -> Pair:
    """`pair` with a further, independent standard error."""
    value, low, high = pair.difference.value, pair.difference.low, pair.difference.high
    if not error or value is None or low is None or high is None:
        return pair
    below, above = hypot(value - low, _Z * error), hypot(high - value, _Z * error)
    statistic = _Z * abs(value) / (below if value > 0 else above)
    return pair.model_copy(
        update={
            "difference": Estimate(value=value, low=value - below, high=value + above),
            "p_value": max(pair.p_value, 2 * _NORMAL.cdf(-statistic)),
            "detectable": hypot(pair.detectable or 0, (_Z + _Z_POWER) * error),
            "method": f"{pair.method}, widened for a single seed",
        }
    )
