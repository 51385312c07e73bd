"""Likely label errors: the rows whose label is least probable under an ensemble of the models.

The ensemble is a logarithmic opinion pool of held-out predictions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from ...contract.predicted import Codes, Predicted
from ...contract.task import SINGLE_LABEL
from ...results import Suspect
from ...stats import Floats
from ...suite.answers import Models, fits_on
from ...suite.experiment import Experiment
from ..examples import row_ref
from ..exposure import Exposures
from ..seeds import is_constant

# The label noise rate that the fit assumes, so that wrong labels do not shrink the weights.
LABEL_NOISE = 0.05
# Mixed into every model's probabilities, so that one overconfident model cannot veto the rest.
SMOOTHING = 0.05
# The confidence assumed of a model without probabilities. Its fitted weight corrects for it.
HARD_LABEL_CONFIDENCE = 0.8
# An L2 penalty that keeps the weights near equal where there are few rows.
L2_PENALTY = 2.0
MAX_FIT_CELLS = 100_000
MAX_ITERATIONS = 30
MIN_WEIGHT = 0.01
CONFIDENT = 0.95


@dataclass
class Suspects:
    listed: list[Suspect] = field(default_factory=list)
    """The most suspect first, up to the suite's cap."""
    count: int = 0
    confident: dict[str, int] = field(default_factory=dict)
    """By split, how many score at least `CONFIDENT`."""
    models: list[str] = field(default_factory=list)
    """Those in the ensemble."""


def find_suspects(experiment: Experiment, models: Models, exposures: Exposures) -> Suspects:
    """The rows of the held-out splits whose label the ensemble disputes."""
    limit = experiment.settings.audit.suspects
    if not limit:
        return Suspects()
    suspects, used, count, confident = [], set(), 0, {}
    for split in experiment.scored:
        truth = experiment.truths[split]
        opinions = _held_out_opinions(experiment, models, exposures, split)
        if not opinions:
            continue
        pooled, weights = pool(list(opinions.values()), truth.codes)
        voters = [name for name, weight in zip(opinions, weights, strict=True) if weight]
        if len(voters) < 2 and all(
            models[v].splits[split][0].probabilities is None for v in voters
        ):
            continue  # The suspects would be just one model's mistakes, in no order.
        used.update(voters)
        own = pooled[np.arange(len(pooled)), truth.codes]
        disputed = np.flatnonzero(own < pooled.max(axis=1))
        count += len(disputed)
        confident[split] = int((1 - own[disputed] >= CONFIDENT).sum())
        suspects += [
            Suspect(
                row=row_ref(experiment.dataset, split, row),
                suggested=truth.labels[pooled[row].argmax()],
                score=1 - own[row],
            )
            for row in disputed[np.argsort(own[disputed], kind="stable")[:limit]]
        ]
    suspects.sort(key=lambda suspect: -suspect.score)
    return Suspects(suspects[:limit], count, confident, [name for name in models if name in used])


def _held_out_opinions(
    experiment: Experiment, models: Models, exposures: Exposures, split: str
) -> dict[str, Floats]:
    opinions = {}
    for name, fits in fits_on(models, split).items():
        exposure = exposures[split][name]
        if split != "train" and not exposure.unknown and not is_constant(fits):
            opinions[name] = opinion(fits, len(experiment.dataset.labels))
            # A model abstains on texts that it was trained on.
            opinions[name][exposure.rows] = 0
    return opinions


def opinion(fits: Sequence[Predicted], classes: int) -> Floats:
    """One model's log probabilities, from the mean over its seeds."""
    total = np.zeros((len(fits[0].codes), classes))
    for fit in fits:
        if fit.probabilities is None:
            total += (1 - HARD_LABEL_CONFIDENCE) / classes
            total += HARD_LABEL_CONFIDENCE * SINGLE_LABEL.indicators(fit.codes, classes)
        else:
            total += fit.probabilities
    # A class that the model does not know is not one that it rules out.
    total[:, ~total.any(axis=0)] = len(fits) / classes
    return np.log((1 - SMOOTHING) * total / len(fits) + SMOOTHING / classes)


def pool(opinions: Sequence[Floats], labels: Codes) -> tuple[Floats, Floats]:
    """Probabilities from a weighted sum of the opinions, and the weights that fit `labels` best.

    One weight for each model cannot memorise rows, but it drops weak models and tempers
    overconfident ones.
    """
    size = max(MAX_FIT_CELLS // opinions[0].shape[1], 1000)
    rows = np.random.default_rng(0).permutation(len(labels))[:size]
    weights = _fit_weights(np.stack([o[rows] for o in opinions]), labels[rows])
    weights[weights < MIN_WEIGHT * weights.max()] = 0
    total = np.zeros(opinions[0].shape)
    for weight, values in zip(weights, opinions, strict=True):
        total += weight * values
    return softmax(total, axis=1), weights


def _fit_weights(opinions: Floats, labels: Codes) -> Floats:
    from scipy.optimize import minimize

    models, rows, classes = opinions.shape
    own = opinions[:, np.arange(rows), labels]
    equal = np.full(models, 1 / models)

    def loss(weights: Floats) -> tuple[float, Floats]:
        pooled = softmax(np.tensordot(weights, opinions, 1), axis=1)
        if_clean = (1 - LABEL_NOISE) * pooled[np.arange(rows), labels]
        likelihood = if_clean + LABEL_NOISE / classes
        gradient = (own - np.einsum("mrc,rc->mr", opinions, pooled)) @ (if_clean / likelihood)
        penalty = L2_PENALTY * ((weights - equal) ** 2).sum()
        return penalty - np.log(likelihood).sum(), 2 * L2_PENALTY * (weights - equal) - gradient

    bounds, options = [(0, None)] * models, {"maxiter": MAX_ITERATIONS}
    return minimize(loss, equal, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
