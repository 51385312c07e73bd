"""The answer in plain sentences, each computed from the data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..results import ClassifierResult, Estimate, Pair, Ranking
from ..suite.experiment import Study
from ..wording import p_value, series
from .cautions import AT_CHANCE, MISMAPPED
from .leaks import Leak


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
    leaks: Mapping[str, Leak]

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
            return list(self._barred()) or [nobody]
        if self.split == "train":
            return [
                f"{leader} scores best on train, with {self._score(leader)}. Models that train "
                "have seen these rows, and those that came trained may have, so this shows fit "
                "and not quality."
            ]
        rivals = [
            pair
            for pair in self.ranking.pairs
            if pair.first == leader and pair.second not in self.ranking.unverified
        ]
        return [
            *self._lead(leader, rivals),
            *self._barred(),
            *self._unranked(),
            *self._suspect(),
            *self._flattered(leader),
            *self._one_seed([leader, *(pair.second for pair in rivals[:1])]),
            *self._agreement(leader, rivals),
        ]

    def _estimate(self, name: str, split: str | None = None) -> Estimate:
        return self.results[name].splits[split or self.split].scores[self.metric]

    def _score(self, name: str) -> str:
        estimate = self._estimate(name)
        return f"{self.metric} {estimate.value:.3f} ({_interval(estimate)})"

    def _lead(self, leader: str, rivals: list[Pair]) -> Iterator[str]:
        where = self.split if self.study.dataset.folds is None else "the cross-validated rows"
        if not rivals:
            yield f"{leader} has {self._score(leader)} on {where}."
            return
        nearest = rivals[0]
        gap, first = abs(nearest.difference.value or 0), self.ranking.order[0] == leader
        among = "" if first else "Of the models that can be judged on these rows, "
        standing = f"{'leads' if gap else 'shares the lead'} on {where} with {self._score(leader)}"
        if self.ranking.tied:
            tied = series(self.ranking.tied, "or")
            claim = f"{standing}, {'but' if gap else 'and'} cannot be told apart from {tied}"
        elif self._within_leak(leader, nearest):
            claim = f"{standing}, but rows that it has seen may explain that"
        else:
            claim = f"is best on {where} with {self._score(leader)}, and its lead is real"
        yield f"{among}{leader} {claim}."
        if gap:
            yield f"It is ahead of {nearest.second} by {gap:.3f} ({self._evidence(nearest)})."
        if not nearest.significant and nearest.detectable:
            rows = len(self.study.dataset.splits[self.split])
            yield (
                f"These {rows:,} rows would reliably show a gap of {nearest.detectable:.3f} or "
                "more between the two."
            )

    def _evidence(self, pair: Pair) -> str:
        sign = 1 if self.study.metrics[0].higher_is_better else -1
        p, pairs = p_value(pair.p_adjusted), len(self.ranking.pairs)
        corrected = f" after correcting for {pairs} comparisons" * (pairs > 1)
        return f"{_interval(pair.difference, sign)}; p {'= ' * p[0].isdigit()}{p}{corrected}"

    def _within_leak(self, leader: str, pair: Pair) -> bool:
        least = min(abs(pair.difference.low or 0), abs(pair.difference.high or 0))
        return leader in self.leaks and self.leaks[leader].explains(least)

    def _barred(self) -> Iterator[str]:
        order, leader = self.ranking.order, self.ranking.leader
        for name in self.ranking.unverified:
            if leader is None or order.index(name) < order.index(leader):
                reason = (
                    self._leak(name)
                    if name in self.leaks
                    else "came trained, and may have seen these rows. Say what it was trained on "
                    "with `trained_on` (`trained_on = []` for none of them)"
                )
                yield f"{name} has {self._score(name)}, but is not called the winner: it {reason}."

    def _leak(self, name: str) -> str:
        leak = self.leaks[name]
        clean = "" if leak.clean is None else f", and has {leak.clean:.3f} without the leaked ones"
        return f"was trained on {leak.rows:,} of these rows{clean}"

    def _unranked(self) -> Iterator[str]:
        if unscored := [n for n in self.ranking.order if self._estimate(n).value is None]:
            yield f"Not ranked, for want of a {self.metric}: {series(unscored)}."
        if failed := [name for name, result in self.results.items() if result.failure]:
            yield f"{series(failed)} failed to run."

    def _suspect(self) -> Iterator[str]:
        for name in self.ranking.order:
            if any(note.startswith(MISMAPPED) for note in self.results[name].notes):
                yield f"{name} would score far better with its labels mapped another way."
            if any(note.startswith(AT_CHANCE) for note in self.results[name].notes):
                yield f"{name} does no better than chance: its answers may be for other rows."

    def _flattered(self, leader: str) -> Iterator[str]:
        if self.results[leader].splits[self.split].tuned:
            yield f"{leader} was tuned on {self.split}, which flatters this score."
        if leader in self.leaks:
            yield f"{leader} {self._leak(leader)}."

    def _one_seed(self, names: list[str]) -> Iterator[str]:
        if once := [name for name in names if len(self.results[name].seeds) == 1]:
            yield (
                f"{series(once)} ran with one seed, so this speaks of "
                f"{'that fit' if len(once) == 1 else 'those fits'} alone; another seed may differ."
            )

    def _agreement(self, leader: str, rivals: list[Pair]) -> Iterator[str]:
        """Among the same contenders, whether or not each could lead on dev."""
        dev = self.rankings.get("dev")
        if self.split == "dev" or dev is None or not rivals or not rivals[0].difference.value:
            return
        contenders = {leader, *(pair.second for pair in rivals)}
        scores = {n: self._estimate(n, "dev").value for n in dev.order if n in contenders}
        if scores.get(leader) is None or len(scores) < 2:
            return
        first = next(iter(scores))
        if scores[first] == scores[leader]:
            yield f"Dev and {self.split} agree on the leader{self._seen_dev(leader)}."
        else:
            tuned = ", though it was tuned there" * self.results[first].splits["dev"].tuned
            caveat = self._seen_dev(first) or tuned
            yield f"Dev and {self.split} disagree: on dev, {first} leads{caveat}."

    def _seen_dev(self, name: str) -> str:
        if name not in self.rankings["dev"].unverified:
            return ""
        was = "was" if name in self.study.trained_on else "may have been"
        return f", though it {was} trained on rows of dev"
