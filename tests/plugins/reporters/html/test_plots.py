"""The data behind each chart, against the run's stored predictions and scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from harness_plugins.reporters.html import grids, plots
from harness_plugins.reporters.html.drawing import _axes, _plot


@pytest.fixture
def data(hostile_run):
    return hostile_run.dataset()


@pytest.fixture
def linear(data):
    return next(model for model in data.classifiers if model.plugin == "logreg")


def stored(run, name, split, size=None, dataset=None):
    rows = run.predictions(name, dataset)
    sized = rows.train_size.isna() if size is None else rows.train_size == size
    return rows[sized & (rows.split == split)]


def macro_f1(rows):
    return metrics.f1_score(rows.label, rows.prediction, average="macro")


def confidence_and_correct(rows):
    return rows.filter(regex="^p_").max(axis=1), rows.label == rows.prediction


def interval(model, split):
    score = model.splits[split].scores["macro_f1"]
    return score.low, score.high


def assert_on_curve(series, x, y):
    """Each drawn point is a point of the curve, up to the rounding of stored curves."""
    gaps = np.abs(np.c_[series.x, series.y][:, None] - np.c_[x, y]).max(axis=2)
    assert gaps.min(axis=1).max() < 1e-3


def test_scores_by_split(hostile_run, data):
    chart = plots.scores_by_split(data)
    assert list(chart.y.names) == [n for n in data.rankings["test"].order if n != "majority"]
    assert "majority" in chart.note
    assert [series.name for series in chart.series] == ["test", "dev"]
    for series in chart.series:
        names = [chart.y.names[round(y)] for y in series.y]
        assert names == list(chart.y.names)
        expected = [macro_f1(stored(hostile_run, name, series.name)) for name in names]
        assert series.x == pytest.approx(expected)
        assert series.intervals == [interval(data.classifier(n), series.name) for n in names]


def test_quality_against_speed(hostile_run, data, linear):
    chart = plots.quality_against_speed(data)
    assert {series.name for series in chart.series} == {linear.name, "guess"}
    for series in chart.series:
        model = data.classifier(series.name)
        assert series.x == [model.cost.rows_per_second]
        assert chart.x.limits[0] < series.x[0] < chart.x.limits[1]
        assert series.y == pytest.approx([macro_f1(stored(hostile_run, model.name, "test"))])
        assert series.intervals == [interval(model, "test")]


def test_learning_curves(hostile_run, data, linear):
    curves = {series.name: series for series in plots.label_efficiency(data).series}
    assert set(curves) == {linear.name, "majority", "guess"}
    for name in (linear.name, "majority"):
        assert curves[name].x == [30, 180]
        expected = [macro_f1(stored(hostile_run, name, "test", size)) for size in (30, None)]
        assert curves[name].y == pytest.approx(expected)
    untrained = macro_f1(stored(hostile_run, "guess", "test"))
    assert curves["guess"].y == pytest.approx([untrained, untrained])
    assert not curves["guess"].markers


@pytest.mark.parametrize("split", ["test", "dev"])
def test_roc_curves(hostile_run, data, linear, split):
    chart, rows = (
        plots.split_charts(linear.splits[split])[0],
        stored(hostile_run, linear.name, split),
    )
    assert (chart.x.title, chart.y.title) == ("false positive rate", "true positive rate")
    for label, series in zip(data.labels, chart.series, strict=True):
        truth, scores = rows.label == label, rows[f"p_{label}"]
        auc = metrics.roc_auc_score(truth, scores)
        assert series.name == f"{label} ({auc:.3f})"
        assert_on_curve(series, *metrics.roc_curve(truth, scores, drop_intermediate=False)[:2])
        assert metrics.auc(series.x, series.y) == pytest.approx(auc, abs=0.005)


@pytest.mark.parametrize("split", ["test", "dev"])
def test_precision_recall_curves(hostile_run, data, linear, split):
    chart, rows = (
        plots.split_charts(linear.splits[split])[1],
        stored(hostile_run, linear.name, split),
    )
    assert (chart.x.title, chart.y.title) == ("recall", "precision")
    for label, series in zip(data.labels, chart.series, strict=True):
        truth, scores = rows.label == label, rows[f"p_{label}"]
        area = metrics.average_precision_score(truth, scores)
        assert series.name == f"{label} ({area:.3f})"
        precision, recall, _ = metrics.precision_recall_curve(truth, scores)
        # The chart starts at the first true positive's precision, and scikit-learn at 1.
        precision[-1] = precision[recall > 0][-1]
        assert_on_curve(series, recall, precision)
        assert np.diff(series.x) @ series.y[1:] == pytest.approx(area, abs=0.005)


def test_many_classes_show_the_curves_with_the_lowest_auc(wide_run):
    data, rows = wide_run.dataset("many"), stored(wide_run, "logreg", "test", dataset="many")
    chart = plots.split_charts(data.classifier("logreg").splits["test"])[0]
    aucs = {c: metrics.roc_auc_score(rows.label == c, rows[f"p_{c}"]) for c in data.labels}
    weakest = sorted(aucs, key=aucs.get)[:6]
    assert [series.name for series in chart.series] == [f"{c} ({aucs[c]:.3f})" for c in weakest]


def test_reliability_diagram(hostile_run, linear):
    (series,) = plots.split_charts(linear.splits["test"])[2].series
    confidence, correct = confidence_and_correct(stored(hostile_run, linear.name, "test"))
    accuracy, mean_confidence = calibration_curve(correct, confidence, n_bins=10)
    assert list(series.x) == pytest.approx(list(mean_confidence))
    assert list(series.y) == pytest.approx(list(accuracy))
    counts, _ = np.histogram(confidence, bins=10, range=(0, 1))
    assert series.captions == [str(count) for count in counts if count]


def test_accuracy_against_coverage(hostile_run, linear):
    abstention = linear.decisions.abstention
    chart = plots.coverage(abstention)
    assert [series.name for series in chart.series] == ["test", "dev"]
    for series in chart.series:
        confidence, correct = confidence_and_correct(stored(hostile_run, linear.name, series.name))
        ranked = correct.to_numpy()[np.argsort(-confidence.to_numpy())]
        answered = np.arange(1, len(ranked) + 1)
        assert_on_curve(series, answered / len(ranked), ranked.cumsum() / answered)
        assert max(series.x) == 1
    confidence, _ = confidence_and_correct(stored(hostile_run, linear.name, "dev"))
    assert 0 < chart.vertical_line < 1
    assert chart.vertical_line == pytest.approx((confidence >= abstention.confidence).mean())


def test_training_curves(linear):
    history = [
        {"epoch": 1, "train_loss": 0.9, "dev_loss": 1.0, "dev_accuracy": 0.5},
        {"epoch": 2, "train_loss": 0.4},
        {"epoch": 4, "train_loss": 0.2, "dev_loss": 0.7, "dev_accuracy": 0.8},
    ]
    losses, scores = plots.training(linear.model_copy(update={"history": history, "best_epoch": 4}))
    assert [(s.name, s.x, s.y) for s in losses.series] == [
        ("train_loss", [1, 2, 4], [0.9, 0.4, 0.2]),
        ("dev_loss", [1, 4], [1.0, 0.7]),
    ]
    assert [(s.name, s.x, s.y) for s in scores.series] == [("dev_accuracy", [1, 4], [0.5, 0.8])]
    assert losses.vertical_line == scores.vertical_line == 4


def test_confusion_matrices(hostile_run, data, linear):
    rows = stored(hostile_run, linear.name, "test")
    counts = metrics.confusion_matrix(rows.label, rows.prediction, labels=data.labels)
    plain, normalised, errors = (
        np.array([[square.text for square in view[label]] for label in data.labels])
        for view in grids.confusions(data.labels, linear.splits["test"]).views.values()
    )
    assert plain.tolist() == counts.astype(str).tolist()
    percentages = np.char.rstrip(normalised, "%").astype(float)
    assert percentages == pytest.approx(100 * counts / counts.sum(axis=1, keepdims=True), abs=0.5)
    assert errors.tolist() == np.where(np.eye(3), "–", counts.astype(str)).tolist()


@pytest.mark.parametrize(
    ("plot", "axis"), [(plots.scores_by_split, 0), (plots.label_efficiency, 1)]
)
def test_matplotlib_is_given_the_points_and_intervals(data, plot, axis):
    chart = plot(data)
    axes = _axes(chart.x, chart.y, chart.size, right=0)
    _plot(axes, chart)
    drawn = [(list(line.get_xdata()), list(line.get_ydata())) for line in axes.lines]
    assert drawn == [(series.x, series.y) for series in chart.series]
    bars = [tuple(bar[:, axis]) for bars in axes.collections for bar in bars.get_segments()]
    assert bars == [ends for series in chart.series for ends in series.intervals]
