"""The weaknesses worth a sentence, the worst first."""

from collections.abc import Iterator

import numpy as np

from .. import stats
from ..contract.metric import BoundMetric
from ..results import Audit, BehaviourTest, Finding, Slice
from ..wording import counted
from .data_findings import data_findings
from .evidence import Evidence
from .seeds import is_constant, mean_score, share_right
from .wording import percent

# Keeps a trailing model's weaknesses to its own card, off the report's first screen.
TRAILING = 0.5
PER_KIND = 2
LEAST_FLIP_RATE = 0.05
LEAST_FAILURE_RATE = 0.2
LEAST_TRUNCATED = 0.01


def list_findings(
    evidence: Evidence,
    metric: BoundMetric,
    audit: Audit,
    slices: list[Slice],
    behaviour: list[BehaviourTest],
) -> list[Finding]:
    scores = _headline_scores(evidence, metric)
    sign = 1 if metric.higher_is_better else -1
    best = max(scores, key=lambda name: sign * scores[name], default=None)
    findings = list(data_findings(evidence, metric, audit, scores, best))
    for name, model in evidence.models.items():
        fits = model.splits.get(evidence.headline or "")
        if fits and is_constant(fits):
            continue
        kinds = (
            _weak_slices(name, slices),
            _failed_tests(name, behaviour),
            _missed_class(name, evidence) if name == best else (),
            _truncation(name, evidence),
        )
        weight = 1 if name == best else TRAILING
        for kind in kinds:
            worst = _worst_first(list(kind))[:PER_KIND]
            findings += [f.model_copy(update={"severity": f.severity * weight}) for f in worst]
    return _worst_first(findings)


def _worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.severity)


def _headline_scores(evidence: Evidence, metric: BoundMetric) -> dict[str, float]:
    split = evidence.headline or ""
    scores = {
        name: mean_score(metric, evidence.truths[split], model.splits[split])
        for name, model in evidence.models.items()
        if split in model.splits
    }
    return {name: score for name, score in scores.items() if score is not None}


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
        if test.kind == "invariance" and rate >= LEAST_FLIP_RATE and score.failures > 1:
            text = f"{name} changes its answer on {figures} texts ({percent(rate)}) in the "
            text += f"{test.name} test, whose changes should not matter."
            severity = 0.35 + 1.5 * rate
        elif test.kind == "cases" and rate >= LEAST_FAILURE_RATE:
            text = f"{name} fails {figures} cases ({percent(rate)}) in the {test.name} test."
            severity = 0.3 + 0.6 * rate
        else:
            continue
        yield Finding(kind="behaviour", severity=min(0.9, severity), classifier=name, text=text)


def _missed_class(name: str, evidence: Evidence) -> Iterator[Finding]:
    """The class with the lowest recall, if that is low and surely below the other rows'."""
    split = evidence.headline
    if split is None or not (fits := evidence.models[name].splits.get(split)):
        return
    truth = evidence.truths[split]
    right = share_right(truth, fits)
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


def _truncation(name: str, evidence: Evidence) -> Iterator[Finding]:
    if split := evidence.headline:
        cut = evidence.models[name].truncated.get(split, 0)
        if (share := cut / len(evidence.dataset.splits[split])) >= LEAST_TRUNCATED:
            yield Finding(
                kind="model",
                severity=min(0.7, 0.3 + share),
                classifier=name,
                text=f"{name} did not read {counted(cut, f'{split} text')} ({percent(share)}) "
                "to the end.",
            )
