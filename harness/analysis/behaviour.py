"""Grades the classifiers' predictions on the behavioural tests."""

from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray

from .. import stats
from ..contract.dataset import Dataset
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
    """By classifier: the expected labels, and the predicted ones."""
    originals: list[str] | None = None
    groups: Codes | None = None

    def failed(self, classifier: str) -> NDArray[np.bool]:
        expected, predicted = self.answers[classifier]
        return expected != predicted


def grade(probe: Probe, experiment: Experiment, models: Models) -> Graded:
    fits = {name: m.probes[probe.name] for name, m in models.items() if probe.name in m.probes}
    if probe.expected is not None:
        return Graded(probe, {name: (probe.expected, fit.codes) for name, fit in fits.items()})
    split = experiment.headline
    if split is None or probe.rows is None or not probe.texts:
        return Graded(probe, {})
    answers = {
        name: (models[name].splits[split][0].codes[probe.rows], fit.codes)
        for name, fit in fits.items()
    }
    originals = [experiment.dataset.splits[split].texts[row] for row in probe.rows]
    return Graded(probe, answers, originals, experiment.truths[split].take(probe.rows).groups)


def summarise(test: Graded, dataset: Dataset) -> BehaviourTest:
    return BehaviourTest(
        name=test.probe.name,
        description=test.probe.description,
        kind="invariance" if test.probe.expected is None else "cases",
        rows=len(test.probe.texts),
        scores={name: _score(test, name, dataset) for name in test.answers},
    )


def _score(test: Graded, classifier: str, dataset: Dataset) -> BehaviourScore:
    failed = test.failed(classifier)
    expected, predicted = (dataset.task.decode(c, dataset.labels) for c in test.answers[classifier])
    examples = []
    for row in some(np.flatnonzero(failed)):
        text, original, change = test.probe.texts[row], None, 0
        if test.originals is not None:
            change = len(commonprefix([test.originals[row], text]))  # noqa: RUF071
            original = excerpt(test.originals[row], change)
        examples.append(
            BehaviourFailure(
                text=excerpt(text, change),
                original=original,
                expected=expected[row],
                predicted=predicted[row],
            )
        )
    rate = stats.proportion(failed, test.groups)
    return BehaviourScore(failure_rate=rate, failures=int(failed.sum()), examples=examples)
