"""Scores the named slices of the headline split, and searches it for weak ones."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ... import stats
from ...contract.metric import BoundMetric
from ...contract.predicted import Codes, Predicted
from ...contract.truth import Truth
from ...results import Estimate, Slice, Weakness
from ...stats import Floats
from ...suite.answers import Models, fits_on
from ...suite.experiment import Experiment
from ...suite.slices import Selection, named_slices
from .candidates import MIN_ROWS, candidate_slices
from .error_test import ErrorTest

ALPHA = 0.05
# Half of the family-wise error rate goes to the named slices, and half to the search.
FAMILIES = 2
MAX_FOUND = 8
MAX_FOUND_PER_MODEL = 4
# The minimum effect size, as a ratio of error rates: with enough rows, anything is significant.
MIN_RATIO = 1.2


def score_slices(experiment: Experiment, answers: Models) -> list[Slice]:
    settings, metric, split = experiment.settings, experiment.metrics[0], experiment.headline or ""
    if not (models := fits_on(answers, split)):
        return []
    rows, truth = experiment.dataset.splits[split], experiment.truths[split]
    test = ErrorTest(rows.texts, truth, models)
    named = [
        part
        for part in named_slices(settings, experiment.name, rows)
        if part.origin == "declared" or MIN_ROWS <= len(part.rows) <= len(rows) - MIN_ROWS
    ]
    p_values = _adjusted(test, test.membership([part.rows for part in named]), len(named))
    tested = list(zip(named, p_values, strict=True))
    if settings.audit.find_slices:
        tested += search(test, candidate_slices(rows), tested)
    slices = []
    for part, adjusted in tested:
        weaknesses = dict(_weaknesses(test, part.rows, adjusted, models))
        if part.origin == "found" and not weaknesses:
            continue
        scores = {name: score_on(part.rows, metric, truth, fits) for name, fits in models.items()}
        slices.append(
            Slice(
                name=part.name,
                description=part.description,
                origin=part.origin,
                split=split,
                rows=len(part.rows),
                metric=metric.name,
                scores=scores,
                weak_for=list(weaknesses),
                weaknesses=weaknesses,
            )
        )
    return slices


def score_on(rows: Codes, metric: BoundMetric, truth: Truth, fits: Sequence[Predicted]) -> Estimate:
    if not len(rows):
        return Estimate()
    return stats.estimates([metric], truth.take(rows), [f.take(rows) for f in fits])[metric.name]


def _adjusted(test: ErrorTest, membership: Any, slices: int) -> Floats:
    """Bonferroni-adjusted p-values, over all slices and models; 1 below `MIN_RATIO`."""
    p_values = test.p_values(membership) * FAMILIES * slices * max(test.varies.sum(), 1)
    wrong, expected = membership @ test.errors, membership @ test.expected
    # What the slice's errors would be at the rate of the other rows.
    others = test.weights @ test.errors
    elsewhere = expected * (others - wrong) / np.maximum(others - expected, 1e-9)
    return np.where(wrong >= MIN_RATIO * elsewhere, np.minimum(p_values, 1), 1)


def search(
    test: ErrorTest, candidates: list[Selection], named: list[tuple[Selection, Floats]]
) -> list[tuple[Selection, Floats]]:
    """The weak candidates, the most significant first, with an adjusted p-value for each model."""
    tried = len(candidates)
    p_values = _adjusted(test, test.membership([part.rows for part in candidates]), tried)
    chosen: set[int] = set()
    for model in range(p_values.shape[1]):
        weak = np.flatnonzero(p_values[:, model] < ALPHA)
        known = [part.rows for part, adjusted in named if adjusted[model] < ALPHA]
        contenders = known + [candidates[index].rows for index in weak]
        picks = _distinct(test, contenders, model, tried) if len(weak) else []
        chosen.update(weak[pick - len(known)] for pick in picks if pick >= len(known))
    order = sorted(chosen, key=lambda index: (p_values[index].min(), index))
    return [(candidates[index], p_values[index]) for index in order[:MAX_FOUND]]


def _distinct(test: ErrorTest, slices: list[Codes], model: int, tried: int) -> Iterator[int]:
    """Greedily pick the most significant slice and remove its rows, so no weakness repeats."""
    for _ in range(MAX_FOUND_PER_MODEL):
        membership = test.membership(slices)
        p_values = _adjusted(test, membership, tried)[:, model]
        wrong, expected = (membership @ v[:, model] for v in (test.errors, test.expected))
        # The second key tells apart p-values too small for a float.
        best = int(np.lexsort([(expected - wrong) / np.sqrt(expected + 1e-9), p_values])[0])
        if p_values[best] >= ALPHA:
            return
        yield best
        left = np.ones(len(test.weights), bool)
        left[slices[best]] = False
        slices = [rows[left[rows]] for rows in slices]


def _weaknesses(
    test: ErrorTest, rows: Codes, adjusted: Floats, models: Iterable[str]
) -> Iterator[tuple[str, Weakness]]:
    if adjusted.min() < ALPHA:
        for name, p, inside, outside in zip(models, adjusted, *test.rates(rows), strict=True):
            if p < ALPHA and inside >= MIN_RATIO * outside:
                yield name, Weakness(error_rate=inside, elsewhere=outside, p_adjusted=p)
