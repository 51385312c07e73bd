"""The answer in plain sentences, each computed from the data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..results import Estimate, Pair
from ..suite.answers import Models
from ..suite.experiment import Experiment
from ..wording import interval, p_phrase, series, with_interval
from .cautions import Caution
from .classifier import Scores
from .exposure import Exposures
from .ranking import Standing


@dataclass(frozen=True)
class Verdict:
    experiment: Experiment
    split: str
    rankings: Mapping[str, Standing]
    models: Models
    scores: Mapping[str, Scores]
    exposures: Exposures
    cautions: Mapping[str, list[Caution]]

    @property
    def ranking(self) -> Standing:
        return self.rankings[self.split]

    @property
    def metric(self) -> str:
        return self.experiment.metrics[0].name

    def sentences(self) -> list[str]:
        leader = self.ranking.leader
        if leader is None:
            nobody = f"No classifier has a {self.metric} on {self.split}."
            return list(self._barred()) or [nobody]
        if self.split == "train":
            return [
                f"{leader} scores best on train, with {self._score(leader)}. Models that train "
                "have seen these rows, and pretrained ones may have, so this shows fit "
                "and not quality."
            ]
        rivals = self.ranking.rivals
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
        return self.scores[name][split or self.split].scores[self.metric]

    def _score(self, name: str) -> str:
        return f"{self.metric} {with_interval(self._estimate(name), 3)}"

    def _lead(self, leader: str, rivals: list[Pair]) -> Iterator[str]:
        where = self.split if self.experiment.dataset.folds is None else "the cross-validated rows"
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
        else:
            claim = f"is best on {where} with {self._score(leader)}, and its lead is real"
        yield f"{among}{leader} {claim}."
        if gap:
            yield f"It is ahead of {nearest.second} by {gap:.3f} ({self._evidence(nearest)})."
        if not nearest.significant and nearest.detectable:
            rows = len(self.experiment.dataset.splits[self.split])
            yield (
                f"These {rows:,} rows would reliably show a gap of {nearest.detectable:.3f} or "
                "more between the two."
            )

    def _evidence(self, pair: Pair) -> str:
        lead, pairs = pair.difference, len(self.ranking.pairs)
        if not self.experiment.metrics[0].higher_is_better and lead.low and lead.high:
            lead = Estimate(low=-lead.high, high=-lead.low)
        corrected = f" after correcting for {pairs} comparisons" if pairs > 1 else ""
        return f"{interval(lead, 3)}; {p_phrase(pair.p_adjusted)}{corrected}"

    def _barred(self) -> Iterator[str]:
        order, leader = self.ranking.order, self.ranking.leader
        for name in self.ranking.unverified:
            if leader is None or order.index(name) < order.index(leader):
                reason = (
                    self._leak(name)
                    if name in self.ranking.clean
                    else "is pretrained, and may have seen these rows. Say what it was trained on "
                    "with `trained_on` (`trained_on = []` for none of them)"
                )
                yield f"{name} has {self._score(name)}, but is not called the winner: it {reason}."

    def _leak(self, name: str) -> str:
        score, rows = self.ranking.clean[name], self.exposures[self.split][name].count
        clean = "" if score is None else f", and has {score:.3f} without the leaked ones"
        return f"was trained on {rows:,} of these rows{clean}"

    def _unranked(self) -> Iterator[str]:
        if unscored := [n for n in self.ranking.order if self._estimate(n).value is None]:
            yield f"Not ranked, for want of a {self.metric}: {series(unscored)}."
        if failed := [name for name, model in self.models.items() if model.failure]:
            yield f"{series(failed)} failed to run."

    def _suspect(self) -> Iterator[str]:
        for name in self.ranking.order:
            yield from (caution.verdict for caution in self.cautions[name] if caution.verdict)

    def _flattered(self, leader: str) -> Iterator[str]:
        if self.scores[leader][self.split].tuned:
            yield f"{leader} was tuned on {self.split}, which flatters this score."
        if leader in self.ranking.clean:
            yield f"{leader} {self._leak(leader)}."

    def _one_seed(self, names: list[str]) -> Iterator[str]:
        candidates = {name: self.models[name].candidate for name in names}
        if once := [n for n, c in candidates.items() if c.traits.random and len(c.seeds) == 1]:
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
            tuned = ", though it was tuned there" * self.scores[first]["dev"].tuned
            caveat = self._seen_dev(first) or tuned
            yield f"Dev and {self.split} disagree: on dev, {first} leads{caveat}."

    def _seen_dev(self, name: str) -> str:
        if name not in self.rankings["dev"].unverified:
            return ""
        was = "may have been" if self.exposures["dev"][name].unknown else "was"
        return f", though it {was} trained on rows of dev"
