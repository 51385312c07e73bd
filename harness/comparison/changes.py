"""How one classifier changed between two runs, and whether that is more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..analysis.examples import excerpt, some
from ..analysis.exposure import rows_to_judge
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

SHOWN_ROWS = 25
# Rows that could miss a change of this size are too few to vouch for a model.
WORTH_FINDING = 0.05


@dataclass(frozen=True, eq=False)
class Change:
    """A classifier's predictions in both runs, and a test for each metric that both have."""

    name: str
    truth: Truth
    new: Side
    fits: tuple[list[Predicted], list[Predicted]]
    tests: list[tuple[BoundMetric, Pair]]
    one_seed: bool
    """It has randomness, and one run or both fitted it only once."""
    rows: NDArray[np.intp]
    """Those of `new` that are compared: not those that either run may have learnt."""
    unchanged: bool

    @classmethod
    def of(
        cls, name: str, base: Side, new: Side, truth: Truth, metrics: Sequence[BoundMetric]
    ) -> "Change":
        before, after = (side.fits(name, truth.labels) for side in (base, new))
        unchanged, rows = _same_predictions(before, after), np.arange(len(truth.codes))
        if not unchanged:
            rows = rows_to_judge(base.seen(name) | new.seen(name))
            before, after = ([fit.take(rows) for fit in fits] for fits in (before, after))
            truth = truth.take(rows)
        tests = [
            (metric, pair)
            for metric in metrics
            for pair in stats.all_pairs(metric, truth, {"new": after, "base": before})
        ]
        one_seed = any(len(side.data.classifier(name).seeds) == 1 for side in (base, new))
        return cls(name, truth, new, (before, after), tests, one_seed, rows, unchanged)

    @property
    def leaked(self) -> int:
        return len(self.new.rows) - len(self.rows)

    @property
    def test(self) -> Pair:
        """The one that decides."""
        return self.tests[0][1]

    def record(self, corrected: Pair | None) -> ClassifierChange:
        """`corrected` is `test` after the correction among all that changed; None if it did not."""
        p_adjusted = corrected.p_adjusted if corrected else 1.0
        differences = [self._difference(metric, pair) for metric, pair in self.tests]
        outcome, verdict = self._judge(differences[0], p_adjusted)
        if self.leaked:
            verdict += f" That is without {counted(self.leaked, 'row')} that it may have learnt."
        if self.one_seed and not self.unchanged:
            verdict += " With one seed, this is about these two fits and not the method."
        was_correct, is_correct = (share_correct(self.truth, fits) for fits in self.fits)
        return ClassifierChange(
            name=self.name,
            outcome=outcome,
            verdict=verdict,
            differences=differences,
            p_value=self.test.p_value,
            p_adjusted=p_adjusted,
            method=self.test.method,
            detectable=corrected.detectable if corrected else None,
            broken=self._rows((was_correct > 0.5) & (is_correct < 0.5), was_correct=True),
            fixed=self._rows((was_correct < 0.5) & (is_correct > 0.5), was_correct=False),
        )

    def _difference(self, metric: BoundMetric, pair: Pair) -> Difference:
        base, new = (mean_score(metric, self.truth, fits) for fits in self.fits)
        return Difference(
            metric=metric.name,
            higher_is_better=metric.higher_is_better,
            base=base,
            new=new,
            difference=Estimate(value=0, low=0, high=0) if self.unchanged else pair.difference,
        )

    def _judge(self, main: Difference, p_adjusted: float) -> tuple[Outcome, str]:
        rows = counted(len(self.truth.codes), "row")
        if self.unchanged:
            return "unchanged", f"{self.name} gives the same predictions on all {rows}."
        figures = (
            f"{main.metric} went from {main.base:.4f} to {main.new:.4f}, a change of "
            f"{with_interval(main.difference, signed=True)}."
        )
        if p_adjusted < stats.ALPHA:
            gained = ((main.difference.value or 0) > 0) == main.higher_is_better
            outcome: Outcome = "improved" if gained else "regressed"
            return outcome, f"{self.name} {outcome}: {figures}"
        unclear = f"{self.name} shows no clear change: {figures}"
        if self.test.p_value < stats.ALPHA:
            return "no clear change", f"{unclear} Among several comparisons, that may be chance."
        if (undetected := self._undetected()) > WORTH_FINDING:
            seeds = " and these seeds" if any(len(fits) > 1 for fits in self.fits) else ""
            return "too few rows", (
                f"For {self.name}, {rows}{seeds} are too few to tell: {figures} "
                f"A change of up to {undetected:.2f} could go unnoticed."
            )
        return "no clear change", unclear

    def _undetected(self) -> float:
        """The largest change that these rows might well miss."""
        pair = self.test
        return pair.detectable or max(abs(pair.difference.low or 0), abs(pair.difference.high or 0))

    def _rows(self, changed: NDArray[np.bool], was_correct: bool) -> ChangedRows:
        examples = []
        for row in some(np.flatnonzero(changed), SHOWN_ROWS):
            fits = [fit.take(np.array([row])) for fit in self.fits[was_correct]]
            truth = self.truth.take(np.array([row]))
            mistake = next(fit for fit in fits if not truth.correct(fit)[0])
            label, wrong = (
                truth.task.decode(own.codes, truth.labels)[0] for own in (truth, mistake)
            )
            examples.append(
                ChangedRow(
                    id=self.new.rows["id"][self.rows[row]].as_py(),
                    text=excerpt(self.new.rows["text"][self.rows[row]].as_py()),
                    label=label,
                    base=label if was_correct else wrong,
                    new=wrong if was_correct else label,
                )
            )
        return ChangedRows(count=int(changed.sum()), examples=examples)


def _same_predictions(base: Sequence[Predicted], new: Sequence[Predicted]) -> bool:
    def same(a: Predicted, b: Predicted) -> bool:
        if a.probabilities is None or b.probabilities is None:
            return a.probabilities is b.probabilities and np.array_equal(a.codes, b.codes)
        close = np.allclose(a.probabilities, b.probabilities, rtol=0, atol=1e-6)
        return close and np.array_equal(a.codes, b.codes)

    return len(base) == len(new) and all(map(same, base, new))
