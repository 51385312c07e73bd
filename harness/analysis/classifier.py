"""Scores one classifier on each split."""

import math
from collections.abc import Sequence

from .. import stats
from ..contract.predicted import Predicted
from ..execution.collect import Gathered
from ..results import ClassifierResult, LearningPoint, SplitScores
from ..suite.experiment import Study
from .cautions import cautions
from .runs import ModelRun


def classifier_result(study: Study, run: ModelRun, target_accuracy: float) -> ClassifierResult:
    if (gathered := run.gathered) is None:
        return run.known
    facts, answered = gathered.fit.facts, gathered.splits[None]
    splits = {
        split: _split_scores(study, run, split, answered[split], gathered.truncated[split])
        for split in study.scored
        if split in answered
    }
    held_out = [split for split in splits if split != "train"]
    decisions = stats.decide(
        study.metrics[0],
        {split: study.truths[split] for split in held_out},
        {split: answered[split][0] for split in held_out},
        target_accuracy,
    )
    found = {
        "description": facts.description,
        "base_model": facts.base_model,
        "parameters": facts.parameters,
        "labels_seen": gathered.labels_seen,
        "notes": [*cautions(study, run), *facts.notes],
        "splits": splits,
        "decisions": decisions,
        "learning_curve": _learning_curve(study, gathered, splits),
        "weights": gathered.fit.weights,
        "history": [{k: v for k, v in row.items() if math.isfinite(v)} for row in facts.history],
        "best_epoch": facts.best_epoch,
    }
    return run.known.model_copy(update=found)


def _split_scores(
    study: Study, run: ModelRun, split: str, fits: Sequence[Predicted], truncated: int
) -> SplitScores:
    traits, truth = run.candidate.traits, study.truths[split]
    scores = stats.estimates(study.metrics, truth, fits)
    by_seed = {
        metric.name: [stats.score(metric, truth, fit) for fit in fits]
        if len(fits) > 1
        else [scores[metric.name].value]
        for metric in study.metrics
    }
    chose_on_dev = (traits.trains and traits.uses_dev) or bool(run.known.trials)
    return SplitScores(
        scores=scores,
        by_seed=by_seed,
        breakdown=stats.breakdown(truth, fits),
        seen=split == "train" and traits.trains,
        tuned=(split == "dev" and chose_on_dev) or f"{study.plugin}/{split}" in traits.tuned_on,
        truncated=truncated,
    )


def _learning_curve(
    study: Study, gathered: Gathered, splits: dict[str, SplitScores]
) -> list[LearningPoint]:
    points = [
        LearningPoint(
            train_size=size,
            scores={
                split: stats.estimates(study.metrics, study.truths[split], fits)
                for split, fits in gathered.splits[size].items()
            },
        )
        for size in sorted(filter(None, gathered.splits))
    ]
    if not points or gathered.labels_seen is None:
        return []
    whole = {split: splits[split].scores for split in points[0].scores}
    return [*points, LearningPoint(train_size=gathered.labels_seen, scores=whole)]
