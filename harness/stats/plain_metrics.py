"""Calls and bootstraps a metric that is a plain function of label names or probabilities."""

import warnings

import numpy as np

from ..contract.metric import BoundMetric
from ..contract.predicted import NO_ANSWER, Predicted
from ..contract.truth import Truth
from ..support.errors import UserError
from .sample import Sample
from .units import Units

# A large split gets fewer resamples, down to the fewest that give a 95% percentile interval.
MOST_RESAMPLED_ROWS, FEWEST_RESAMPLES = 20_000_000, 39


def plain_score(metric: BoundMetric, truth: Truth, fit: Predicted) -> float:
    """The score, or NaN where there is none."""
    if not metric.metric.per_class:
        return _call(metric, truth, fit, None)
    classes = np.flatnonzero(np.bincount(truth.codes)).tolist()
    present = [c for c in classes if metric.focus in (None, c)]
    return sum(_call(metric, truth, fit, c) for c in present) / len(present) if present else np.nan


def _call(metric: BoundMetric, truth: Truth, fit: Predicted, focus: int | None) -> float:
    classes = len(truth.labels)
    # The last name is that of NO_ANSWER.
    names = np.array([*truth.labels, ""]) if focus is None else np.arange(classes + 1) == focus
    if fit.probabilities is None or not metric.needs_probabilities:
        given: list[object] = [names[fit.codes]]
    elif focus is None:
        given = [fit.probabilities.copy(), list(truth.labels)]
    else:
        given = [fit.probabilities[:, focus].copy()]
    try:
        # Resamples that lack a class would set off one warning each.
        with warnings.catch_warnings(action="ignore"):
            result = metric.metric.function(names[truth.codes], *given)
    except Exception as error:
        sides = [truth.codes] if metric.needs_probabilities else [truth.codes, fit.codes]
        lacks_a_class = any(len(np.setdiff1d(codes, NO_ANSWER)) < classes for codes in sides)
        if isinstance(error, ValueError | ZeroDivisionError) and lacks_a_class:
            return np.nan
        raise UserError(f"The metric {metric.name!r} raised {error!r}.") from error
    if result is not None and (np.ndim(result) or np.asarray(result).dtype.kind not in "biuf"):
        raise UserError(
            f"The metric {metric.name!r} returned a {type(result).__name__}. "
            "It must return one number, or None where there is no score."
        )
    return np.nan if result is None else float(result)


def bootstrap(metric: BoundMetric, fit: Predicted, units: Units, resamples: int) -> Sample | None:
    """Efron's (1979) bootstrap of the units, with the same resamples for every fit."""
    truth, rows = units.truth, np.arange(len(fit.codes))
    fit = fit if metric.needs_probabilities else Predicted(fit.codes)
    if not np.isfinite(value := plain_score(metric, truth, fit)):
        return None
    random, scores = np.random.default_rng(0), []
    for _ in range(min(resamples, max(MOST_RESAMPLED_ROWS // len(rows), FEWEST_RESAMPLES))):
        times = np.bincount(random.integers(units.count, size=units.count), minlength=units.count)
        drawn = np.repeat(rows, units.by_row(times))
        scores.append(plain_score(metric, Truth(truth.labels, truth.codes[drawn]), fit.take(drawn)))
    scores += [_with_a_row(metric, fit, units, correct) for correct in (True, False)]
    changes = np.nan_to_num(np.array(scores) - value, posinf=0, neginf=0)
    changes, if_correct, if_wrong = np.split(changes, [-2, -1])
    bias = float(changes.mean())
    deviations = (changes - bias) / np.sqrt(len(changes))
    return Sample(value, deviations, units.dof, if_correct, if_wrong, bias, bootstrapped=True)


def _with_a_row(metric: BoundMetric, fit: Predicted, units: Units, correct: bool) -> float:
    """The score with one more row, of the rarest class, confidently predicted."""
    truth, classes, probabilities = units.truth, len(units.truth.labels), fit.probabilities
    rarest = int(np.where(units.support > 0, units.support, np.inf).argmin())
    label = rarest if metric.focus is None else metric.focus
    answer = label if correct else (label + 1) % classes
    if probabilities is not None:
        added = 0.1 / classes + 0.9 * (np.arange(classes) == answer)
        probabilities = np.vstack([probabilities, added])
    longer = Predicted(np.append(fit.codes, answer), probabilities)
    return plain_score(metric, Truth(truth.labels, np.append(truth.codes, label)), longer)
