"""Notices where a model's scores may come from how it was set up, and not from the model."""

import numpy as np

from ..contract.labels import LabelMap
from ..contract.predicted import Codes
from ..suite.experiment import Study
from ..support.errors import UserError, listing
from .runs import ModelRun

FAR_BETTER = 0.1
MISMAPPED = "Its labels may be mapped wrongly"
AT_CHANCE = "Its answers may be for other rows"
# In standard errors: answers in a random order stray this far about once in 400 times.
CHANCE_ERRORS = 3


def cautions(study: Study, run: ModelRun) -> list[str]:
    mismatch = _better_mapping(study, run) or _at_chance(study, run)
    return list(filter(None, (_unreachable(study, run), mismatch, _one_answer_a_fold(study, run))))


def _unreachable(study: Study, run: ModelRun) -> str | None:
    assert run.gathered is not None
    labels = study.dataset.labels
    try:
        codes = LabelMap(labels, run.candidate.entry.common.labels).codes(run.gathered.fit.labels)
    except UserError:
        return None
    missing = [label for code, label in enumerate(labels) if code not in codes]
    return f"It can never answer {listing(missing)}: it has no such label." if missing else None


def _better_mapping(study: Study, run: ModelRun) -> str | None:
    """A sentence, if its answers under other names would be right far more often."""
    answered = run.gathered.splits[None] if run.gathered else {}
    split = next((split for split in study.scored if split in answered), None)
    if split is None or run.candidate.traits.trains:
        return None
    labels = study.dataset.labels
    truth = study.truths[split].codes
    shares = _shares(answered[split][0].codes, truth, len(labels))
    # Renaming a constant answer to the largest class gains too, and says nothing of the mapping.
    chance, reach = _chance(shares, len(truth))
    floor = 0 if shares.trace() < chance - reach else shares.sum(axis=0).max()
    to_beat = max(shares.trace(), floor) + max(FAR_BETTER, len(truth) ** -0.5)
    if shares.max(axis=1).sum() < to_beat:
        return None
    from scipy.optimize import linear_sum_assignment

    sources, targets = linear_sum_assignment(shares, maximize=True)
    if (best := shares[sources, targets].sum()) < to_beat:
        return None
    moves = [
        f"{labels[source]!r} as {labels[target]!r}"
        for source, target in zip(sources, targets, strict=True)
        if source != target and shares[source].any()
    ]
    return (
        f"{MISMAPPED}: reading {', '.join(moves[:4])}"
        f"{' and so on' * (len(moves) > 4)} would raise its accuracy on {split} from "
        f"{shares.trace():.3f} to {best:.3f}."
    )


def _at_chance(study: Study, run: ModelRun) -> str | None:
    """A sentence, if a file's answers are no better than they would be in any other order."""
    answered = run.gathered.splits[None] if run.gathered else {}
    for split in study.scored if run.candidate.traits.stored else ():
        if split not in answered:
            continue
        truth = study.truths[split].codes
        shares = _shares(answered[split][0].codes, truth, len(study.dataset.labels))
        chance, reach = _chance(shares, len(truth))
        varied = np.count_nonzero(shares.sum(axis=1)) > 1
        if varied and abs(shares.trace() - chance) <= reach < (1 - chance) / 2:
            return (
                f"{AT_CHANCE}: its accuracy on {split} is {shares.trace():.3f}, and in a random "
                f"order they would score {chance:.3f}. Check the file's order or ids; with a "
                "`text` column in it, harness checks them."
            )
    return None


def _chance(shares: np.ndarray, rows: int) -> tuple[float, float]:
    """The accuracy of these answers in a random order, and how far from it they could fall."""
    given, true = shares.sum(axis=1), shares.sum(axis=0)
    chance = float(given @ true)
    # As in the test of Cohen's kappa.
    variance = max(chance + chance**2 - (given * true) @ (given + true), 0) / rows
    return chance, CHANCE_ERRORS * variance**0.5 + 1e-9


def _one_answer_a_fold(study: Study, run: ModelRun) -> str | None:
    folds, answered = study.dataset.folds, run.gathered.splits[None] if run.gathered else {}
    if folds is None or "test" not in answered or not run.candidate.traits.trains:
        return None
    if (probabilities := answered["test"][0].probabilities) is None:
        return None
    _, first, fold = np.unique(folds, return_index=True, return_inverse=True)
    if np.ptp(probabilities, axis=0).any() and (probabilities == probabilities[first][fold]).all():
        return (
            "It gives all rows of a fold the same probabilities. Its pooled ROC and PR figures "
            "show only how the folds' classes differ, and can fall below chance."
        )
    return None


def _shares(predicted: Codes, truth: Codes, classes: int) -> np.ndarray:
    counts = np.bincount(predicted * classes + truth, minlength=classes * classes)
    return counts.reshape(classes, classes) / len(truth)
