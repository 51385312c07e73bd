"""The report's charts, from the results."""

from collections.abc import Callable, Sequence
from math import floor, log10

from harness.results import (
    Abstention,
    Calibration,
    ClassifierResult,
    ClassScores,
    Curve,
    DatasetResult,
    Estimate,
    SplitScores,
)

from ..content.scores import ranked_splits, scored
from ..formatting import number
from .chart import STYLES, Axis, Chart, Series

SHOWN_CURVES = 6
WIDE = (490, 290)


def _unit(title: str) -> Axis:
    return Axis(title, (0, 1), ticks=(0, 0.25, 0.5, 0.75, 1))


def _wide(data: DatasetResult) -> tuple[int, int]:
    return WIDE[0], min(WIDE[1], 110 + 26 * len(scored(data)))


def _spans(scores: Sequence[Estimate]) -> list[tuple[float, float]]:
    spans = [(s.low, s.high) for s in scores if s.low is not None and s.high is not None]
    return spans if len(spans) == len(scores) else []


def _headline_score(data: DatasetResult, model: ClassifierResult) -> Estimate:
    result = model.splits.get(data.headline or "")
    return result.scores[data.metrics[0]] if result else Estimate()


def _contenders(data: DatasetResult) -> tuple[list[ClassifierResult], str]:
    """The classifiers to plot, and a note. One that never varies would crowd the rest together."""
    models = scored(data)
    constant = [
        model.name
        for model in models
        if (result := model.splits.get(data.headline or ""))
        and len({cell.predicted for cell in result.breakdown.confusion}) == 1
    ]
    varying = [model for model in models if model.name not in constant]
    if not constant or sum(bool(model.cost.rows_per_second) for model in varying) < 2:
        return models, ""
    return varying, f"Left out for giving every row one answer: {', '.join(constant)}."


def scores_by_split(data: DatasetResult) -> Chart | None:
    """Each classifier's score and interval on the held-out splits, side by side."""
    (models, omitted), metric = _contenders(data), data.metrics[0]
    splits = [split for split in ranked_splits(data) if split != "train"][: len(STYLES)]
    series: list[Series] = []
    for place, split in enumerate(splits):
        offset = (place - (len(splits) - 1) / 2) * 0.6 / len(splits)
        scores = {
            row + offset: model.splits[split].scores[metric]
            for row, model in enumerate(models)
            if split in model.splits
        }
        values = {y: score.value for y, score in scores.items() if score.value is not None}
        x, y, spans = list(values.values()), list(values), _spans([scores[y] for y in values])
        series.append(Series(split, x, y, place, line=False, markers=True, spans=spans))
    if not any(points.x for points in series):
        return None
    names = Axis("", (len(models) - 0.5, -0.5), names=tuple(model.name for model in models))
    size = WIDE[0], max(_wide(data)[1], 58 + 26 * len(models))
    tuned = [model.name for model in models if "dev" in model.splits and model.splits["dev"].tuned]
    note = f"Tuned on dev, which flatters that score: {', '.join(tuned)}." if tuned else ""
    return Chart(
        "Scores with 95% intervals",
        Axis(metric),
        names,
        series,
        size,
        note=f"{note} {omitted}".strip(),
    )


def quality_against_speed(data: DatasetResult) -> Chart | None:
    models, note = _contenders(data)
    timed = [
        (model.name, speed, score.value, _spans([score]))
        for model in models
        if (speed := model.cost.rows_per_second)
        and (score := _headline_score(data, model)).value is not None
    ]
    series = [
        Series(name, [speed], [value], place, line=False, markers=True, spans=spans)
        for place, (name, speed, value, spans) in enumerate(timed)
    ]
    if len(series) < 2:
        return None
    speeds = [log10(point.x[0]) for point in series]
    room = 0.3 + (max(speeds) - min(speeds)) / 8
    limits = (10 ** (min(speeds) - 0.3), 10 ** (max(speeds) + room))
    axes = Axis("rows a second", limits, log=True), Axis(f"{data.metrics[0]} on {data.headline}")
    return Chart("Quality against speed", *axes, series, _wide(data), named=True, note=note)


def label_efficiency(data: DatasetResult) -> Chart | None:
    """Learning curves, with a level line for each classifier that does not train."""
    split, metric = data.headline or "", data.metrics[0]
    series: list[Series] = []
    for model in scored(data):
        scores = {
            p.train_size: p.scores[split][metric] for p in model.learning_curve if split in p.scores
        }
        values = {size: s.value for size, s in scores.items() if s.value is not None}
        if len(values) > 1:
            spans = _spans([scores[size] for size in values])
            x, y = list(values), list(values.values())
            series.append(Series(model.name, x, y, len(series), markers=True, spans=spans))
    if not series:
        return None
    sizes = sorted({size for curve in series for size in curve.x})
    for model in scored(data):
        if not model.trains and (level := _headline_score(data, model).value) is not None:
            series.append(Series(model.name, [sizes[0], sizes[-1]], [level] * 2, len(series)))
    axes = Axis("training labels", log=True, ticks=_spaced(sizes)), Axis(f"{metric} on {split}")
    note = "A line without markers is a classifier that is not trained here."
    flat = any(not curve.markers for curve in series)
    return Chart("Label efficiency", *axes, series, WIDE, named=True, note=note * flat)


def _spaced(sizes: list[float]) -> tuple[float, ...]:
    """The sizes whose ticks have room for their text on a log axis, from the largest down."""
    least_ratio = (sizes[-1] / sizes[0]) ** 0.14
    kept = [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if kept[-1] / size >= least_ratio:
            kept.append(size)
    return tuple(kept[::-1])


def split_charts(result: SplitScores) -> list[Chart]:
    """The ROC, precision-recall and calibration curves that this classifier has."""
    breakdown = result.breakdown
    charts = []
    if breakdown.roc:
        series, note = _by_class(breakdown.roc, breakdown.classes, lambda c: c.roc_auc)
        axes = _unit("false positive rate"), _unit("true positive rate")
        charts.append(
            Chart("ROC, one class against the rest", *axes, series, diagonal=True, note=note)
        )
    if breakdown.pr:
        series, note = _by_class(breakdown.pr, breakdown.classes, lambda c: c.pr_auc)
        axes = _unit("recall"), _unit("precision")
        charts.append(Chart("Precision against recall", *axes, series, note=note))
    if breakdown.calibration:
        charts.append(_calibration(breakdown.calibration))
    return charts


def _by_class(
    curves: list[Curve], classes: list[ClassScores], area: Callable[[ClassScores], float | None]
) -> tuple[list[Series], str]:
    areas = {scores.label: area(scores) for scores in classes}
    note = ""
    if len(curves) > SHOWN_CURVES:
        note = f"The {SHOWN_CURVES} weakest of {len(classes):,} classes."
        curves = sorted(curves, key=lambda curve: areas[curve.label] or 0.0)[:SHOWN_CURVES]
    return [
        Series(f"{curve.label} ({number(areas[curve.label], 3)})", curve.x, curve.y, position)
        for position, curve in enumerate(curves)
    ], note


def _calibration(calibration: Calibration) -> Chart:
    points = [
        (part.confidence, part.accuracy, part.count)
        for part in calibration.bins
        if part.confidence is not None and part.accuracy is not None
    ]
    x, y, counts = zip(*points, strict=True)
    captions = [f"{rows / 1000:.0f}k" if rows >= 10_000 else str(rows) for rows in counts]
    series = Series("", x, y, markers=True, captions=captions)
    note = "Numbers are rows. Below the diagonal, confidence is higher than accuracy."
    axes = _unit("confidence"), _unit("accuracy")
    return Chart(f"Calibration: {calibration.verdict}", *axes, [series], diagonal=True, note=note)


def coverage(abstention: Abstention) -> Chart | None:
    series: list[Series] = []
    for split in sorted(abstention.curves, key=lambda split: split == "dev"):
        points = {
            p.coverage: p.accuracy for p in abstention.curves[split] if p.accuracy is not None
        }
        if len(points) > 1:
            series.append(Series(split, list(points), list(points.values()), len(series)))
    if not series:
        return None
    lowest = min(floor(min(min(curve.y) for curve in series) * 10) / 10, 0.9)
    chosen = abstention.chosen.get("dev")
    return Chart(
        "Accuracy against coverage",
        _unit("share of rows answered"),
        Axis("accuracy on those", (lowest, 1)),
        series,
        upright=chosen.coverage if chosen else None,
        note="The upright line is the threshold chosen on dev." if chosen else "",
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
            Axis("epoch", whole=True),
            Axis(kind),
            [
                Series(name, [x for x, _ in points], [y for _, y in points], place, markers=True)
                for place, (name, points) in enumerate(curves.items())
            ],
            upright=model.best_epoch,
            note="" if model.best_epoch is None else "The upright line is the epoch kept.",
        )
        for kind, curves in groups.items()
        if len(model.history) > 1
    ]
