"""Grades the classifiers' answers to the behavioural tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..contract.predicted import Codes
from ..results import BehaviourFailure, BehaviourScore, BehaviourTest
from ..suite.answers import Models
from ..suite.experiment import Experiment
from ..suite.probes import Probe
from .examples import excerpt, some


@dataclass(frozen=True)
class Graded:
    probe: Probe
    answers: dict[str, tuple[Codes, Codes]]
    """By classifier: the labels expected, and those given."""
    originals: list[str] | None = None
    groups: Codes | None = None

    def failed(self, classifier: str) -> NDArray[np.bool]:
        expected, given = self.answers[classifier]
        return expected != given


def grade(probe: Probe, experiment: Experiment, models: Models) -> Graded:
    given = {n: m.probes[probe.name] for n, m in models.items() if probe.name in m.probes}
    if probe.expected is not None:
        return Graded(probe, {name: (probe.expected, fit.codes) for name, fit in given.items()})
    split = experiment.headline
    if split is None or probe.rows is None or not probe.texts:
        return Graded(probe, {})
    answers = {
        name: (models[name].splits[split][0].codes[probe.rows], fit.codes)
        for name, fit in given.items()
    }
    originals = [experiment.dataset.splits[split].texts[row] for row in probe.rows]
    return Graded(probe, answers, originals, experiment.truths[split].take(probe.rows).groups)


def summarise(test: Graded, labels: tuple[str, ...]) -> BehaviourTest:
    return BehaviourTest(
        name=test.probe.name,
        description=test.probe.description,
        kind="invariance" if test.probe.expected is None else "cases",
        rows=len(test.probe.texts),
        scores={name: _score(test, name, labels) for name in test.answers},
    )


def _first_change(original: str, text: str) -> int:
    places = (at for at, (old, new) in enumerate(zip(original, text, strict=False)) if old != new)
    return next(places, min(len(original), len(text)))


def _score(test: Graded, classifier: str, labels: tuple[str, ...]) -> BehaviourScore:
    failed = test.failed(classifier)
    expected, given = test.answers[classifier]
    examples = []
    for row in some(np.flatnonzero(failed)):
        text, original = test.probe.texts[row], test.originals and test.originals[row]
        change = _first_change(original, text) if original else 0
        examples.append(
            BehaviourFailure(
                text=excerpt(text, change),
                original=excerpt(original, change) if isinstance(original, str) else None,
                expected=labels[expected[row]],
                predicted=labels[given[row]],
            )
        )
    rate = stats.proportion(failed, test.groups)
    return BehaviourScore(failure_rate=rate, failures=int(failed.sum()), examples=examples)
