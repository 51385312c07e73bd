"""How the classifiers of a dataset compare."""

from collections.abc import Sequence
from dataclasses import replace

from harness.results import (
    ClassifierResult,
    Confusion,
    DatasetResult,
    Estimate,
    Overall,
    Results,
    SplitScores,
)
from harness.wording import counted, dollars, number, p_value, percent, series

from ..document import Block, Bullets, Cell, Row, Table, score_cell, tag_if
from ..formatting import ABSENT, count, duration, optional, significant_digits, threshold_text

LEADER, TIED, UNVERIFIED, SEEN, TUNED = "leader", "tied", "unverified", "seen", "tuned"
MAX_COLUMNS = 11
USAGE = ("Dollars for 1,000 rows", "Median latency", "p95 latency", "Tokens a row")
TAG_MEANINGS = {
    TIED: "cannot be told apart from the leader",
    UNVERIFIED: "has or may have seen these rows in training, so cannot lead",
    SEEN: "was trained on these rows",
    TUNED: "was tuned on these rows, so the score is optimistic",
}


def scored(data: DatasetResult) -> list[ClassifierResult]:
    """The classifiers that did not fail, the best on the headline split first."""
    order = data.rankings[data.headline].order if data.headline else []
    working = {model.name: model for model in data.classifiers if not model.failure}
    return [working[name] for name in dict.fromkeys([*order, *working]) if name in working]


def ranked_splits(data: DatasetResult) -> list[str]:
    """The splits that have a leaderboard, the headline first."""
    return [split for split, ranking in data.rankings.items() if ranking.order]


def splits_of(data: DatasetResult, model: ClassifierResult) -> list[str]:
    """The splits that it was scored on, the headline first."""
    return [split for split in data.rankings if split in model.splits]


def mistakes(result: SplitScores) -> list[Confusion]:
    return [cell for cell in result.breakdown.confusion if cell.truth != cell.predicted]


def predicted_labels(data: DatasetResult) -> list[str]:
    """The classes and, if any classifier gave no answer on a row, the empty label."""
    results = [result for model in data.classifiers for result in model.splits.values()]
    unanswered = any(not cell.predicted for r in results for cell in r.breakdown.confusion)
    return [*data.labels, ""] if unanswered else data.labels


def mistake_count(result: SplitScores) -> int:
    return sum(cell.count for cell in mistakes(result))


def training_tags(result: SplitScores) -> list[str]:
    """The tag of a split that is not held out from this classifier, if any."""
    return [SEEN] if result.seen else tag_if(result.tuned, TUNED)


def standing(data: DatasetResult, split: str, name: str) -> list[str]:
    """The tags beside a classifier's name on a leaderboard."""
    ranking, result = data.rankings[split], data.classifier(name).splits[split]
    if name == ranking.leader:
        tags = tag_if(bool(ranking.pairs), LEADER)
    else:
        tags = tag_if(name in ranking.tied, TIED) + tag_if(name in ranking.unverified, UNVERIFIED)
    return tags + training_tags(result)


def explain_tags(tags: Sequence[str]) -> str:
    return " ".join(f"{t.capitalize()}: {means}." for t, means in TAG_MEANINGS.items() if t in tags)


def split_caption(data: DatasetResult, split: str) -> str:
    """`1,821 rows`, with how they were scored if that is unusual."""
    info = data.splits[split]
    groups = f" in {counted(info.groups, 'group')}" if info.groups else ""
    folds = f", pooled over {data.folds} cross-validation folds" if data.folds else ""
    return f"{counted(info.rows, 'row')}{groups}{folds}"


def leaderboard_note(data: DatasetResult, split: str) -> str:
    order = data.rankings[split].order
    absent = [model.name for model in scored(data) if split not in model.splits]
    seeded = any(len(data.classifier(name).seeds) > 1 for name in order)
    sentences = [
        f"{data.about.title or data.name}, {split}: {split_caption(data, split)}.",
        f"Scores are {'means over seeds, ' if seeded else ''}shown with 95% intervals.",
        _clean_note(data, split),
        explain_tags([tag for name in order for tag in standing(data, split, name)]),
        f"Not provided for this split: {series(absent)}." if absent else "",
    ]
    return " ".join(filter(None, sentences))


def _clean_note(data: DatasetResult, split: str) -> str:
    if not (removed := data.rankings[split].removed):
        return ""
    return f"Clean: without the {counted(removed, 'leaked row')}; this is the score that ranks."


def clean_heading(data: DatasetResult) -> str:
    return f"clean {data.metrics[0]}"


def interval_methods(data: DatasetResult, split: str) -> str:
    """A sentence that names the method behind each metric's intervals."""
    metrics: dict[str, dict[str, None]] = {}
    for name in data.rankings[split].order:
        for metric, score in data.classifier(name).splits[split].scores.items():
            if score.method:
                metrics.setdefault(score.method, {})[metric] = None
    named = [f"{method} for {series(list(own))}" for method, own in metrics.items()]
    return f" Intervals: {'; '.join(named)}." if named else ""


def metric_heading(results: Results, metric: str) -> str:
    return metric if results.metric_info[metric].higher_is_better else f"{metric} ↓"


def direction_note(results: Results, metrics: Sequence[str]) -> str:
    lower = any(not results.metric_info[metric].higher_is_better for metric in metrics)
    return " ↓ Lower is better." if lower else ""


def has_metric(result: SplitScores, metric: str) -> bool:
    """False where the metric needs probabilities and the classifier gives none."""
    return result.scores[metric].value is not None or result.breakdown.calibration is not None


def metric_cell(result: SplitScores, metric: str, digits: int = 4) -> Cell | str:
    return score_cell(result.scores[metric], digits) if has_metric(result, metric) else ABSENT


def leaderboard(
    results: Results, data: DatasetResult, split: str, metrics: Sequence[str], digits: int = 4
) -> Table:
    ranking = data.rankings[split]
    head = ["Classifier", *(metric_heading(results, metric) for metric in metrics)]
    rows = [
        [
            Cell(name, tags=standing(data, split, name), strong=name == ranking.leader),
            *(metric_cell(data.classifier(name).splits[split], m, digits) for m in metrics),
        ]
        for name in ranking.order
    ]
    if ranking.removed:
        head.insert(1, clean_heading(data))
        for name, row in zip(ranking.order, rows, strict=True):
            row.insert(
                1, score_cell(ranking.clean[name], digits) if name in ranking.clean else ABSENT
            )
    return Table(head, rows, note=leaderboard_note(data, split) + direction_note(results, metrics))


def all_metrics(results: Results, data: DatasetResult, split: str) -> Table:
    """Every score on a split, transposed if that makes the table narrower."""
    table = leaderboard(results, data, split, data.metrics)
    table = replace(table, note=table.note + interval_methods(data, split))
    if len(table.head) <= max(len(table.rows), MAX_COLUMNS):
        return table
    names = data.rankings[split].order
    head = [
        f"{name} ({', '.join(tags)})" if (tags := standing(data, split, name)) else name
        for name in names
    ]
    rows = list(zip(table.head, *table.rows, strict=True))[1:]
    return Table(["Metric", *head], rows, note=table.note)


def pairs(data: DatasetResult, split: str) -> Table:
    ranking = data.rankings[split]
    rows: list[Row] = [
        [
            pair.first,
            pair.second,
            score_cell(pair.difference, signed=True, strong=pair.significant),
            p_value(pair.p_value),
            Cell(
                p_value(pair.p_adjusted), "significant" if pair.significant else "not significant"
            ),
            pair.correction,
            optional(pair.detectable),
            count(pair.rows_needed),
            count(pair.only_first_right),
            count(pair.only_second_right),
        ]
        for pair in ranking.pairs
    ]
    head = ["A", "B", f"A minus B in {data.metrics[0]}", "p", "Adjusted p", "Correction"]
    head += ["Detectable", "Rows needed", "Only A correct", "Only B correct"]
    tests = "; ".join(dict.fromkeys(pair.method for pair in ranking.pairs))
    without = f" Without the {counted(ranking.removed, 'leaked row')}." if ranking.removed else ""
    note = (
        f"Tests: {tests}.{without} The adjusted p decides; each interval is for its pair alone. "
        "Detectable: the smallest true difference that these rows would find 80% of the time, "
        "after the correction. Rows needed: about how many would find the observed difference."
    )
    return Table(head, rows, "llrrrl", note, fold=8).without_blank_columns()


def costs(data: DatasetResult) -> Table:
    head = ["Classifier", "Labels seen", "Non-zero parameters", "Fit time", "Rows per second"]
    rows: list[Row] = [
        [
            Cell(model.name, tags=tag_if(model.cost.cached, "cached")),
            count(model.labels_seen),
            count(model.parameters),
            duration(model.cost.fit_seconds),
            significant_digits(model.cost.rows_per_second),
            *usage(model).values(),
            ran_on(model) if model.cost.rows_per_second else ABSENT,
        ]
        for model in scored(data)
    ]
    cached = any(model.cost.cached for model in scored(data))
    note = "Cached: the timings are those of the earlier run that made the predictions."
    head += [*USAGE, "Ran on"]
    align = "l" + "r" * (len(head) - 2) + "l"
    return Table(head, rows, align, note if cached else "").without_blank_columns()


def usage(model: ClassifierResult) -> dict[str, str]:
    """What a served model's answers cost, by heading. All are dashes for any other."""
    cost, tokens = model.cost, ABSENT
    if cost.input_tokens is not None and cost.output_tokens is not None:
        tokens = f"{cost.input_tokens:,.0f} in, {cost.output_tokens:,.0f} out"
    price = ABSENT if cost.dollars_per_1k is None else dollars(cost.dollars_per_1k)
    figures = (price, duration(cost.latency_median), duration(cost.latency_p95), tokens)
    return dict(zip(USAGE, figures, strict=True))


def cascades(data: DatasetResult) -> Table:
    if not data.cascades:
        return Table([], [])
    rows: list[Row] = [
        [
            cascade.first,
            threshold_text(cascade.confidence),
            percent(cascade.share, 1),
            score_cell(cascade.score, 3),
            score_cell(cascade.difference, 3, signed=True),
            ABSENT if cascade.dollars_per_1k is None else dollars(cascade.dollars_per_1k),
            f"{cascade.speed_up:,.1f}x",
        ]
        for cascade in data.cascades
    ]
    leader, loss = data.cascades[0].then, data.cascades[0].max_loss
    head = ["Answers first", "At a confidence of", "Share of rows", data.metrics[0]]
    head += [f"Minus {leader} alone", USAGE[0], "Speed-up"]
    note = (
        f"The cheaper model answers where it is at least that confident, and {leader} takes the "
        f"rest. The confidence is the lowest that loses under {loss:g} on dev; the other figures "
        f"are on {data.headline}, for the first seeds."
    )
    return Table(head, rows, note=note).without_blank_columns()


def ran_on(model: ClassifierResult) -> str:
    if model.cost.latency_median is not None:
        return model.cost.device
    return f"{model.cost.device}, {counted(model.cost.threads, 'thread')}"


def worth(model: ClassifierResult) -> list[str]:
    """How many training labels another classifier needs to match this pretrained one."""
    reasons = {
        "about": "needs that many to match it",
        "fewer than": "scores better with that many",
        "more than": "still scores worse with that many",
    }
    return [
        f"{model.name} is worth {item.bound} {counted(item.labels, 'label')}: "
        f"{item.against} {reasons[item.bound]}."
        for item in model.worth
    ]


def learning_curve(data: DatasetResult, model: ClassifierResult) -> dict[int, Estimate]:
    """The ranking metric on the headline split, by train size."""
    return {
        point.train_size: point.scores[data.headline][data.metrics[0]]
        for point in model.learning_curve
        if data.headline in point.scores
    }


def learning_curves(data: DatasetResult) -> list[Block]:
    """The learning curves as a table, and what the pretrained classifiers are worth in labels."""
    curves = {model.name: curve for model in scored(data) if (curve := learning_curve(data, model))}
    sizes = sorted({size for curve in curves.values() for size in curve})
    rows: list[Row] = [
        [name, *(score_cell(curve[size], 3) if size in curve else ABSENT for size in sizes)]
        for name, curve in curves.items()
    ]
    head = ["Classifier", *(counted(size, "label") for size in sizes)]
    sentences = [sentence for model in scored(data) for sentence in worth(model)]
    return [Table(head, rows, note=f"{data.metrics[0]} on {data.headline}."), Bullets(sentences)]


def overall_ranks(overall: Overall | None) -> Table:
    rows = [
        [rank.classifier, number(rank.mean_rank, 2), count(rank.wins), count(rank.ties)]
        for rank in (overall.ranks if overall else ())
    ]
    note = "Wins: the datasets on which its lead is real. Ties: those on which it is tied for it."
    return Table(["Classifier", "Mean rank", "Wins", "Ties"], rows, note=note if rows else "")


def overview(results: Results) -> Table:
    """Each classifier's overall rank, and its headline score on each dataset."""
    if len(results.datasets) < 2:
        return Table([], [])
    ranks = overall_ranks(results.overall)
    starts = {str(row[0]): row for row in ranks.rows}
    for model in (model for data in results.datasets for model in data.classifiers):
        starts.setdefault(model.name, [model.name, ABSENT, ABSENT, ABSENT])
    head = [_overview_heading(results, data) for data in results.datasets]
    rows = [
        [*start, *(_headline_cell(data, name) for data in results.datasets)]
        for name, start in starts.items()
    ]
    tags = [tag for row in rows for cell in row if isinstance(cell, Cell) for tag in cell.tags]
    note = f"{ranks.note} {explain_tags(tags)}".strip()
    return Table([*ranks.head, *head], rows, note=note).without_blank_columns()


def _overview_heading(results: Results, data: DatasetResult) -> str:
    if data.headline is None:
        return data.name
    clean = "clean " if data.rankings[data.headline].removed else ""
    return f"{data.name}: {clean}{metric_heading(results, data.metrics[0])} on {data.headline}"


def _headline_cell(data: DatasetResult, name: str) -> Cell | str:
    model = next((model for model in data.classifiers if model.name == name), None)
    if model is None or data.headline is None or data.headline not in model.splits:
        return "failed" if model and model.failure else ABSENT
    tags = standing(data, data.headline, name)
    score = data.ranking_score(data.headline, name)
    return score_cell(score, 3, strong=LEADER in tags, tags=tags)


def verdict(data: DatasetResult) -> list[str]:
    """The sentences that open a report, also where there is nothing to rank."""
    if not scored(data):
        return ["Every classifier failed, so there is nothing to compare."]
    if data.headline and data.rankings[data.headline].verdict:
        return data.rankings[data.headline].verdict
    return ["No labelled split was predicted, so there are predictions but no scores."]
