"""Properties that hold of any suite, on suites drawn at random: see docs/development.md."""

import os
from contextlib import suppress
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import harness
from harness.execution.plan import Planner
from harness.execution.session import open_session
from harness.suite.experiment import load_experiments
from harness.suite.loading import load_suite
from tests.helpers.drawn_suites import draw_suite

FIRST = int(os.environ.get("HARNESS_DRAWN_FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("HARNESS_DRAWN_SUITES", "5")))
OF_LABELS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "mcc": metrics.matthews_corrcoef,
    "macro_f1": lambda true, given: metrics.f1_score(
        true, given, labels=sorted(set(true)), average="macro", zero_division=0
    ),
    "weighted_f1": lambda *pair: metrics.f1_score(*pair, average="weighted", zero_division=0),
}
OF_A_CLASS = {
    "f1": metrics.f1_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
}
OF_SCORES = {"roc_auc": metrics.roc_auc_score, "pr_auc": metrics.average_precision_score}


def by_scikit_learn(metric, rows, labels, positive):
    """One fit's score, or None for a metric that scikit-learn lacks."""
    name, _, label = metric.partition(":")
    label = label or positive
    if name in OF_LABELS:
        return OF_LABELS[name](rows.label, rows.prediction)
    if name in OF_A_CLASS:
        return OF_A_CLASS[name](rows.label == label, rows.prediction == label, zero_division=0)
    if name in OF_SCORES:
        classes = [label] if label else sorted(set(rows.label))
        return np.mean([OF_SCORES[name](rows.label == c, rows[f"p_{c}"]) for c in classes])
    if name == "log_loss":
        columns = [f"p_{c}" for c in sorted(labels)]
        return metrics.log_loss(rows.label, rows[columns], labels=sorted(labels))
    if name == "brier":
        classes = labels[:1] if len(labels) == 2 else labels
        return sum(metrics.mean_squared_error(rows.label == c, rows[f"p_{c}"]) for c in classes)
    return None


def assert_scores_are_scikit_learns(results):
    for (dataset, classifier), scores in results.metrics.groupby(["dataset", "classifier"]):
        data, answers = results.dataset(dataset), results.predictions(classifier, dataset)
        sizes = answers.train_size.fillna(0)
        for score in scores.dropna(subset="value").itertuples():
            size = 0 if pd.isna(score.train_size) else score.train_size
            fits = answers[(answers.split == score.split) & (sizes == size)].groupby("seed")
            expected = [
                by_scikit_learn(score.metric, f, data.labels, data.positive) for _, f in fits
            ]
            if None not in expected:
                assert score.value == pytest.approx(np.mean(expected), abs=1e-6), score


def assert_same_answers(part, whole):
    for data in part.datasets:
        for model in data.classifiers:
            ours, theirs = (run.predictions(model.name, data.name) for run in (part, whole))
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    ours = part.metrics
    theirs = whole.metrics[whole.metrics.classifier.isin(ours.classifier)]
    pd.testing.assert_frame_equal(ours, theirs.reset_index(drop=True), check_dtype=False)


def assert_no_change(base, new):
    scores = new.metrics.query("train_size.isna()")
    headline = scores[scores.split == [new.dataset(name).headline for name in scores.dataset]]
    if len(headline):
        # `compare` refuses to decide by a metric that a classifier lacks.
        metric = "accuracy" if headline.value.isna().any() else None
        comparison = harness.compare(base, new, metric)
        changes = [change for data in comparison.datasets for change in data.classifiers]
        assert {change.outcome for change in changes} == {"unchanged"}


def without_timings(results):
    costs = {"__all__": {"classifiers": {"__all__": {"cost"}}}}
    return results.model_dump(exclude={"provenance": True, "datasets": costs})


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_drawn_suite(workdir, seed):
    (workdir / "inputs").mkdir()
    drawn = draw_suite(seed, workdir / "inputs")
    suite, inputs = drawn.save(), contents(drawn.folder)
    print(suite.read_text(encoding="utf-8"))
    only = Random(seed).choice(list(drawn.classifiers))
    try:
        cold = harness.run(suite, out="out", jobs=drawn.jobs, progress=False)
    except harness.UserError as error:
        if is_refused(suite):
            pytest.xfail(f"Refused: {error}")
        raise
    alone = harness.run(suite, out="only", only=only, cache=False, jobs=1, progress=False)
    cached = harness.run(suite, out="out", progress=False)

    assert not [
        model.failure for data in cold.datasets for model in data.classifiers if model.failure
    ]
    assert_scores_are_scikit_learns(harness.load("out"))
    assert without_timings(cached) == without_timings(cold)
    for other in (cached, alone):
        assert_same_answers(other, cold)
        assert_no_change(cold, other)
    assert contents(drawn.folder) == inputs


def is_refused(suite):
    """By the checks that come before any model runs. No later error is excused."""
    with suppress(harness.UserError), open_session(cache=False, progress=False) as session:
        loaded = load_suite(suite)
        for experiment in load_experiments(loaded, session.traits_of):
            Planner(experiment, loaded, None, session.scratch).check()
        return False
    return True


def test_most_drawn_suites_run(workdir):
    refused = []
    for seed in range(12):
        (workdir / str(seed)).mkdir()
        refused.append(is_refused(draw_suite(seed, workdir / str(seed)).save()))
    assert np.mean(refused) < 0.2
