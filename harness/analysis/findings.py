"""The weaknesses worth a sentence, the worst first."""

from collections.abc import Iterator, Mapping

import numpy as np

from .. import stats
from ..contract.predicted import NO_ANSWER, Predicted
from ..results import Audit, BehaviourTest, Finding, Slice
from ..suite.answers import Answers, Models
from ..suite.experiment import Experiment
from ..wording import counted, percent
from .classifier import Scores
from .data_findings import data_findings
from .seeds import is_constant, share_correct

# Keeps a trailing model's weaknesses to its own card, off the report's first screen.
TRAILING = 0.5
PER_KIND = 2
MIN_FLIP_RATE = 0.05
MIN_FAILURE_RATE = 0.2
MIN_TRUNCATED = 0.01
MIN_CONTRADICTED = 0.01
# Probabilities this close may have been rounded apart.
TIE = 1e-3


def list_findings(
    experiment: Experiment,
    models: Models,
    best: str | None,
    scores: Mapping[str, Scores],
    audit: Audit,
    slices: list[Slice],
    behaviour: list[BehaviourTest],
) -> list[Finding]:
    """`best` leads on the headline split."""
    findings = list(data_findings(experiment, audit, best, scores))
    for name, model in models.items():
        findings += _contradiction(name, experiment, model)
        fits = model.splits.get(experiment.headline or "")
        if fits and is_constant(fits):
            continue
        kinds = (
            _weak_slices(name, slices),
            _failed_tests(name, behaviour),
            _missed_class(name, experiment, model) if name == best else (),
            _truncation(name, experiment, model),
        )
        weight = 1 if name == best else TRAILING
        for kind in kinds:
            worst = _worst_first(list(kind))[:PER_KIND]
            findings += [f.model_copy(update={"severity": f.severity * weight}) for f in worst]
    return _worst_first(findings)


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.severity)


def _weak_slices(name: str, slices: list[Slice]) -> Iterator[Finding]:
    for part in slices:
        if weakness := part.weaknesses.get(name):
            inside, outside = weakness.error_rate, weakness.elsewhere
            rows = f"{part.split} {part.description}"
            if part.origin == "declared":
                rows = f"{part.split} texts in the slice {part.name}"
            yield Finding(
                kind="slice",
                severity=min(0.9, 0.45 + inside - outside),
                classifier=name,
                text=f"{name} is wrong on {percent(inside)} of the {part.rows:,} {rows}, "
                f"against {percent(outside)} of other texts of the same classes.",
            )


def _failed_tests(name: str, tests: list[BehaviourTest]) -> Iterator[Finding]:
    for test in tests:
        if not (score := test.scores.get(name)):
            continue
        rate = score.failures / test.rows
        figures = f"{score.failures:,} of {test.rows:,}"
        if test.kind == "invariance" and rate >= MIN_FLIP_RATE and score.failures > 1:
            text = f"{name} changes its answer on {figures} texts ({percent(rate)}) in the "
            text += f"{test.name} test, whose changes should not matter."
            severity = 0.35 + 1.5 * rate
        elif test.kind == "cases" and rate >= MIN_FAILURE_RATE:
            text = f"{name} fails {figures} cases ({percent(rate)}) in the {test.name} test."
            severity = 0.3 + 0.6 * rate
        else:
            continue
        yield Finding(kind="behaviour", severity=min(0.9, severity), classifier=name, text=text)


def _missed_class(name: str, experiment: Experiment, model: Answers) -> Iterator[Finding]:
    """The class with the lowest recall, if that is low and surely below the other rows'."""
    split = experiment.headline
    if split is None or not (fits := model.splits.get(split)):
        return
    truth = experiment.truths[split]
    right = share_correct(truth, fits)
    support, hits = np.bincount(truth.codes), np.bincount(truth.codes, right)
    # Adding successes keeps a class of a few rows from coming last by chance.
    worst = int(((hits + 4) / (support + 4)).argmin())
    own = truth.codes == worst
    if own.all() or not own.any():
        return
    recall, others = right[own].mean(), right[~own].mean()
    ceiling = stats.proportion(right[own] > 0.5, truth.take(own).groups).high
    if recall < others - 0.15 and ceiling is not None and ceiling < others - 0.05:
        yield Finding(
            kind="model",
            severity=min(0.9, 0.3 + 0.8 * (others - recall)),
            classifier=name,
            text=f"{name} finds {percent(recall)} of the {counted(own.sum(), f'{split} row')} of "
            f"class {truth.labels[worst]}, against {percent(others)} of the other classes' rows.",
        )


def _truncation(name: str, experiment: Experiment, model: Answers) -> Iterator[Finding]:
    if split := experiment.headline:
        cut = model.truncated.get(split, 0)
        if (share := cut / len(experiment.dataset.splits[split])) >= MIN_TRUNCATED:
            yield Finding(
                kind="model",
                severity=min(0.7, 0.3 + share),
                classifier=name,
                text=f"{name} did not read {counted(cut, f'{split} text')} ({percent(share)}) "
                "to the end.",
            )


def _contradiction(name: str, experiment: Experiment, model: Answers) -> Iterator[Finding]:
    """Predictions that do not follow from the probabilities beside them."""
    for split in experiment.scored:
        fits = model.splits.get(split, ())
        rows = max(map(_contradicted_rows, fits), default=0)
        if (share := rows / len(experiment.dataset.splits[split])) >= MIN_CONTRADICTED:
            yield Finding(
                kind="model",
                severity=min(0.95, 0.5 + share),
                classifier=name,
                text=f"{name}'s predictions contradict its probabilities on at least "
                f"{counted(rows, f'{split} row')} ({percent(share)}), so its scores of labels and "
                "of probabilities describe different models. Check which column is which label's.",
            )
            return


def _contradicted_rows(fit: Predicted) -> int:
    """Those whose label is not the most probable, less what a binary threshold would explain."""
    if fit.probabilities is None:
        return 0
    fit = fit.take(fit.codes != NO_ANSWER)
    probabilities = np.asarray(fit.probabilities)
    given = probabilities[np.arange(len(fit.codes)), fit.codes]
    rows = int((given < probabilities.max(axis=1) - TIE).sum())
    if rows and probabilities.shape[1] == 2:
        # Rows of equal probability are sorted by their label, so that a cut can part them.
        second = fit.codes[np.lexsort([fit.codes, probabilities[:, 1]])] == 1
        errors_by_cut = np.append(0, second.cumsum()) + np.append((~second)[::-1].cumsum()[::-1], 0)
        rows = min(rows, int(errors_by_cut.min()))
    return rows
