"""Orders the classifiers on each split, and finds who leads and who is level with the leader."""

from collections.abc import Sequence

from .. import stats
from ..results import Audit, ClassifierResult, Ranking
from ..suite.experiment import Study
from .evidence import Evidence
from .leaks import Leak, leak_of
from .verdict import Verdict


def rankings(
    study: Study, evidence: Evidence, classifiers: Sequence[ClassifierResult], audit: Audit
) -> dict[str, Ranking]:
    by_name = {result.name: result for result in classifiers}
    leaks = {
        split: {c.name: leak for c in classifiers if (leak := leak_of(study, c, split, audit))}
        for split in study.scored
    }
    ranked = {s: _rank(study, evidence, by_name, s, leaks[s]) for s in study.scored}
    return {
        split: ranking.model_copy(
            update={"verdict": Verdict(study, split, ranked, by_name, leaks[split]).sentences()}
        )
        for split, ranking in ranked.items()
    }


def _rank(
    study: Study,
    evidence: Evidence,
    results: dict[str, ClassifierResult],
    split: str,
    leaks: dict[str, Leak],
) -> Ranking:
    metric = study.metrics[0]
    values = {
        name: result.splits[split].scores[metric.name].value
        for name, result in results.items()
        if split in result.splits
    }
    scored = {name: value for name, value in values.items() if value is not None}
    order = sorted(scored, key=scored.__getitem__, reverse=metric.higher_is_better)
    unverified: list[str] = []
    leader = None
    for name in reversed(order):
        answers, leak = evidence.models[name], leaks.get(name)
        unknown = answers.traits.pretrained and answers.trained_on is None
        margin = abs(scored[name] - scored[leader]) if leader else None
        explained = split != "train" and leak is not None and leak.explains(margin)
        if explained or (unknown and split in study.dataset.made):
            unverified.insert(0, name)
        else:
            leader = name
    fits = {name: evidence.models[name].splits[split] for name in order}
    pairs = [] if split == "train" else stats.all_pairs(metric, study.truths[split], fits)
    return Ranking(
        order=[*order, *(name for name in values if name not in scored)],
        leader=leader,
        tied=[
            pair.second
            for pair in pairs
            if pair.first == leader and not pair.significant and pair.second not in unverified
        ],
        unverified=unverified,
        pairs=pairs,
        verdict=[],
    )
