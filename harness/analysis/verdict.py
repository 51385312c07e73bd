"""The answer in plain sentences, each computed from the data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..results import Audit, ClassifierResult, Estimate, Pair, Ranking
from ..study import Study
from .cautions import MISMAPPED


def _names(names: Sequence[str], word: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {word} {names[-1]}"


def _interval(estimate: Estimate, sign: int = 1) -> str:
    if estimate.low is None or estimate.high is None:
        return "no interval"
    low, high = sorted((sign * estimate.low, sign * estimate.high))
    return f"95% interval {low:z.3f} to {high:z.3f}"


@dataclass(frozen=True)
class Verdict:
    study: Study
    split: str
    rankings: Mapping[str, Ranking]
    results: Mapping[str, ClassifierResult]
    audit: Audit

    @property
    def ranking(self) -> Ranking:
        return self.rankings[self.split]

    @property
    def metric(self) -> str:
        return self.study.metrics[0].name

    def sentences(self) -> list[str]:
        leader = self.ranking.leader
        if leader is None:
            nobody = f"No classifier has a {self.metric} on {self.split}."
            return list(self._unverified()) or [nobody]
        if self.split == "train":
            return [
                f"{leader} scores best on train, with {self._score(leader)}. Models that train "
                "have seen these rows, so this shows fit and not quality."
            ]
        rivals = [
            pair
            for pair in self.ranking.pairs
            if pair.first == leader and pair.second not in self.ranking.unverified
        ]
        return [
            *self._lead(leader, rivals),
            *self._unverified(),
            *self._mismapped(),
            *self._flattered(leader),
            *self._one_seed([leader, *(pair.second for pair in rivals[:1])]),
            *self._agreement(leader),
        ]

    def _score(self, name: str) -> str:
        estimate = self.results[name].splits[self.split].scores[self.metric]
        return f"{self.metric} {estimate.value:.3f} ({_interval(estimate)})"

    def _lead(self, leader: str, rivals: list[Pair]) -> Iterator[str]:
        where = self.split if self.study.dataset.folds is None else "the cross-validated rows"
        if not rivals:
            yield f"{leader} has {self._score(leader)} on {where}."
            return
        nearest, tied = rivals[0], self.ranking.tied
        sign = 1 if self.study.metrics[0].higher_is_better else -1
        gap = abs(nearest.difference.value or 0)
        p_value = "p < 0.001" if nearest.p_adjusted < 0.001 else f"p = {nearest.p_adjusted:.2g}"
        if len(self.ranking.pairs) > 1:
            p_value += f" after correcting for {len(self.ranking.pairs)} comparisons"
        margin = f"by {gap:.3f} ({_interval(nearest.difference, sign)}; {p_value})"
        if tied:
            yield (
                f"{leader} {'leads' if gap else 'shares the lead'} on {where} with "
                f"{self._score(leader)}, but cannot be told apart from {_names(tied, 'or')}."
            )
        else:
            yield f"{leader} is best on {where} with {self._score(leader)}, and its lead is real."
        if gap:
            yield f"It is ahead of {nearest.second} {margin}."
        if not nearest.significant and nearest.detectable:
            rows = len(self.study.dataset.splits[self.split])
            yield (
                f"These {rows:,} rows would reliably show a gap of {nearest.detectable:.3f} or "
                "more between the two."
            )

    def _unverified(self) -> Iterator[str]:
        order, leader = self.ranking.order, self.ranking.leader
        for name in self.ranking.unverified:
            if leader is None or order.index(name) < order.index(leader):
                yield (
                    f"{name} has {self._score(name)}, but is not called the winner: it came "
                    "trained, and may have seen these rows. Say what it was trained on with "
                    "`trained_on` (`trained_on = []` for none of them)."
                )

    def _mismapped(self) -> Iterator[str]:
        for name in self.ranking.order:
            if any(note.startswith(MISMAPPED) for note in self.results[name].notes):
                yield f"{name} would score far better with its labels mapped another way."

    def _flattered(self, leader: str) -> Iterator[str]:
        if self.results[leader].splits[self.split].tuned:
            yield f"{leader} was tuned on {self.split}, which flatters this score."
        for overlap in self.audit.overlaps:
            if (overlap.split, overlap.classifier) == (self.split, leader) and overlap.exact:
                clean = self._clean(leader)
                yield f"{leader} was trained on {overlap.exact:,} of these rows{clean}."

    def _clean(self, name: str) -> str:
        for clean in self.audit.clean:
            score = clean.scores.get(self.metric, Estimate()).value
            if (clean.split, clean.classifier) == (self.split, name) and score is not None:
                return f"; without the leaked rows it has {self.metric} {score:.3f}"
        return ""

    def _one_seed(self, names: list[str]) -> Iterator[str]:
        if once := [name for name in names if len(self.results[name].seeds) == 1]:
            yield (
                f"{_names(once)} ran with one seed, so this speaks of "
                f"{'that fit' if len(once) == 1 else 'those fits'} alone; another seed may differ."
            )

    def _agreement(self, leader: str) -> Iterator[str]:
        dev = self.rankings.get("dev")
        if self.split == "dev" or dev is None or leader not in dev.order or len(dev.order) < 2:
            return
        if dev.leader == leader:
            yield f"Dev and {self.split} agree on the leader."
        elif dev.leader:
            yield f"Dev and {self.split} disagree: on dev, {dev.leader} leads."
