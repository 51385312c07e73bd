"""Orders the classifiers on a split. The one place that decides the leader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..contract.metric import BoundMetric
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results import Estimate, Pair, Ranking
from ..suite.answers import Models, fits_on
from ..suite.experiment import Experiment
from .classifier import Scores
from .exposure import Exposure

Fits = Mapping[str, Sequence[Predicted]]


@dataclass(frozen=True)
class Standing:
    """A `Ranking` before it is put into words."""

    estimates: dict[str, Estimate]
    """The ranking metric on the rows that were ranked, the best first."""
    leader: str | None
    pairs: list[Pair]
    unknown: list[str]
    """Scored and compared, but pretrained on undeclared data, so they cannot lead."""
    memorised: Sequence[str] = ()
    """Neither ranked nor compared: too few of the rows are new to them."""
    unranked: Sequence[str] = ()
    """The metric is undefined for them."""
    removed: int = 0
    """How many leaked rows were left out, where they would have decided the ranking."""

    @property
    def best(self) -> str | None:
        """The leader or, if no classifier may lead, the one with the best score."""
        return self.leader or next(iter([*self.estimates, *self.memorised]), None)

    @property
    def rivals(self) -> list[Pair]:
        """The leader against each classifier that could have led, the nearest first."""
        return [p for p in self.pairs if p.first == self.leader and p.second not in self.unknown]

    @property
    def tied(self) -> list[str]:
        return [pair.second for pair in self.rivals if not pair.significant]

    def record(self, verdict: list[str]) -> Ranking:
        return Ranking(
            order=[*self.estimates, *self.memorised, *self.unranked],
            leader=self.leader,
            tied=self.tied,
            unverified=[*self.unknown, *self.memorised],
            unranked=list(self.unranked),
            removed=self.removed,
            clean=self.estimates if self.removed else {},
            pairs=self.pairs,
            verdict=verdict,
        )


def rank(
    experiment: Experiment,
    models: Models,
    split: str,
    exposures: Mapping[str, Exposure],
    scores: Mapping[str, Scores],
) -> Standing:
    """On all rows, unless those that no contender has seen give another answer."""
    metric, truth, fits = experiment.metrics[0], experiment.truths[split], fits_on(models, split)
    estimates = _best_first(metric, {n: scores[n][split].scores[metric.name] for n in fits})
    unranked = [name for name in fits if name not in estimates]
    if split == "train":
        return Standing(estimates, next(iter(estimates), None), [], [], unranked=unranked)

    def standing_without(memorised: list[str]) -> Standing:
        ranked = {name: score for name, score in estimates.items() if name not in memorised}
        standing = _compare(metric, truth, fits, ranked, exposures)
        return replace(standing, memorised=memorised, unranked=unranked)

    memorised = [name for name in estimates if exposures[name].mostly_own]
    others = [name for name in estimates if name not in memorised]
    standing = whole = standing_without(memorised)
    leaked = np.zeros(len(truth.codes), bool)
    while (wider := _leaked(standing, exposures, leaked)).sum() > leaked.sum():
        leaked, kept = wider, np.flatnonzero(~wider)
        truth_kept = truth.take(kept)
        fits_kept = {name: [fit.take(kept) for fit in fits[name]] for name in others}
        clean = {
            n: stats.estimates([metric], truth_kept, fits_kept[n])[metric.name] for n in others
        }
        if any(score.value is None for score in clean.values()):
            # Too few rows are left to define the metric.
            return standing_without([n for n in estimates if n in memorised or exposures[n].count])
        standing = _compare(metric, truth_kept, fits_kept, _best_first(metric, clean), exposures)
    if standing is whole or not _leaks_decide(whole, standing, exposures):
        return whole
    return replace(standing, memorised=memorised, unranked=unranked, removed=int(leaked.sum()))


def _leaked(
    standing: Standing, exposures: Mapping[str, Exposure], earlier: NDArray[np.bool]
) -> NDArray[np.bool]:
    """Adds the rows that repeat the dataset's training rows, or that a model in the tie has seen.

    A model that loses even with the help of its own leak takes no rows from the others.
    """
    leaked = earlier.copy()
    for name in standing.estimates:
        contends = name in (standing.leader, *standing.tied)
        leaked |= exposures[name].rows if contends else exposures[name].shared
    return leaked


def _best_first(metric: BoundMetric, estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
    """Without those that are undefined. Equal scores keep the suite's order."""
    values = {name: score.value for name, score in estimates.items() if score.value is not None}
    order = sorted(values, key=values.__getitem__, reverse=metric.higher_is_better)
    return {name: estimates[name] for name in order}


def _compare(
    metric: BoundMetric,
    truth: Truth,
    fits: Fits,
    estimates: dict[str, Estimate],
    exposures: Mapping[str, Exposure],
) -> Standing:
    unknown = [name for name in estimates if exposures[name].unknown]
    contenders = {name: fits[name] for name in estimates if name not in unknown}
    leader = next(iter(contenders), None)
    pairs = stats.all_pairs(metric, truth, contenders, leader)
    if unknown:
        # Their pairs are shown too, but must not weigh on the contenders' correction.
        decided = {(pair.first, pair.second): pair for pair in pairs}
        every = stats.all_pairs(metric, truth, {name: fits[name] for name in estimates})
        pairs = [decided.get((pair.first, pair.second), pair) for pair in every]
    return Standing(estimates, leader, pairs, unknown)


def _leaks_decide(whole: Standing, clean: Standing, exposures: Mapping[str, Exposure]) -> bool:
    def moved(pair: Pair) -> bool:
        """Its gap on the clean rows lies outside its interval on all of them."""
        first, second = (clean.estimates[name].value or 0 for name in (pair.first, pair.second))
        return not (pair.difference.low or 0) <= first - second <= (pair.difference.high or 0)

    return (
        whole.leader != clean.leader
        or set(whole.tied) != set(clean.tied)
        or any(map(moved, whole.pairs))
        or (whole.leader is not None and exposures[whole.leader].mostly)
    )
