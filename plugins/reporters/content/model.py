"""One classifier's classes, calibration, decisions and sweep."""

import json
from collections.abc import Mapping

from harness.results import (
    Abstention,
    Calibration,
    ClassifierResult,
    ClassScores,
    DatasetResult,
    Decisions,
    Shift,
    SplitScores,
)
from harness.wording import counted

from ..document import Cell, Section, Table, quote, score_cell
from ..formatting import ABSENT, count, cut_off, number, percent
from .scores import TUNED, explain_tags, mistake_count

FEW_CLASSES = 12
MOST_CLASSES = 150
SHOWN_MISTAKES = 5


def weakest_classes(result: SplitScores) -> list[ClassScores]:
    """The lowest F1 first; classes absent from the split come last."""
    return sorted(result.breakdown.classes, key=lambda c: (not c.support, c.f1.value or 0.0))


def classes(result: SplitScores) -> Table:
    found, note = result.breakdown.classes, ""
    if len(found) > FEW_CLASSES:
        note = "The lowest F1 first."
        note += f" {MOST_CLASSES} of {len(found):,} classes." * (len(found) > MOST_CLASSES)
        found = weakest_classes(result)[:MOST_CLASSES]
    ranked = bool(result.breakdown.roc or result.breakdown.calibration)
    rows: list[list[Cell | str]] = [
        [
            *(row.label, count(row.support)),
            *(score_cell(score) for score in (row.precision, row.recall, row.f1)),
            *(number(area) if ranked else ABSENT for area in (row.roc_auc, row.pr_auc)),
        ]
        for row in found
    ]
    head = ["Class", "Rows", "Precision", "Recall", "F1", "ROC-AUC", "Average precision"]
    return Table(head, rows, note=note, fold=FEW_CLASSES).without_blank_columns(ABSENT)


def surest_mistakes(data: DatasetResult, split: str, model: ClassifierResult) -> Table:
    """A few of the sampled rows that it got wrong, the most confident first."""
    sample = data.samples[split].rows if split in data.samples else []
    answered = [(row, row.answers[model.name]) for row in sample if model.name in row.answers]
    wrong = [(row, answer) for row, answer in answered if answer.label != row.label]
    wrong.sort(key=lambda mistake: -(mistake[1].confidence or 0))
    rows: list[list[Cell | str]] = [
        [
            *(row.id, quote(row.text), row.label, answer.label),
            ABSENT if answer.confidence is None else number(answer.confidence, 3),
        ]
        for row, answer in wrong[:SHOWN_MISTAKES]
    ]
    total = mistake_count(model.splits[split])
    source = f", from a seeded sample of {len(wrong):,}" * (len(wrong) < total)
    note = f"{len(rows)} of {counted(total, 'mistake')}{source}."
    head = ["Row", "Text", "True", "Predicted", "Confidence"]
    return Table(head, rows, "ltll", note).without_blank_columns(ABSENT)


def calibration_sentence(calibration: Calibration, split: str) -> str:
    verdict = {"well calibrated": "well calibrated, as far as these rows can tell"}.get(
        calibration.verdict, calibration.verdict
    )
    return (
        f"On {split} it is {verdict}: mean confidence {number(calibration.confidence, 3)} "
        f"at accuracy {number(calibration.accuracy, 3)}."
    )


def calibration_bins(calibration: Calibration) -> Table:
    rows = [
        [
            *(f"{part.low:.1f} to {part.high:.1f}", count(part.count)),
            *(number(part.confidence, 3), number(part.accuracy, 3)),
        ]
        for part in calibration.bins
        if part.count
    ]
    return Table(["Confidence", "Rows", "Mean", "Accuracy"], rows, summary="Calibration as a table")


def recommendations(decisions: Decisions | None) -> dict[str, str]:
    """A sentence for each decision that was fitted on dev, by its title."""
    if decisions is None:
        return {}
    found = {}
    if temperature := decisions.temperature:
        found["Temperature"] = (
            f"Divide the log-probabilities by {number(temperature.value)}, the temperature "
            "fitted on dev. No label changes."
        )
    if threshold := decisions.threshold:
        found["Threshold"] = (
            f"Answer “{threshold.label}” at a probability of {cut_off(threshold.value)} or more, "
            f"which gave the best {threshold.metric} on dev."
        )
    if abstention := decisions.abstention:
        found["Abstention"] = _abstention_sentence(abstention)
    return found


def _abstention_sentence(abstention: Abstention) -> str:
    target = f"{abstention.target * 100:g}% accuracy on dev"
    if abstention.confidence is None:
        return f"No confidence threshold reaches {target}."
    if (dev := abstention.chosen.get("dev")) and dev.coverage == 1:
        return f"It reaches {target} while answering every row."
    return (
        f"Answer only at a confidence of {cut_off(abstention.confidence)} or more, "
        f"the lowest that reaches {target}."
    )


def decision_sections(decisions: Decisions | None) -> list[Section]:
    """Each decision, with its effect beside the untouched figures."""
    if decisions is None:
        return []
    tables = {}
    if decisions.temperature:
        tables["Temperature"] = _shifts(decisions.temperature.splits, "Scaled")
    if decisions.threshold:
        tables["Threshold"] = _shifts(decisions.threshold.splits, "At threshold")
    if decisions.abstention:
        tables["Abstention"] = _chosen_coverage(decisions.abstention)
    return [
        Section(title, [sentence, tables[title]])
        for title, sentence in recommendations(decisions).items()
    ]


def _held_out_first(splits: Mapping[str, object]) -> list[str]:
    return sorted(splits, key=lambda split: split == "dev")


def _split_cell(split: str) -> Cell:
    return Cell(split, tags=[TUNED] if split == "dev" else [])


def _shifts(splits: Mapping[str, Mapping[str, Shift]], applied: str) -> Table:
    rows: list[list[Cell | str]] = [
        [_split_cell(split), metric, number(shift.before), number(shift.after)]
        for split in _held_out_first(splits)
        for metric, shift in splits[split].items()
    ]
    return Table(["Split", "Metric", "Untouched", applied], rows, "ll")


def _chosen_coverage(abstention: Abstention) -> Table:
    rows: list[list[Cell | str]] = []
    for split in _held_out_first(abstention.chosen):
        point = abstention.chosen[split]
        whole = max(abstention.curves.get(split, []), key=lambda p: p.coverage, default=None)
        untouched = number(whole.accuracy) if whole else ABSENT
        rows.append(
            [_split_cell(split), untouched, percent(point.coverage), number(point.accuracy)]
        )
    return Table(["Split", "Untouched accuracy", "Rows answered", "Accuracy on those"], rows)


def coverage_steps(abstention: Abstention) -> Table:
    """Coverage and accuracy at each multiple of 0.05 from where rows begin to be left out."""
    splits = _held_out_first(abstention.curves)
    points = {s: {round(p.confidence, 9): p for p in abstention.curves[s]} for s in splits}
    rows = []
    for step in (round(twentieths / 20, 9) for twentieths in range(20)):
        found = [points[split][step] for split in splits if step in points[split]]
        if len(found) == len(splits) and any(0 < point.coverage < 1 for point in found):
            figures = [(number(point.coverage, 3), number(point.accuracy, 3)) for point in found]
            rows.append([f"{step:.2f}", *(figure for pair in figures for figure in pair)])
    head = [f"{split} {figure}" for split in splits for figure in ("coverage", "accuracy")]
    return Table(["Confidence at least", *head], rows, summary="Coverage at each confidence")


def as_typed(value: object) -> str:
    """An option's value, much as it would stand in a suite."""
    return json.dumps(value, ensure_ascii=False, default=str)


def trials(model: ClassifierResult, metric: str) -> Table:
    names = list(dict.fromkeys(name for trial in model.trials for name in trial.options))
    rows: list[list[Cell | str]] = [
        [
            Cell(str(position), tags=["chosen"] if trial.chosen else [], strong=trial.chosen),
            *(as_typed(trial.options[name]) if name in trial.options else ABSENT for name in names),
            ABSENT if trial.error else Cell(number(trial.dev_score), strong=trial.chosen),
            trial.error or ABSENT,
        ]
        for position, trial in enumerate(model.trials, 1)
    ]
    note = f"Chosen on dev alone; only the winner was scored elsewhere. {explain_tags([TUNED])}"
    head = ["Trial", *names, f"{metric} on dev (tuned)", "Error"]
    return Table(head, rows, "l" * (len(names) + 1) + "rt", note).without_blank_columns(ABSENT)


def history(model: ClassifierResult) -> Table:
    names = list(dict.fromkeys(name for row in model.history for name in row if name != "epoch"))
    rows: list[list[Cell | str]] = []
    for position, row in enumerate(model.history, 1):
        epoch = row.get("epoch", position)
        figures = [number(row[name]) if name in row else ABSENT for name in names]
        rows.append([Cell(f"{epoch:g}", tags=["kept"] * (epoch == model.best_epoch)), *figures])
    return Table(["Epoch", *names], rows, fold=10)
