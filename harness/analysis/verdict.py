"""The conclusion on one split in plain sentences, each computed from the data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..results import Estimate, Pair
from ..suite.answers import Models
from ..suite.experiment import Experiment
from ..wording import counted, interval, p_phrase, series, with_interval
from .cautions import Caution
from .classifier import Scores
from .exposure import Exposures
from .ranking import Standing
from .savings import cheapest_tied


@dataclass(frozen=True)
class Verdict:
    experiment: Experiment
    split: str
    standings: Mapping[str, Standing]
    models: Models
    scores: Mapping[str, Scores]
    exposures: Exposures
    cautions: Mapping[str, list[Caution]]

    @property
    def standing(self) -> Standing:
        return self.standings[self.split]

    @property
    def metric(self) -> str:
        return self.experiment.metrics[0].name

    @property
    def rows(self) -> int:
        return len(self.experiment.dataset.splits[self.split])

    @property
    def where(self) -> str:
        folds = self.experiment.dataset.folds is not None and self.split == "test"
        return "the cross-validated rows" if folds else self.split

    def sentences(self) -> list[str]:
        leader = self.standing.leader
        if leader is None:
            return [self._no_leader(), *self._barred(), *self._unranked(), *self._cautions()]
        if self.split == "train":
            return [
                f"{leader} scores best on train, with {self._score(leader)}. Models that train "
                "have seen these rows, and pretrained ones may have, so this shows fit and not "
                "quality."
            ]
        return [
            self._claim(leader),
            *self._gap(),
            *cheapest_tied(self.standing, self.models),
            *self._barred(),
            *self._unranked(),
            *self._cautions(),
            *self._optimism(leader),
            *self._one_seed(leader),
            *self._agreement(leader),
        ]

    def _estimate(self, name: str, split: str | None = None) -> Estimate:
        """On the rows that were ranked, if it was."""
        split = split or self.split
        whole = self.scores[name][split].scores[self.metric]
        return self.standings[split].estimates.get(name, whole)

    def _score(self, name: str) -> str:
        return f"{self.metric} {with_interval(self._estimate(name), 3)}"

    def _no_leader(self) -> str:
        if self.standing.memorised:
            return f"There is no winner on {self.where}: its rows repeat the training data."
        if self.standing.unknown:
            return f"There is no winner on {self.where}: pretrained models may have seen its rows."
        return f"No classifier is ranked by {self.metric} on {self.where}."

    def _claim(self, leader: str) -> str:
        standing, where, opening = self.standing, self.where, ""
        if standing.removed:
            opening = (
                f"Leaks decide the ranking on {where}, where {standing.removed:,} of the "
                f"{counted(self.rows, 'row')} repeat training texts: "
            )
            where = f"the other {self.rows - standing.removed:,}"
        elif memorised := [name for name in standing.memorised if self._outscores(name, leader)]:
            opening = f"Leaks decide the ranking on {where}: leaving out {series(memorised)}, "
            where = "these rows"
        elif any(self._outscores(name, leader) for name in standing.unknown):
            opening = "Of the models that can be judged on these rows, "
        score = f"on {where} with {self._score(leader)}"
        if not standing.rivals:
            return f"{opening}{leader} has {self._score(leader)} on {where}."
        if not standing.tied:
            return f"{opening}{leader} is best {score}, and its lead is real."
        tied = f"cannot be told apart from {series(standing.tied, 'or')}"
        if standing.rivals[0].difference.value:
            return f"{opening}{leader} leads {score}, but {tied}."
        return f"{opening}{leader} shares the lead {score}, and {tied}."

    def _outscores(self, name: str, leader: str) -> bool:
        gap = (self._estimate(name).value or 0) - (self._estimate(leader).value or 0)
        return gap >= 0 if self.experiment.metrics[0].higher_is_better else gap <= 0

    def _gap(self) -> Iterator[str]:
        """Against the nearest rival that is tied or, if none is, the nearest of all."""
        rivals = self.standing.rivals
        pair = next(
            (pair for pair in rivals if not pair.significant), rivals[0] if rivals else None
        )
        if pair is None:
            return
        if gap := abs(pair.difference.value or 0):
            yield f"It is ahead of {pair.second} by {gap:.3f} ({self._evidence(pair)})."
            if pair.difference.caution:
                yield f"Take that interval with care: {pair.difference.caution}."
        if pair.significant:
            return
        if pair.detectable:
            rows = counted(self.rows - self.standing.removed, "row")
            size = f"{pair.detectable:.3f} or more"
            yield f"These {rows} would reliably show a gap of {size} between the two."
        if pair.rows_needed:
            groups = self.experiment.truths[self.split].groups is not None
            how = ", in proportionally more groups," if groups else ""
            yield f"About {pair.rows_needed:,} labelled rows{how} would settle a gap of this size."
        elif (
            gap and max(len(self.models[n].candidate.seeds) for n in (pair.first, pair.second)) > 1
        ):
            yield "The spread between seeds hides a gap of this size: run more seeds to settle it."

    def _evidence(self, pair: Pair) -> str:
        lead = pair.difference
        if not self.experiment.metrics[0].higher_is_better:
            low, high = (None if end is None else -end for end in (lead.high, lead.low))
            lead = Estimate(low=low, high=high)
        corrections = {
            "none": "",
            "Holm": " after Holm's correction",
            "rank verification": " by rank verification",
        }
        correction = corrections[pair.correction] if len(self.standing.rivals) > 1 else ""
        return f"{interval(lead, 3)}; {p_phrase(pair.p_adjusted)}{correction}"

    def _barred(self) -> Iterator[str]:
        leader = self.standing.leader
        for name in self.standing.memorised:
            exposure = self.exposures[self.split][name]
            undefined = "" if exposure.mostly else ", and the others are too few to score it on"
            yield (
                f"{name} has {self._score(name)}, but is not ranked: it may have learnt "
                f"{exposure.count:,} of the {counted(self.rows, 'row')}{undefined}."
            )
        for name in self.standing.unknown:
            if leader is None or self._outscores(name, leader):
                yield (
                    f"{name} has {self._score(name)}, but is not called the winner: it is "
                    "pretrained, and may have seen these rows. Say what it was trained on with "
                    "`trained_on` (`trained_on = []` for none of them)."
                )

    def _unranked(self) -> Iterator[str]:
        for name in self.standing.unranked:
            lacking = any(fit.probabilities is None for fit in self.models[name].splits[self.split])
            if lacking and self.experiment.metrics[0].needs_probabilities:
                yield f"{name} is not ranked: {self.metric} needs probabilities, and it gives none."
            else:
                yield f"{name} is not ranked: its {self.metric} is undefined on these rows."
        if failed := [name for name, model in self.models.items() if model.failure]:
            yield f"{series(failed)} failed to run."

    def _cautions(self) -> Iterator[str]:
        for name, scores in self.scores.items():
            if self.split in scores:
                yield from (caution.verdict for caution in self.cautions[name] if caution.verdict)

    def _optimism(self, leader: str) -> Iterator[str]:
        if self.scores[leader][self.split].tuned:
            yield f"{leader} was tuned on {self.split}, so this score is optimistic."
        exposure = self.exposures[self.split][leader]
        if not self.standing.removed and (exposure.own.any() or exposure.notable):
            same = ", and leads without them too" if self.standing.rivals else ""
            yield f"{leader} may have learnt {exposure.count:,} of these rows{same}."

    def _one_seed(self, leader: str) -> Iterator[str]:
        names = [leader, *(pair.second for pair in self.standing.rivals[:1])]
        candidates = {name: self.models[name].candidate for name in names}
        if once := [n for n, c in candidates.items() if c.traits.random and len(c.seeds) == 1]:
            fits = "that fit" if len(once) == 1 else "those fits"
            yield (
                f"{series(once)} ran with one seed, so this speaks of {fits} alone; another seed "
                "may differ."
            )

    def _agreement(self, leader: str) -> Iterator[str]:
        """Among the same contenders, whether or not each could lead on dev."""
        rivals = self.standing.rivals
        if self.split == "dev" or "dev" not in self.standings:
            return
        if not rivals or not rivals[0].difference.value:
            return
        contenders = [n for n in (leader, *(p.second for p in rivals)) if "dev" in self.scores[n]]
        values = {name: self._estimate(name, "dev").value for name in contenders}
        on_dev = {name: value for name, value in values.items() if value is not None}
        if leader not in on_dev or len(on_dev) < 2:
            return
        pick = max if self.experiment.metrics[0].higher_is_better else min
        first = pick(on_dev, key=on_dev.__getitem__)
        if first == leader:
            yield f"Dev and {self.split} agree on the leader{self._seen_dev(leader)}."
        else:
            tuned = ", though it was tuned there" if self.scores[first]["dev"].tuned else ""
            caveat = self._seen_dev(first) or tuned
            yield f"Dev and {self.split} disagree: on dev, {first} leads{caveat}."

    def _seen_dev(self, name: str) -> str:
        dev = self.standings["dev"]
        if name in dev.memorised:
            return ", though it was trained on rows of dev"
        return ", though it may have been trained on rows of dev" if name in dev.unknown else ""
