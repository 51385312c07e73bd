"""Scores one classifier on each split, and builds its record."""

import math
from collections.abc import Sequence

import numpy as np

from .. import stats
from ..results import ClassifierResult, Decisions, LearningPoint, SplitScores, Worth
from ..suite.answers import Answers
from ..suite.experiment import Experiment
from .cautions import Caution
from .exposure import Exposure, Exposures, why_dev_is_unusable

Scores = dict[str, SplitScores]
"""One classifier's, by split."""


def split_scores(experiment: Experiment, name: str, model: Answers, exposures: Exposures) -> Scores:
    return {
        split: _scores_on(experiment, model, split, exposures[split][name])
        for split in experiment.scored
        if split in model.splits
    }


def _scores_on(
    experiment: Experiment, model: Answers, split: str, exposure: Exposure
) -> SplitScores:
    traits, truth, fits = model.candidate.traits, experiment.truths[split], model.splits[split]
    scores = stats.estimates(experiment.metrics, truth, fits)
    by_seed = {
        metric.name: [stats.score(metric, truth, fit) for fit in fits]
        if len(fits) > 1
        else [scores[metric.name].value]
        for metric in experiment.metrics
    }
    chose_on_dev = (traits.trains and traits.uses_dev) or bool(model.trials)
    author_tuned = f"{experiment.plugin}/{split}" in traits.tuned_on
    return SplitScores(
        scores=scores,
        by_seed=by_seed,
        breakdown=stats.breakdown(truth, fits),
        seen=exposure.mostly,
        seen_rows=[] if split == "train" else np.flatnonzero(exposure.rows).tolist(),
        tuned=(split == "dev" and chose_on_dev) or author_tuned,
        truncated=model.truncated.get(split, 0),
    )


def classifier_result(
    experiment: Experiment,
    model: Answers,
    exposures: Exposures,
    scores: Scores,
    curve: list[LearningPoint],
    worth: list[Worth],
    cautions: Sequence[Caution],
) -> ClassifierResult:
    candidate, entry, facts = model.candidate, model.candidate.entry, model.facts
    notes = [caution.note for caution in cautions] + list(facts.notes)
    decisions = _decisions(experiment, model, scores)
    if decisions and (reason := why_dev_is_unusable(experiment, exposures, entry.name)):
        decisions = None
        notes.append(
            f"No temperature or threshold is recommended: they are chosen on dev, and {reason}."
        )
    return ClassifierResult(
        name=entry.name,
        plugin=entry.plugin.name,
        summary=entry.plugin.summary,
        options=dict(candidate.shown_options),
        trains=candidate.traits.trains,
        failure=model.failure,
        seeds=list(candidate.seeds) if candidate.traits.random else [],
        description=facts.description,
        base_model=facts.base_model,
        prompt=facts.prompt,
        parameters=facts.parameters,
        labels_seen=model.labels_seen,
        cost=model.cost,
        notes=notes,
        splits=scores,
        decisions=decisions,
        learning_curve=curve,
        worth=worth,
        weights=list(model.weights),
        history=[{k: v for k, v in row.items() if math.isfinite(v)} for row in facts.history],
        best_epoch=facts.best_epoch,
        trials=list(model.trials),
        exported=model.exported,
    )


def _decisions(experiment: Experiment, model: Answers, scores: Scores) -> Decisions | None:
    held_out = [split for split in scores if split != "train"]
    return stats.decide(
        experiment.metrics[0],
        {split: experiment.truths[split] for split in held_out},
        {split: model.splits[split][0] for split in held_out},
        experiment.settings.target_accuracy,
    )
