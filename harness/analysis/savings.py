"""What a cheaper model could save: the cheapest that is tied with the leader, and cascades.

A cascade (Viola and Jones 2001; for language models, Chen, Zaharia and Zou 2023) lets a cheap model
answer the rows on which it is confident, and passes the others on.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..contract.predicted import Predicted
from ..contract.truth import Truth
from ..results import Cascade, Estimate
from ..suite.answers import Models
from ..suite.experiment import Experiment
from ..wording import dollars
from .exposure import Exposures, why_dev_is_unusable
from .prices import Price, prices
from .ranking import Standing

MAX_LOSS = 0.01
"""How far a cascade may fall behind the leader on dev, in the ranking metric."""
CUTS = 100


class _Pairing(NamedTuple):
    """The first seeds of a cheap model and of the leader, on one split."""

    truth: Truth
    cheap: Predicted
    leader: Predicted

    @property
    def confidence(self) -> NDArray[np.float64]:
        confidence = self.truth.task.confidence(self.cheap)
        assert confidence is not None
        return confidence

    def cascade(self, cut: float) -> Predicted:
        kept, cheap, leader = self.confidence >= cut, self.cheap, self.leader
        codes = np.where(kept, cheap.codes, leader.codes)
        if cheap.probabilities is None or leader.probabilities is None:
            return Predicted(codes)
        return Predicted(codes, np.where(kept[:, None], cheap.probabilities, leader.probabilities))


def cheapest_tied(standing: Standing, models: Models) -> Iterator[str]:
    """A sentence for the verdict, where a costly model is in the tie for the lead."""
    known, leader = prices(models), standing.leader
    tie = [name for name in (leader, *standing.tied) if name in known]
    if leader not in known or len(tie) < 2 or not any(known[name].costly for name in tie):
        return
    cheapest = min(tie, key=lambda name: known[name].order)
    if cheapest == leader:
        yield f"{leader} is also the cheapest of these."
        return
    (gap,) = [pair.difference for pair in standing.rivals if pair.second == cheapest]
    yield (
        f"The cheapest model that cannot be told apart from {leader} is {cheapest}, "
        f"{_saving(known[cheapest], known[leader])}; {_at_worst(gap)}."
    )


def _at_worst(gap: Estimate) -> str:
    if gap.low is None or gap.high is None or gap.low == gap.high:
        return "these rows cannot show how much worse it may be"
    # The end of the interval that lies on the leader's side, whichever way the metric runs.
    if not gap.value:
        worst = max(-gap.low, gap.high)
    elif gap.value > 0:
        worst = gap.high
    else:
        worst = -gap.low
    return f"it may be up to {worst:.3f} worse"


def _saving(cheap: Price, leader: Price) -> str:
    if cheap.dollars < leader.dollars:
        return f"at {dollars(cheap.dollars)} for 1,000 rows against {dollars(leader.dollars)}"
    ratio = leader.seconds / cheap.seconds
    return f"which is {ratio:,.{1 if ratio < 10 else 0}f} times as fast"


def cascades(
    experiment: Experiment, models: Models, standing: Standing, exposures: Exposures
) -> list[Cascade]:
    """For each model that is cheaper than a costly leader, with its cut chosen on dev alone."""
    known, leader, split = prices(models), standing.leader, experiment.headline or ""
    if leader not in known or not known[leader].costly or split == "dev" or standing.removed:
        return []

    def can_choose_on_dev(name: str) -> bool:
        # A model that its author tuned on dev is more often correct there than its confidence says.
        tuned = f"{experiment.plugin}/dev" in models[name].candidate.traits.tuned_on
        usable = "dev" in exposures and not why_dev_is_unusable(experiment, exposures, name)
        return "dev" in models[name].splits and usable and not tuned

    if not can_choose_on_dev(leader):
        return []
    found = []
    for name in (pair.second for pair in standing.rivals):
        if name in known and known[name].order < known[leader].order and can_choose_on_dev(name):
            dev, held_out = (
                _Pairing(
                    experiment.truths[s], models[name].splits[s][0], models[leader].splits[s][0]
                )
                for s in ("dev", split)
            )
            if (cut := _lowest_cut(experiment, dev)) is not None:
                found.append(_record(experiment, (name, leader), held_out, cut, known))
    return sorted(found, key=lambda cascade: -cascade.share)


def _lowest_cut(experiment: Experiment, dev: _Pairing) -> float | None:
    """The confidence down to which the cascade stays within `MAX_LOSS` of the leader."""
    metric = experiment.metrics[0]
    to_match = stats.score(metric, dev.truth, dev.leader)
    if dev.cheap.probabilities is None or to_match is None:
        return None
    sign, chosen = 1 if metric.higher_is_better else -1, None
    cuts = np.quantile(dev.confidence, np.arange(CUTS) / CUTS, method="lower")
    # It stops at the first cut that loses too much: a lower one could recover only by luck.
    for cut in np.unique(cuts)[::-1].tolist():
        score = stats.score(metric, dev.truth, dev.cascade(cut))
        if score is None or sign * (to_match - score) > MAX_LOSS:
            break
        chosen = cut
    return chosen


def _record(
    experiment: Experiment,
    names: tuple[str, str],
    held_out: _Pairing,
    cut: float,
    known: dict[str, Price],
) -> Cascade:
    metric, cascade = experiment.metrics[0], held_out.cascade(cut)
    fits = {"cascade": [cascade], "leader": [held_out.leader]}
    (pair,) = stats.all_pairs(metric, held_out.truth, fits)
    share = float(np.mean(held_out.confidence >= cut))
    cheap, leader = (known[name] for name in names)
    return Cascade(
        first=names[0],
        then=names[1],
        confidence=cut,
        max_loss=MAX_LOSS,
        share=share,
        score=stats.estimates([metric], held_out.truth, [cascade])[metric.name],
        difference=pair.difference,
        dollars_per_1k=cheap.dollars + (1 - share) * leader.dollars if leader.dollars else None,
        speed_up=leader.seconds / (cheap.seconds + (1 - share) * leader.seconds),
    )
