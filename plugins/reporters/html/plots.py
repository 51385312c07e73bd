"""The report's charts, from the results."""

from collections.abc import Mapping
from dataclasses import replace
from math import floor, log10
from typing import Any

from harness.results import (
    Abstention,
    Calibration,
    ClassifierResult,
    Curve,
    DatasetResult,
    Estimate,
    SplitScores,
)
from harness.wording import number

from ..content.model import held_out_first
from ..content.scores import learning_curve, ranked_splits, scored
from .chart import STYLES, Axis, Chart, Series

MAX_CURVES = 6
WIDE = (490, 290)


def _unit(title: str) -> Axis:
    return Axis(title, (0, 1), ticks=(0, 0.25, 0.5, 0.75, 1))


def _wide(data: DatasetResult) -> tuple[int, int]:
    return WIDE[0], min(WIDE[1], 110 + 26 * len(scored(data)))


def _error_bars(name: str, scores: Mapping[Any, Estimate], position: int, line: bool) -> Series:
    """Each score that has a value, with its interval, at the x that is its key."""
    values = {x: score.value for x, score in scores.items() if score.value is not None}
    bars = [(s.low, s.high) for s in scores.values() if s.low is not None and s.high is not None]
    intervals = bars if len(bars) == len(values) else []
    return Series(name, list(values), list(values.values()), position, line, intervals=intervals)


def _headline_score(data: DatasetResult, model: ClassifierResult) -> Estimate:
    split = data.headline or ""
    return data.ranking_score(split, model.name) if split in model.splits else Estimate()


def _plotted_models(data: DatasetResult) -> tuple[list[ClassifierResult], str]:
    """The classifiers to plot, and a note. One that never varies would crowd the rest together."""
    models = scored(data)
    clean = [split for split, ranking in data.rankings.items() if ranking.removed]
    leaks = f"Scores on {' and '.join(clean)} are without the leaked rows." if clean else ""
    constant = [
        model.name
        for model in models
        if (result := model.splits.get(data.headline or ""))
        and len({cell.predicted for cell in result.breakdown.confusion}) == 1
    ]
    varying = [model for model in models if model.name not in constant]
    if not constant or sum(bool(model.cost.rows_per_second) for model in varying) < 2:
        return models, leaks
    omitted = f"Left out for predicting one class for every row: {', '.join(constant)}."
    return varying, f"{omitted} {leaks}".strip()


def scores_by_split(data: DatasetResult) -> Chart | None:
    """Each classifier's score and interval on the held-out splits, side by side."""
    (models, omitted), metric = _plotted_models(data), data.metrics[0]
    splits = [split for split in ranked_splits(data) if split != "train"][: len(STYLES)]
    series: list[Series] = []
    for place, split in enumerate(splits):
        offset = (place - (len(splits) - 1) / 2) * 0.6 / len(splits)
        scores = {
            row + offset: data.ranking_score(split, model.name)
            for row, model in enumerate(models)
            if split in model.splits
        }
        points = _error_bars(split, scores, place, line=False)
        series.append(replace(points, x=points.y, y=points.x))
    if not any(points.x for points in series):
        return None
    names = Axis("", (len(models) - 0.5, -0.5), names=tuple(model.name for model in models))
    size = WIDE[0], max(_wide(data)[1], 58 + 26 * len(models))
    tuned = [model.name for model in models if "dev" in model.splits and model.splits["dev"].tuned]
    note = f"Tuned on dev, so that score is optimistic: {', '.join(tuned)}." if tuned else ""
    return Chart(
        "Scores with 95% intervals",
        Axis(metric),
        names,
        series,
        size,
        note=f"{note} {omitted}".strip(),
    )


def quality_against_speed(data: DatasetResult) -> Chart | None:
    models, note = _plotted_models(data)
    series: list[Series] = []
    for model in models:
        speed, score = model.cost.rows_per_second, _headline_score(data, model)
        if speed and score.value is not None:
            series.append(_error_bars(model.name, {speed: score}, len(series), line=False))
    if len(series) < 2:
        return None
    speeds = [log10(point.x[0]) for point in series]
    margin = 0.3 + (max(speeds) - min(speeds)) / 8
    limits = (10 ** (min(speeds) - 0.3), 10 ** (max(speeds) + margin))
    axes = Axis("rows per second", limits, log=True), Axis(f"{data.metrics[0]} on {data.headline}")
    return Chart("Quality against speed", *axes, series, _wide(data), direct_labels=True, note=note)


def quality_against_cost(data: DatasetResult) -> Chart | None:
    """Where some classifier is paid for. Those that run here cost nothing."""
    models, note = _plotted_models(data)
    series: list[Series] = []
    for model in models:
        score, price = _headline_score(data, model), model.cost.dollars_per_1k or 0.0
        if model.cost.rows_per_second and score.value is not None:
            series.append(_error_bars(model.name, {price: score}, len(series), line=False))
    highest = max((point.x[0] for point in series), default=0)
    if len(series) < 2 or not highest:
        return None
    x = Axis("dollars for 1,000 rows", (-0.05 * highest, 1.3 * highest))
    y = Axis(f"{data.metrics[0]} on {data.headline}")
    return Chart("Quality against cost", x, y, series, _wide(data), direct_labels=True, note=note)


def label_efficiency(data: DatasetResult) -> Chart | None:
    """Learning curves, with a horizontal line for each classifier that does not train."""
    split, metric = data.headline or "", data.metrics[0]
    series: list[Series] = []
    for model in scored(data):
        curve = _error_bars(model.name, learning_curve(data, model), len(series), line=True)
        if len(curve.x) > 1:
            series.append(curve)
    if not series:
        return None
    sizes = sorted({size for curve in series for size in curve.x})
    for model in scored(data):
        if (
            not model.trains
            and split in model.splits
            and (level := model.splits[split].scores[metric].value) is not None
        ):
            ends = [sizes[0], sizes[-1]]
            series.append(Series(model.name, ends, [level, level], len(series), markers=False))
    axes = Axis("training labels", log=True, ticks=_spaced(sizes)), Axis(f"{metric} on {split}")
    flat = any(not curve.markers for curve in series)
    note = "A line without markers is a classifier that is not trained here." if flat else ""
    return Chart("Label efficiency", *axes, series, WIDE, direct_labels=True, note=note)


def _spaced(sizes: list[float]) -> tuple[float, ...]:
    """The sizes whose ticks have room for their text on a log axis, from the largest down."""
    min_ratio = (sizes[-1] / sizes[0]) ** 0.14
    kept = [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if kept[-1] / size >= min_ratio:
            kept.append(size)
    return tuple(kept[::-1])


def split_charts(result: SplitScores) -> list[Chart]:
    """The ROC, precision-recall and calibration curves that this classifier has."""
    breakdown = result.breakdown
    charts = []
    if breakdown.roc:
        series, note = _by_class(breakdown.roc, {c.label: c.roc_auc for c in breakdown.classes})
        axes = _unit("false positive rate"), _unit("true positive rate")
        charts.append(Chart("ROC curve, one-vs-rest", *axes, series, diagonal=True, note=note))
    if breakdown.pr:
        series, note = _by_class(breakdown.pr, {c.label: c.pr_auc for c in breakdown.classes})
        axes = _unit("recall"), _unit("precision")
        charts.append(Chart("Precision-recall curve", *axes, series, note=note))
    if breakdown.calibration:
        charts.append(_reliability_diagram(breakdown.calibration))
    return charts


def _by_class(curves: list[Curve], aucs: dict[str, float | None]) -> tuple[list[Series], str]:
    note = ""
    if len(curves) > MAX_CURVES:
        note = f"The {MAX_CURVES} weakest of {len(aucs):,} classes."
        curves = sorted(curves, key=lambda curve: aucs[curve.label] or 0.0)[:MAX_CURVES]
    return [
        Series(f"{c.label} ({number(aucs[c.label], 3)})", c.x, c.y, position, markers=False)
        for position, c in enumerate(curves)
    ], note


def _reliability_diagram(calibration: Calibration) -> Chart:
    points = [
        (part.confidence, part.accuracy, part.count)
        for part in calibration.bins
        if part.confidence is not None and part.accuracy is not None
    ]
    x, y, counts = zip(*points, strict=True)
    captions = [f"{rows / 1000:.0f}k" if rows >= 10_000 else str(rows) for rows in counts]
    series = Series("", x, y, captions=captions)
    note = "Numbers are rows. Below the diagonal, confidence is higher than accuracy."
    axes = _unit("confidence"), _unit("accuracy")
    return Chart(f"Calibration: {calibration.verdict}", *axes, [series], diagonal=True, note=note)


def coverage(abstention: Abstention) -> Chart | None:
    series: list[Series] = []
    for split in held_out_first(abstention.curves):
        points = {
            p.coverage: p.accuracy for p in abstention.curves[split] if p.accuracy is not None
        }
        if len(points) > 1:
            x, y = list(points), list(points.values())
            series.append(Series(split, x, y, len(series), markers=False))
    if not series:
        return None
    lowest = min(floor(min(min(curve.y) for curve in series) * 10) / 10, 0.9)
    chosen = abstention.chosen.get("dev")
    return Chart(
        "Accuracy against coverage",
        _unit("coverage: share of rows answered"),
        Axis("accuracy on those", (lowest, 1)),
        series,
        vertical_line=chosen.coverage if chosen else None,
        note="The vertical line is the threshold chosen on dev." if chosen else "",
    )


def training(model: ClassifierResult) -> list[Chart]:
    """One chart of the losses by epoch, and one of all else."""
    groups: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for position, row in enumerate(model.history, 1):
        for name, value in row.items():
            if name != "epoch":
                group = groups.setdefault("loss" if "loss" in name else "score", {})
                group.setdefault(name, []).append((row.get("epoch", position), value))
    return [
        Chart(
            f"{kind.capitalize()} by epoch",
            Axis("epoch", integer=True),
            Axis(kind),
            [
                Series(name, [x for x, _ in points], [y for _, y in points], place)
                for place, (name, points) in enumerate(curves.items())
            ],
            vertical_line=model.best_epoch,
            note="" if model.best_epoch is None else "The vertical line is the epoch kept.",
        )
        for kind, curves in groups.items()
        if len(model.history) > 1
    ]
