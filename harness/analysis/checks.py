"""Evaluates the suite's `[[checks]]`. One that cannot be evaluated does not pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results import Check, Estimate
from ..suite.answers import Models, fits_on
from ..suite.diagnostics_schema import CheckSettings
from ..suite.experiment import Experiment
from ..suite.slices import Selection, is_under, named_slices
from ..wording import counted, series, with_interval
from .behaviour import Graded
from .exposure import Exposures, rows_to_judge

# 0.8 of 5 rows must meet a floor of 0.8, whatever the rounding.
TOLERANCE = 1e-9


class Unevaluable(Exception):
    """Its message says why."""


@dataclass(frozen=True)
class Scope:
    """The rows of one check, and the predictions on them."""

    place: str
    truth: Truth | None = None
    fits: dict[str, Sequence[Predicted]] = field(default_factory=dict)
    problem: str = ""
    seen: dict[str, NDArray[np.bool]] = field(default_factory=dict)
    """By classifier, the rows that it may have learnt."""

    def take(self, rows: NDArray[np.integer], place: str) -> "Scope":
        assert self.truth is not None
        fits = {name: [fit.take(rows) for fit in seeds] for name, seeds in self.fits.items()}
        seen = {name: own[rows] for name, own in self.seen.items()}
        return Scope(place, self.truth.take(rows), dict(fits), seen=seen)


@dataclass
class Checker:
    experiment: Experiment
    models: Models
    exposures: Exposures
    tests: list[Graded]
    _slices: dict[str, list[Selection]] = field(default_factory=dict)

    def run(self) -> list[Check]:
        return [
            self._evaluate(check, scope, name)
            for check in self.experiment.settings.checks
            if check.applies_to(self.experiment.name)
            for scope in self._scopes(check)
            for name in self._classifiers(check)
        ]

    def _classifiers(self, check: CheckSettings) -> list[str]:
        """Those held to a check, less any that `--only` left out."""
        rival = check.not_worse_than
        if rival is not None and rival not in self.models:
            return []
        names = [name for name in check.classifier or self.models if name in self.models]
        names = [name for name in names if name != rival]
        if check.behaviour and not check.classifier:
            able = [name for name in names if not self.models[name].candidate.traits.stored]
            whole_suite = self.experiment.settings.classifiers_on(self.experiment.name)
            # Stored predictions cannot take a test. If the suite has nothing else, the check fails.
            if able or len(self.models) < len(whole_suite):
                return able
        return names

    def _scopes(self, check: CheckSettings) -> Iterator[Scope]:
        """One, or one for each value where the slice is a column's."""
        if check.behaviour:
            yield self._test_scope(check.behaviour)
            return
        split = check.split or self.experiment.headline or "test"
        if split not in self.experiment.scored:
            yield Scope(split, problem=f"the run scored no split named {split}")
            return
        # A check on train is about fit, so its rows all count.
        exposures = {} if split == "train" else self.exposures[split]
        seen = {name: exposure.rows for name, exposure in exposures.items()}
        whole = Scope(split, self.experiment.truths[split], fits_on(self.models, split), seen=seen)
        if check.slice is None:
            yield whole
            return
        parts = [part for part in self._slices_of(split) if is_under(part.name, check.slice)]
        if not any(len(part.rows) for part in parts):
            yield Scope(f"{split}, slice {check.slice}", problem="the slice has no rows")
        for part in parts:
            if len(part.rows):
                yield whole.take(part.rows, f"{split}, slice {part.name}")

    def _slices_of(self, split: str) -> list[Selection]:
        if split not in self._slices:
            rows = self.experiment.dataset.splits[split]
            self._slices[split] = named_slices(self.experiment.settings, self.experiment.name, rows)
        return self._slices[split]

    def _test_scope(self, name: str) -> Scope:
        """A test as a split whose true label is always to pass. Its parts are pooled."""
        place = f"behavioural test {name}"
        parts = [test for test in self.tests if is_under(test.probe.name, name)]
        rows = sum(len(test.probe.texts) for test in parts)
        if not rows:
            return Scope(place, problem="the perturbation changed no row")
        fits: dict[str, Sequence[Predicted]] = {
            model: [Predicted(np.concatenate([test.failed(model) for test in parts]).astype(int))]
            for model in self.models
            if all(model in test.answers for test in parts)
        }
        groups = parts[0].groups if len(parts) == 1 else None
        return Scope(place, Truth(("passed", "failed"), np.zeros(rows, np.int64), groups), fits)

    def _evaluate(self, check: CheckSettings, scope: Scope, classifier: str) -> Check:
        measure = self._measure(check)
        try:
            names = list(filter(None, [classifier, check.not_worse_than]))
            truth, judged, leaked = self._without_leaks(scope, names)
            if check.not_worse_than:
                passed, message = self._against_rival(check, truth, judged, classifier)
            else:
                score = self._score(check, truth, judged.fits[classifier])
                passed, message = _against_limit(check, measure, score, self._rows(check, truth))
            if leaked:
                message += f" That is without {counted(leaked, 'row')} that may have been learnt."
        except Unevaluable as reason:
            passed, message = False, f"It could not be evaluated: {reason}."
        name = f"{measure} {_condition(check)} on {scope.place}"
        if check.name:
            name = f"{check.name} ({scope.place})" if check.slice else check.name
        return Check(name=name, classifier=classifier, passed=passed, message=message)

    def _measure(self, check: CheckSettings) -> str:
        return check.rate if check.behaviour else check.metric or self.experiment.metrics[0].name

    def _metric(self, check: CheckSettings) -> BoundMetric:
        return self.experiment.metric("accuracy" if check.behaviour else self._measure(check))

    def _rows(self, check: CheckSettings, truth: Truth) -> str:
        """For a metric of one class, with that class and its rows."""
        rows, focus = counted(len(truth.codes), "row"), self._metric(check).focus
        if focus is None:
            return rows
        own = truth.task.indicators(truth.codes, len(truth.labels))[:, focus].sum()
        return f"{rows}, for the class {truth.labels[focus]!r}, which has {own:,} of them"

    def _without_leaks(self, scope: Scope, classifiers: list[str]) -> tuple[Truth, Scope, int]:
        """The rows that are new to these classifiers, and how many others there were."""
        truth = self._require(scope, classifiers)
        if not scope.seen:
            return truth, scope, 0
        kept = rows_to_judge(np.logical_or.reduce([scope.seen[name] for name in classifiers]))
        if not len(kept):
            exposed = [name for name in classifiers if scope.seen[name].any()]
            raise Unevaluable(f"{series(exposed)} may have learnt all of these rows")
        return truth.take(kept), scope.take(kept, scope.place), len(truth.codes) - len(kept)

    def _require(self, scope: Scope, classifiers: list[str]) -> Truth:
        for name in classifiers:
            if self.models[name].failure:
                raise Unevaluable(f"{name} failed")
            if scope.truth and name not in scope.fits:
                stored = self.models[name].candidate.traits.stored
                reason = ", being a file of predictions" if stored else ""
                raise Unevaluable(f"{name} gave no predictions on {scope.place}{reason}")
        if scope.truth is None:
            raise Unevaluable(scope.problem)
        return scope.truth

    def _score(self, check: CheckSettings, truth: Truth, fits: Sequence[Predicted]) -> Estimate:
        if check.behaviour:
            return stats.proportion(fits[0].codes == (check.max is not None), truth.groups)
        metric = self._metric(check)
        return stats.estimates([metric], truth, fits)[metric.name]

    def _against_rival(
        self, check: CheckSettings, truth: Truth, scope: Scope, classifier: str
    ) -> tuple[bool, str]:
        rival, metric = str(check.not_worse_than), self._metric(check)
        measure = "pass_rate" if check.behaviour else metric.name
        pairs = stats.all_pairs(metric, truth, {n: scope.fits[n] for n in (classifier, rival)})
        if not pairs or pairs[0].difference.value is None:
            raise Unevaluable(f"{measure} is undefined here for {classifier} or {rival}")
        behind = pairs[0].difference.value * (-1 if metric.higher_is_better else 1)
        figures = (
            f"Its {measure} minus that of {rival} is "
            f"{with_interval(pairs[0].difference, signed=True)} "
            f"on {self._rows(check, truth)}"
        )
        if behind <= TOLERANCE:
            return True, f"{figures}."
        if pairs[0].significant:
            return False, f"{figures}: significantly worse."
        if check.margin is not None and behind > check.margin + TOLERANCE:
            return False, f"{figures}: behind by more than the margin of {check.margin:g}."
        return True, f"{figures}: behind, but these rows are too few to tell that from chance."


def _condition(check: CheckSettings) -> str:
    if check.not_worse_than:
        return f"not worse than {check.not_worse_than}"
    return f"at most {check.max:g}" if check.min is None else f"at least {check.min:g}"


def _against_limit(
    check: CheckSettings, measure: str, score: Estimate, rows: str
) -> tuple[bool, str]:
    if score.value is None:
        raise Unevaluable(f"{measure} is undefined for this classifier on these rows")
    figures = f"{measure} is {with_interval(score)} on {rows}"
    if check.min is not None and score.value < check.min - TOLERANCE:
        return False, f"{figures}, below the floor of {check.min:g}."
    if check.max is not None and score.value > check.max + TOLERANCE:
        return False, f"{figures}, above the ceiling of {check.max:g}."
    return True, f"{figures}."
