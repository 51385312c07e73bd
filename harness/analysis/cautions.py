"""Notices where a model's scores may come from how it was set up, and not from the model."""

import math
from dataclasses import dataclass

import numpy as np

from ..contract.predicted import NO_ANSWER, Codes
from ..stats import ALPHA
from ..suite.answers import Answers
from ..suite.experiment import Experiment
from ..support.errors import UserError, listing
from ..wording import counted

MIN_GAIN_FROM_MAPPING = 0.1
# In standard errors: answers in a random order stray this far about once in 400 times.
CHANCE_ERRORS = 3


@dataclass(frozen=True)
class Caution:
    note: str
    """For the model's card."""
    verdict: str | None = None
    """A sentence for the verdict, if it matters that much."""


def find_cautions(experiment: Experiment, model: Answers) -> list[Caution]:
    if model.failure:
        return []
    found = (
        _unreachable(experiment, model),
        _unanswered(experiment, model),
        _better_mapping(experiment, model) or _at_chance(experiment, model),
        _one_answer_a_fold(experiment, model),
    )
    return list(filter(None, found))


def _unreachable(experiment: Experiment, model: Answers) -> Caution | None:
    labels = experiment.dataset.labels
    try:
        codes = model.candidate.entry.common.label_map(experiment.dataset).predicted_codes(
            model.own_labels
        )
    except UserError:
        return None
    if missing := [label for code, label in enumerate(labels) if code not in codes]:
        return Caution(f"It can never answer {listing(missing)}: it has no such label.")
    return None


def _unanswered(experiment: Experiment, model: Answers) -> Caution | None:
    split = next((split for split in experiment.scored if split in model.splits), None)
    if split is None or not (rows := int((model.splits[split][0].codes == NO_ANSWER).sum())):
        return None
    what = f"gave no answer on {counted(rows, f'{split} row')}, scored as wrong."
    return Caution(f"It {what}", f"{model.candidate.entry.name} {what}")


def _better_mapping(experiment: Experiment, model: Answers) -> Caution | None:
    """If its predictions under other label names would be correct far more often."""
    split = next((split for split in experiment.scored if split in model.splits), None)
    if split is None or model.candidate.traits.trains:
        return None
    labels = experiment.dataset.labels
    truth = experiment.truths[split].codes
    shares = _shares(model.splits[split][0].codes, truth, len(labels))
    # Renaming a constant answer to the largest class gains too, and says nothing of the mapping.
    chance, half_width = _chance(shares, len(truth))
    floor = 0 if shares.trace() < chance - half_width else shares.sum(axis=0).max()
    # What the best of all mappings can gain by luck: Hoeffding (1963), with a union bound.
    luck = math.sqrt((math.lgamma(len(labels) + 1) - math.log(ALPHA)) / (2 * len(truth)))
    to_beat = max(shares.trace(), floor) + max(MIN_GAIN_FROM_MAPPING, luck)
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
    listed = ", ".join(moves[:4]) + (" and so on" if len(moves) > 4 else "")
    return Caution(
        f"Its labels may be mapped wrongly: reading {listed} would raise its accuracy on {split} "
        f"from {shares.trace():.3f} to {best:.3f}.",
        f"{model.candidate.entry.name} would score far better with its labels mapped another way.",
    )


def _at_chance(experiment: Experiment, model: Answers) -> Caution | None:
    """If a file's answers are no better than they would be in any other order."""
    for split in experiment.scored if model.candidate.traits.stored else ():
        if split not in model.splits:
            continue
        truth = experiment.truths[split].codes
        shares = _shares(model.splits[split][0].codes, truth, len(experiment.dataset.labels))
        chance, half_width = _chance(shares, len(truth))
        varied = np.count_nonzero(shares.sum(axis=1)) > 1
        if varied and abs(shares.trace() - chance) <= half_width < (1 - chance) / 2:
            return Caution(
                f"Its answers may be for other rows: its accuracy on {split} is "
                f"{shares.trace():.3f}, and in a random order they would score {chance:.3f}. Check "
                "the file's order or ids; with a `text` column in it, harness checks them.",
                f"{model.candidate.entry.name} does no better than chance: its answers may be for "
                "other rows.",
            )
    return None


def _chance(shares: np.ndarray, rows: int) -> tuple[float, float]:
    """The accuracy of these answers in a random order, and how far from it they could fall."""
    given, true = shares.sum(axis=1), shares.sum(axis=0)
    chance = float(given @ true)
    # As in the test of Cohen's kappa.
    variance = max(chance + chance**2 - (given * true) @ (given + true), 0) / rows
    return chance, CHANCE_ERRORS * variance**0.5 + 1e-9


def _one_answer_a_fold(experiment: Experiment, model: Answers) -> Caution | None:
    folds = experiment.dataset.folds
    if folds is None or "test" not in model.splits or not model.candidate.traits.trains:
        return None
    if (probabilities := model.splits["test"][0].probabilities) is None:
        return None
    _, first, fold = np.unique(folds, return_index=True, return_inverse=True)
    if np.ptp(probabilities, axis=0).any() and (probabilities == probabilities[first][fold]).all():
        return Caution(
            "It gives all rows of a fold the same probabilities. Its pooled ROC and PR figures "
            "show only how the folds' classes differ, and can fall below chance."
        )
    return None


def _shares(predicted: Codes, truth: Codes, classes: int) -> np.ndarray:
    cells = (predicted * classes + truth)[predicted != NO_ANSWER]
    counts = np.bincount(cells, minlength=classes * classes)
    return counts.reshape(classes, classes) / len(truth)
