"""Notices where a model's labels do not cover, or seem not to match, the corpus's."""

import numpy as np

from ..errors import UserError, listing
from ..evidence import Codes
from ..labels import LabelMap
from ..study import Study
from .runs import ModelRun

FAR_BETTER = 0.1
MISMAPPED = "Its labels may be mapped wrongly"


def label_cautions(study: Study, run: ModelRun) -> list[str]:
    return [note for note in (_unreachable(study, run), _better_mapping(study, run)) if note]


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
    to_beat = max(shares.trace(), shares.sum(axis=0).max()) + max(FAR_BETTER, len(truth) ** -0.5)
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


def _shares(predicted: Codes, truth: Codes, classes: int) -> np.ndarray:
    counts = np.bincount(predicted * classes + truth, minlength=classes * classes)
    return counts.reshape(classes, classes) / len(truth)
