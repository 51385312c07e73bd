"""How many labels a model that does not train is worth."""

import math
from itertools import pairwise

from ..results import ClassifierResult, Worth
from ..suite.experiment import Study


def with_worth(classifiers: list[ClassifierResult], study: Study) -> list[ClassifierResult]:
    if (split := study.headline) is None:
        return classifiers
    metric = study.metrics[0]
    sign = 1 if metric.higher_is_better else -1
    curves = {
        model.name: [
            (point.train_size, sign * value)
            for point in model.learning_curve
            if (value := point.scores[split][metric.name].value) is not None
        ]
        for model in classifiers
    }
    # A model that gains nothing from more labels is no yardstick.
    rising = {name: curve for name, curve in curves.items() if curve and curve[-1][1] > curve[0][1]}

    def valued(model: ClassifierResult) -> ClassifierResult:
        value = model.splits[split].scores[metric.name].value if split in model.splits else None
        if model.trains or value is None:
            return model
        worth = [worth_on(name, curve, sign * value) for name, curve in rising.items()]
        return model.model_copy(update={"worth": worth})

    return list(map(valued, classifiers))


def worth_on(against: str, curve: list[tuple[int, float]], score: float) -> Worth:
    """Where the curve first reaches `score`, drawn straight against the logarithm of size."""
    if score < curve[0][1]:
        return Worth(against=against, labels=curve[0][0], bound="fewer than")
    for (small, low), (large, high) in pairwise(curve):
        if low <= score <= high and high > low:
            size = small * (large / small) ** ((score - low) / (high - low))
            rounded = round(size, 1 - int(math.log10(size)))
            return Worth(against=against, labels=int(rounded), bound="about")
    return Worth(against=against, labels=curve[-1][0], bound="more than")
