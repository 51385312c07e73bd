"""Learning curves, and how many labelled rows it takes to match a pretrained model."""

import math
from collections.abc import Mapping
from itertools import pairwise

from .. import stats
from ..results import LearningPoint, Worth
from ..suite.answers import Answers
from ..suite.experiment import Experiment
from .classifier import Scores


def learning_curve(experiment: Experiment, model: Answers, scores: Scores) -> list[LearningPoint]:
    """The smaller train sizes and, last, the whole train split."""
    points = [
        LearningPoint(
            train_size=size,
            scores={
                split: stats.estimates(experiment.metrics, experiment.truths[split], fits)
                for split, fits in model.by_train_size[size].items()
            },
        )
        for size in sorted(model.by_train_size)
    ]
    if not points or model.train_rows is None:
        return []
    whole = {split: scores[split].scores for split in points[0].scores}
    return [*points, LearningPoint(train_size=model.train_rows, scores=whole)]


def worth_in_labels(
    experiment: Experiment,
    model: Answers,
    scores: Scores,
    curves: Mapping[str, list[LearningPoint]],
) -> list[Worth]:
    """For a pretrained or prompted model, against the `curves` of the models that are trained."""
    split, metric = experiment.headline or "", experiment.metrics[0]
    score = scores[split].scores[metric.name].value if split in scores else None
    if (model.candidate.traits.trains and not model.facts.prompt) or score is None:
        return []
    sign = 1 if metric.higher_is_better else -1
    worth = []
    for name, points in curves.items():
        curve = [
            (point.train_size, sign * value)
            for point in points
            if (value := point.scores[split][metric.name].value) is not None
        ]
        # A curve that does not rise cannot be interpolated.
        if curve and curve[-1][1] > curve[0][1]:
            worth.append(worth_on(name, curve, sign * score))
    return worth


def worth_on(against: str, curve: list[tuple[int, float]], score: float) -> Worth:
    """Where the curve first reaches `score`, by linear interpolation in log train size."""
    if score < curve[0][1]:
        return Worth(against=against, labels=curve[0][0], bound="fewer than")
    for (small, low), (large, high) in pairwise(curve):
        if low <= score <= high and high > low:
            size = small * (large / small) ** ((score - low) / (high - low))
            rounded = round(size, 1 - int(math.log10(size)))
            return Worth(against=against, labels=int(rounded), bound="about")
    return Worth(against=against, labels=curve[-1][0], bound="more than")
