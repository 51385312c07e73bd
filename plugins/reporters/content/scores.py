"""How the classifiers of a dataset compare."""

from collections.abc import Sequence

from harness.results import (
    ClassifierResult,
    Confusion,
    DatasetResult,
    Estimate,
    Pair,
    Results,
    SplitScores,
)
from harness.wording import counted, p_value, series

from ..document import Block, Bullets, Cell, Table, score_cell
from ..formatting import ABSENT, count, duration, number, rough

LEADER, TIED, UNVERIFIED, SEEN, TUNED = "leader", "tied", "unverified", "seen", "tuned"
WIDEST = 11
TAG_MEANINGS = {
    TIED: "cannot be told apart from the leader",
    UNVERIFIED: "came trained and has or may have seen these rows, so cannot lead",
    SEEN: "was trained on these rows",
    TUNED: "something was chosen on these rows, which flatters the score",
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


def mistake_count(result: SplitScores) -> int:
    return sum(cell.count for cell in mistakes(result))


def exposure(result: SplitScores) -> list[str]:
    """The tag of a split that is not held out from this classifier, if any."""
    return [SEEN] if result.seen else [TUNED] if result.tuned else []


def standing(data: DatasetResult, split: str, name: str) -> list[str]:
    """The tags beside a classifier's name on a leaderboard."""
    ranking, result = data.rankings[split], data.classifier(name).splits[split]
    held = {
        LEADER: name == ranking.leader and bool(ranking.pairs),
        TIED: name in ranking.tied and name != ranking.leader,
        UNVERIFIED: name in ranking.unverified,
    }
    return [tag for tag, holds in held.items() if holds] + exposure(result)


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
        f"Scores are {'means over seeds, ' * seeded}shown with 95% intervals.",
        explain_tags([tag for name in order for tag in standing(data, split, name)]),
        f"Not provided for this split: {series(absent)}." if absent else "",
    ]
    return " ".join(filter(None, sentences))


def metric_heading(results: Results, metric: str) -> str:
    return metric if results.metric_info[metric].higher_is_better else f"{metric} ↓"


def direction_note(results: Results, metrics: Sequence[str]) -> str:
    lower = any(not results.metric_info[metric].higher_is_better for metric in metrics)
    return " ↓ Lower is better." if lower else ""


def metric_cell(result: SplitScores, metric: str, digits: int = 4) -> Cell | str:
    """A score; a dash where the classifier lacks the probabilities that it would take."""
    score = result.scores.get(metric, Estimate())
    if score.value is None and result.breakdown.calibration is None:
        return ABSENT
    return score_cell(score, digits)


def leaderboard(
    results: Results, data: DatasetResult, split: str, metrics: Sequence[str], digits: int = 4
) -> Table:
    ranking = data.rankings[split]
    rows = [
        [
            Cell(name, tags=standing(data, split, name), strong=name == ranking.leader),
            *(metric_cell(data.classifier(name).splits[split], m, digits) for m in metrics),
        ]
        for name in ranking.order
    ]
    head = ["Classifier", *(metric_heading(results, metric) for metric in metrics)]
    return Table(head, rows, note=leaderboard_note(data, split) + direction_note(results, metrics))


def all_metrics(results: Results, data: DatasetResult, split: str) -> Table:
    """Every score on a split, turned whichever way is the narrower."""
    table = leaderboard(results, data, split, data.metrics)
    if len(table.head) <= max(len(table.rows), WIDEST):
        return table
    names = data.rankings[split].order
    head = [
        f"{name} ({', '.join(tags)})" if (tags := standing(data, split, name)) else name
        for name in names
    ]
    rows = list(zip(table.head, *table.rows, strict=True))[1:]
    return Table(["Metric", *head], rows, note=table.note)


def pairs(data: DatasetResult, split: str) -> Table:
    found = data.rankings[split].pairs
    head = [
        *("A", "B", f"A minus B in {data.metrics[0]}", "p", "Holm's p"),
        *("Detectable", "Only A right", "Only B right", "Test"),
    ]
    note = (
        f"Holm's correction is over all {counted(len(found), 'pair')}. Detectable: the smallest "
        "true difference that this split would find 80% of the time."
    )
    return Table(head, [_pair_row(pair) for pair in found], "llrrrrrrl", note, fold=8)


def _pair_row(pair: Pair) -> list[Cell | str]:
    return [
        *(pair.first, pair.second),
        score_cell(pair.difference, signed=True, strong=pair.significant),
        p_value(pair.p_value),
        Cell(p_value(pair.p_adjusted), "significant" if pair.significant else "not significant"),
        ABSENT if pair.detectable is None else number(pair.detectable),
        *(count(pair.only_first_right), count(pair.only_second_right), pair.method),
    ]


def costs(data: DatasetResult) -> Table:
    head = ["Classifier", "Labels seen", "Non-zero parameters", "Fit time", "Rows a second"]
    rows: list[list[Cell | str]] = [
        [
            Cell(model.name, tags=["cached"] if model.cost.cached else []),
            *(count(model.labels_seen), count(model.parameters)),
            *(duration(model.cost.fit_seconds), rough(model.cost.rows_per_second)),
            ran_on(model) if model.cost.rows_per_second else ABSENT,
        ]
        for model in scored(data)
    ]
    cached = any(model.cost.cached for model in scored(data))
    note = "Cached: the timings are those of the earlier run that computed the answers." * cached
    return Table([*head, "Ran on"], rows, "lrrrrl", note).without_blank_columns(ABSENT)


def ran_on(model: ClassifierResult) -> str:
    return f"{model.cost.device}, {counted(model.cost.threads, 'thread')}"


def worth(model: ClassifierResult) -> list[str]:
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


def learning_curves(data: DatasetResult) -> list[Block]:
    """The ranking metric at each train size, and what the untrained classifiers are worth."""
    split, metric = data.headline or "", data.metrics[0]
    curves = {
        model.name: {p.train_size: p.scores[split][metric] for p in points}
        for model in scored(data)
        if (points := [point for point in model.learning_curve if split in point.scores])
    }
    sizes = sorted({size for curve in curves.values() for size in curve})
    rows: list[list[Cell | str]] = [
        [name, *(score_cell(curve[size], 3) if size in curve else ABSENT for size in sizes)]
        for name, curve in curves.items()
    ]
    head = ["Classifier", *(counted(size, "label") for size in sizes)]
    sentences = [sentence for model in scored(data) for sentence in worth(model)]
    return [Table(head, rows, note=f"{metric} on {split}."), Bullets(sentences)]


def overview(results: Results) -> Table:
    """Each classifier's headline score on each dataset."""
    if len(results.datasets) < 2:
        return Table([], [])
    names = dict.fromkeys(model.name for data in results.datasets for model in data.classifiers)
    head = [
        f"{data.name}: {metric_heading(results, data.metrics[0])} on {data.headline}"
        if data.headline
        else data.name
        for data in results.datasets
    ]
    rows = [[name, *(_headline_cell(data, name) for data in results.datasets)] for name in names]
    tags = [tag for row in rows for cell in row if isinstance(cell, Cell) for tag in cell.tags]
    return Table(["Classifier", *head], rows, note=explain_tags(tags))


def _headline_cell(data: DatasetResult, name: str) -> Cell | str:
    model = next((model for model in data.classifiers if model.name == name), None)
    if model is None or data.headline is None or data.headline not in model.splits:
        return "failed" if model and model.failure else ABSENT
    tags = standing(data, data.headline, name)
    score = model.splits[data.headline].scores[data.metrics[0]]
    return score_cell(score, 3, strong=LEADER in tags, tags=tags)


def verdict(data: DatasetResult) -> list[str]:
    """The sentences that open a report, also where there is nothing to rank."""
    if not scored(data):
        return ["Every classifier failed, so there is nothing to compare."]
    if data.headline and data.rankings[data.headline].verdict:
        return data.rankings[data.headline].verdict
    return ["No labelled split was answered, so there are predictions but no scores."]
