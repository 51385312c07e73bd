"""Small splits and fits for the tests of the statistics."""

import numpy as np
from hypothesis import strategies as st

from harness.contract.metric import bind
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from harness_plugins.metrics import harness_metrics

METRICS = {metric.name: metric for metric in harness_metrics()}


def bound(name, truth, *extra):
    positive = None if truth.positive is None else truth.labels[truth.positive]
    return bind([name], METRICS | {m.name: m for m in extra}, truth.labels, positive)[0]


def every_metric(truth):
    return [bound(name, truth) for name in METRICS]


def truth_of(codes, classes=2, groups=None, positive=None):
    labels = tuple(f"c{number}" for number in range(classes))
    return Truth(labels, np.asarray(codes, np.int64), groups, positive)


def fit_of(probabilities):
    probabilities = np.asarray(probabilities)
    return Predicted(probabilities.argmax(axis=1), probabilities)


def noisy_fit(truth, seed, skill=1.5, sharpness=1.0):
    """Calibrated, for even classes, where `sharpness` is 1."""
    exact = np.eye(len(truth.labels))[truth.codes]
    seen = skill * exact + np.random.default_rng([seed, 7]).normal(size=exact.shape)
    weights = np.exp(sharpness * skill * seen)
    return fit_of(weights / weights.sum(axis=1, keepdims=True))


def random_truth(rows, classes=2, seed=0, **more):
    return truth_of(np.random.default_rng(seed).integers(classes, size=rows), classes, **more)


@st.composite
def awkward_cases(draw, fewest_rows=1):
    """Few rows, absent classes, tied and zero probabilities, either class positive."""
    classes, rows = draw(st.integers(2, 5)), draw(st.integers(fewest_rows, 40))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    positive = draw(st.integers(0, 1)) if classes == 2 else None
    codes = random.choice(classes, rows, p=random.dirichlet(np.ones(classes)))
    weights = random.integers(draw(st.sampled_from([2, 4, 1000])), size=(rows, classes)) * 1.0
    weights[np.arange(rows), random.integers(classes, size=rows)] += 1
    truth = truth_of(codes, classes, positive=positive)
    return truth, fit_of(weights / weights.sum(axis=1, keepdims=True))
