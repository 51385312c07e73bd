"""Orders the classifiers on each split, and finds who leads and who is level with the leader."""

from collections.abc import Sequence

from .. import stats
from ..evidence import Evidence
from ..results import Audit, ClassifierResult, Ranking
from ..study import Study
from .verdict import Verdict


def rankings(
    study: Study, evidence: Evidence, classifiers: Sequence[ClassifierResult], audit: Audit
) -> dict[str, Ranking]:
    by_name = {result.name: result for result in classifiers}
    ranked = {split: _rank(study, evidence, by_name, split) for split in study.scored}
    return {
        split: ranking.model_copy(
            update={"verdict": Verdict(study, split, ranked, by_name, audit).sentences()}
        )
        for split, ranking in ranked.items()
    }


def _rank(
    study: Study, evidence: Evidence, results: dict[str, ClassifierResult], split: str
) -> Ranking:
    metric = study.metrics[0]
    values = {
        name: result.splits[split].scores[metric.name].value
        for name, result in results.items()
        if split in result.splits
    }
    scored = {name: value for name, value in values.items() if value is not None}
    order = sorted(scored, key=scored.__getitem__, reverse=metric.higher_is_better)
    unverified = [
        name
        for name in order
        if split in study.dataset.made
        and evidence.models[name].traits.pretrained
        and evidence.models[name].trained_on is None
    ]
    leader = next((name for name in order if name not in unverified), None)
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
