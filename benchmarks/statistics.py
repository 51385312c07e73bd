"""Intervals, paired tests and per-class figures, against SciPy's bootstrap over scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.stats import bootstrap
from sklearn import metrics as sk

from harness import stats
from harness.contract.metric import BoundMetric, bind
from harness.contract.predicted import Predicted
from harness.contract.truth import Truth
from harness.results import Estimate
from harness_plugins.metrics import harness_metrics

from .simulations.worlds import BALANCED, MANY, RARE, THREE, World
from .timing import Case

RESAMPLES = 1000
"""SciPy's default is 9,999."""
SLICES = 20


def _ece(true: np.ndarray, probabilities: np.ndarray) -> float:
    confidence = probabilities.max(axis=1)
    gaps = confidence - (probabilities.argmax(axis=1) == true)
    return np.abs(np.bincount(np.ceil(confidence * 10).astype(int), gaps)).sum() / len(true)


def _usual_scores(truth: Truth, fit: Predicted, rows: np.ndarray) -> dict[str, float]:
    true, predicted, probabilities = truth.codes[rows], fit.codes[rows], fit.probabilities[rows]
    binary = len(truth.labels) == 2
    ranked = probabilities[:, 1] if binary else probabilities
    scores = {
        "macro_f1": sk.f1_score(true, predicted, average="macro"),
        "accuracy": sk.accuracy_score(true, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(true, predicted),
        "weighted_f1": sk.f1_score(true, predicted, average="weighted"),
        "mcc": sk.matthews_corrcoef(true, predicted),
        "roc_auc": sk.roc_auc_score(true, ranked, multi_class="ovr"),
        "pr_auc": sk.average_precision_score(true, ranked),
        "log_loss": sk.log_loss(true, probabilities),
        "brier": sk.brier_score_loss(true, probabilities),
        "ece": _ece(true, probabilities),
    }
    if binary:
        found = sk.precision_recall_fscore_support(true, predicted, average="binary")
        scores |= dict(zip(("precision", "recall", "f1"), found, strict=False))
    return scores


def _usual_intervals(truth: Truth, fit: Predicted, resamples: int) -> dict[str, Estimate]:
    rows = np.arange(len(truth.codes))
    values = _usual_scores(truth, fit, rows)
    limits = bootstrap(
        (rows,),
        lambda drawn: np.array(list(_usual_scores(truth, fit, drawn).values())),
        n_resamples=resamples,
        vectorized=False,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return {
        name: Estimate(value=value, low=low, high=high)
        for (name, value), low, high in zip(values.items(), *limits, strict=True)
    }


def _agreement(ours: dict[str, Estimate], theirs: dict[str, Estimate]) -> str:
    assert ours.keys() == theirs.keys()
    assert all(abs(ours[name].value - theirs[name].value) < 1e-9 for name in ours)
    ratios = [(e.high - e.low) / (theirs[name].high - theirs[name].low) for name, e in ours.items()]
    return f"same scores; widths {min(ratios):.2f} to {max(ratios):.2f} of the peer's"


def _standard_metrics(truth: Truth) -> list[BoundMetric]:
    return bind(None, {metric.name: metric for metric in harness_metrics()}, truth.labels, None)


def _whole_run(world: World, sizes: list[int], seeds: list[int]) -> Callable[[], None]:
    """All the statistics that a run asks for, on dev, test and train, for models with `seeds`."""
    splits = []
    for split, rows in enumerate(sizes):
        truth, fits = world.draw(rows, sum(seeds), split)
        splits.append(
            (truth, {str(n): [fits.pop() for _ in range(k)] for n, k in enumerate(seeds)})
        )
    (dev, on_dev), (test, on_test), _ = splits
    metrics = _standard_metrics(dev)

    def work() -> None:
        for truth, models in splits[:2]:
            stats.all_pairs(metrics[0], truth, models, leader="0")
        for truth, models in splits:
            for fits in models.values():
                stats.estimates(metrics, truth, fits)
                stats.breakdown(truth, fits)
        for start in range(SLICES):
            rows = np.arange(start, len(test.codes), 4)
            for fits in on_test.values():
                stats.estimates(metrics[:1], test.take(rows), [fit.take(rows) for fit in fits])
        for fits in on_dev.values():
            stats.decide(metrics[0], {"dev": dev}, {"dev": fits[0]}, 0.9)

    return work


def cases(quick: bool) -> Iterator[Case]:
    resamples, shrink = (10, 100) if quick else (RESAMPLES, 1)
    for world, rows in [(BALANCED, 1821), (THREE, 1464), (MANY, 3080)][: 2 if quick else 3]:
        truth, fits = world.draw(rows)
        peer = f"scipy.stats.bootstrap over scikit-learn, {resamples:,} resamples"
        yield Case(
            f"intervals of all metrics, {rows:,} rows, {len(world.shares)} classes",
            partial(stats.estimates, _standard_metrics(truth), truth, fits),
            {peer: partial(_usual_intervals, truth, fits[0], resamples)},
            _agreement,
        )
    for name, world, sizes, seeds in [
        ("9 models of 3 seeds, as on sst2", BALANCED, [872, 1821, 6920], [3] * 9),
        ("5 models, 77 classes", MANY, [1000, 3080, 9003], [1] * 5),
        ("2 models, 2 classes", RARE, [100_000, 100_000, 800_000], [1, 1]),
    ]:
        sizes = [max(rows // shrink, 50) for rows in sizes]
        yield Case(
            f"all statistics of {name}, {sum(sizes):,} rows", _whole_run(world, sizes, seeds), {}
        )
