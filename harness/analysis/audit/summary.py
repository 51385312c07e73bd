"""The data audit: what about the rows themselves could mislead."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import chdtrc

from ... import stats
from ...contract.truth import Truth
from ...results import Audit, BalanceShift, CleanScores, Estimate
from ...suite.answers import Models
from ...suite.experiment import Experiment
from ..exposure import Exposures
from .duplicates import Duplicates
from .suspects import find_suspects

SHORTEST_LIMIT = 50
LENGTHS_COMPARED = 10


def audit_data(
    experiment: Experiment, models: Models, duplicates: Duplicates, exposures: Exposures
) -> Audit:
    conflicts, conflict_examples = duplicates.conflicts()
    suspects = find_suspects(experiment, models, exposures)
    empty = {name: int(duplicates.blank[rows].sum()) for name, rows in duplicates.splits.items()}
    # A Counter's unary plus drops the zeros.
    truncated = {name: +Counter(m.truncated) for name, m in models.items()}
    return Audit(
        shifts=balance_shifts(experiment.truths),
        overlaps=duplicates.overlaps(),
        clean=list(_clean_scores(experiment, models, duplicates, exposures)),
        conflicts=conflicts,
        conflict_examples=conflict_examples,
        empty=+Counter(empty),
        cut_off=+Counter(_cut_off(duplicates)),
        truncated={name: counts for name, counts in truncated.items() if counts},
        suspects=suspects.listed,
        suspect_count=suspects.count,
        confident_suspects=suspects.confident,
        suspect_models=suspects.models,
    )


def balance_shifts(truths: Mapping[str, Truth]) -> list[BalanceShift]:
    """Each labelled split's class shares against train's."""
    others = [name for name in truths if name != "train"] if "train" in truths else []
    return [_shift(name, truths["train"], truths[name], len(others)) for name in others]


def _shift(split: str, train: Truth, truth: Truth, tests: int) -> BalanceShift:
    """A chi-squared test, with counts shrunk for groups as by Rao and Scott (1981)."""
    counts = np.array([np.bincount(t.codes, minlength=len(t.labels)) for t in (train, truth)])
    before, after = counts / counts.sum(axis=1, keepdims=True)
    table = counts[:, counts.any(axis=0)] / [[_design_effect(train)], [_design_effect(truth)]]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    p_value = float(chdtrc(max(table.shape[1] - 1, 1), ((table - expected) ** 2 / expected).sum()))
    moved = int(np.abs(after - before).round(12).argmax())
    if len(truth.labels) == 2 and truth.positive is not None:
        moved = truth.positive
    return BalanceShift(
        split=split,
        distance=np.abs(after - before).sum() / 2,
        p_value=p_value,
        significant=p_value * tests < 0.05,
        label=truth.labels[moved],
        train_share=before[moved],
        share=after[moved],
    )


def _design_effect(truth: Truth) -> float:
    """How much the likeness of labels within groups widens the variance of the class shares."""
    shares = np.bincount(truth.codes) / len(truth.codes)
    if truth.groups is None or shares.max() == 1:
        return 1.0
    sizes = np.bincount(truth.groups)
    cells = np.unique(truth.groups * len(shares) + truth.codes, return_counts=True)[1]
    # The sum over groups and classes of (count - size * share) ** 2, without the dense table.
    squares = (
        (cells**2).sum()
        - 2 * (sizes[truth.groups] * shares[truth.codes]).sum()
        + (sizes**2).sum() * (shares**2).sum()
    )
    return max(1.0, squares / (len(truth.codes) * (1 - (shares**2).sum())))


def _cut_off(duplicates: Duplicates) -> dict[str, int]:
    """Texts cut at a limit pile up at the greatest length, or just under it once trimmed."""
    lengths = np.fromiter(map(len, duplicates.texts), np.int64, len(duplicates.texts))
    # The splits' texts are numbered before those of `trained_on`.
    known = lengths[: 1 + max(numbers.max() for numbers in duplicates.splits.values())]
    limit = known.max()
    shorter = known[known < limit - 1]
    if limit < SHORTEST_LIMIT or np.count_nonzero(np.bincount(shorter)) < LENGTHS_COMPARED:
        return {}
    usual = (shorter >= limit - 1 - LENGTHS_COMPARED).sum() / LENGTHS_COMPARED
    if (known == limit).sum() < 5 * (usual + 1):
        return {}
    return {name: int((lengths[n] >= limit - 1).sum()) for name, n in duplicates.splits.items()}


def _clean_scores(
    experiment: Experiment, models: Models, duplicates: Duplicates, exposures: Exposures
) -> Iterator[CleanScores]:
    """Rows that are in train go for every classifier, so that their clean scores compare."""
    metrics = experiment.metrics
    for split in experiment.scored:
        truth, in_train = experiment.truths[split], duplicates.leaked(split)
        for name, model in models.items():
            kept = np.flatnonzero(~(in_train | exposures[split][name].rows))
            if split == "train" or split not in model.splits or len(kept) == len(in_train):
                continue
            fits = [fit.take(kept) for fit in model.splits[split]]
            scores = dict.fromkeys((metric.name for metric in metrics), Estimate())
            yield CleanScores(
                split=split,
                classifier=name,
                removed=len(in_train) - len(kept),
                rows=len(kept),
                scores=stats.estimates(metrics, truth.take(kept), fits) if len(kept) else scores,
            )
