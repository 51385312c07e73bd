"""Orders the classifiers on a split. The one place that decides the leader."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .. import stats
from ..results import Pair, Ranking
from ..suite.answers import Models
from ..suite.experiment import Experiment
from .classifier import Scores
from .exposure import Exposure
from .seeds import mean_score


@dataclass(frozen=True)
class Standing:
    """A `Ranking` before it is put into words."""

    values: dict[str, float | None]
    """The ranking metric, the best first."""
    leader: str | None
    unverified: list[str]
    pairs: list[Pair]
    clean: dict[str, float | None]
    """For a classifier with rows of its own that it has seen: its score without them."""

    @property
    def order(self) -> list[str]:
        return list(self.values)

    @property
    def best(self) -> str | None:
        """The leader or, if no classifier may lead, the one with the best score."""
        return self.leader or next(iter(self.unverified), None)

    @property
    def rivals(self) -> list[Pair]:
        """The leader against each classifier that could have led, the nearest first."""
        return [p for p in self.pairs if p.first == self.leader and p.second not in self.unverified]

    @property
    def tied(self) -> list[str]:
        return [pair.second for pair in self.rivals if not pair.significant]

    def record(self, verdict: list[str]) -> Ranking:
        return Ranking(
            order=self.order,
            leader=self.leader,
            tied=self.tied,
            unverified=self.unverified,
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
    metric, truth = experiment.metrics[0], experiment.truths[split]
    values = {n: s[split].scores[metric.name].value for n, s in scores.items() if split in s}
    scored = {name: value for name, value in values.items() if value is not None}
    order = sorted(scored, key=scored.__getitem__, reverse=metric.higher_is_better)
    fits = {name: models[name].splits[split] for name in order}
    clean, unverified, leader = {}, list[str](), None
    for name in reversed(order):
        exposure, explained = exposures[name], False
        if split != "train" and exposure.own.any():
            kept = np.flatnonzero(~exposure.rows)
            clean[name] = score = mean_score(
                metric, truth.take(kept), [fit.take(kept) for fit in fits[name]]
            )
            sign = 1 if metric.higher_is_better else -1
            gain = 0 if score is None else sign * (scored[name] - score)
            margin = abs(scored[name] - scored[leader]) if leader else np.inf
            explained = exposure.mostly or 0 < gain >= margin
        if explained or (exposure.unknown and split in experiment.dataset.made):
            unverified.insert(0, name)
        else:
            leader = name
    pairs = [] if split == "train" else stats.all_pairs(metric, truth, fits)
    return Standing(
        {name: scored[name] for name in order} | values, leader, unverified, pairs, clean
    )
