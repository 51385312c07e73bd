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
from harness.wording import counted, number, percent, shorten

from ..document import Cell, Row, Section, Table, quote, score_cell, tag_if
from ..formatting import ABSENT, count, optional, predicted_label, threshold_text
from .scores import TUNED, explain_tags, mistake_count

FEW_CLASSES = 12
MAX_CLASSES = 150
MAX_MISTAKES = 5


def weakest_classes(result: SplitScores) -> list[ClassScores]:
    """The lowest F1 first; classes absent from the split come last."""
    return sorted(result.breakdown.classes, key=lambda c: (not c.support, c.f1.value or 0.0))


def classes(result: SplitScores) -> Table:
    found, note = result.breakdown.classes, ""
    if len(found) > FEW_CLASSES:
        note = "The lowest F1 first."
        if len(found) > MAX_CLASSES:
            note += f" {MAX_CLASSES} of {len(found):,} classes."
        found = weakest_classes(result)[:MAX_CLASSES]
    has_probabilities = bool(result.breakdown.roc or result.breakdown.calibration)
    rows: list[Row] = [
        [
            row.label,
            count(row.support),
            *(score_cell(score) for score in (row.precision, row.recall, row.f1)),
            *(number(auc) if has_probabilities else ABSENT for auc in (row.roc_auc, row.pr_auc)),
        ]
        for row in found
    ]
    head = ["Class", "Rows", "Precision", "Recall", "F1", "ROC-AUC", "PR-AUC"]
    return Table(head, rows, note=note, fold=FEW_CLASSES).without_blank_columns()


def most_confident_mistakes(data: DatasetResult, split: str, model: ClassifierResult) -> Table:
    """A few of the sampled rows that it misclassified, the most confident first."""
    sample = data.samples[split].rows if split in data.samples else []
    answered = [(row, row.answers[model.name]) for row in sample if model.name in row.answers]
    wrong = [(row, answer) for row, answer in answered if answer.label != row.label]
    wrong.sort(key=lambda mistake: -(mistake[1].confidence or 0))
    rows: list[Row] = [
        [
            row.id,
            quote(row.text),
            row.label,
            Cell(predicted_label(answer.label), shorten(answer.reply or "", 200)),
            optional(answer.confidence, 3),
        ]
        for row, answer in wrong[:MAX_MISTAKES]
    ]
    total = mistake_count(model.splits[split])
    source = f", from a seeded sample of {len(wrong):,}" if len(wrong) < total else ""
    note = f"{len(rows)} of {counted(total, 'mistake')}{source}."
    head = ["Row", "Text", "True", "Predicted", "Confidence"]
    return Table(head, rows, "ltll", note).without_blank_columns()


def calibration_sentence(calibration: Calibration, split: str) -> str:
    verdict: str = calibration.verdict
    if verdict == "well calibrated":
        verdict += ", as far as these rows can tell"
    return (
        f"On {split} it is {verdict}: mean confidence {number(calibration.confidence, 3)} "
        f"at accuracy {number(calibration.accuracy, 3)}."
    )


def calibration_bins(calibration: Calibration) -> Table:
    rows = [
        [
            f"{b.low:.1f} to {b.high:.1f}",
            count(b.count),
            number(b.confidence, 3),
            number(b.accuracy, 3),
        ]
        for b in calibration.bins
        if b.count
    ]
    return Table(["Confidence", "Rows", "Mean", "Accuracy"], rows, summary="Calibration as a table")


def decision_sections(decisions: Decisions | None) -> list[Section]:
    """Each decision that was fitted on dev, with the scores before and after it."""
    if decisions is None:
        return []
    sections = []
    if temperature := decisions.temperature:
        advice = (
            f"Divide the log-probabilities by {number(temperature.value)}, the temperature "
            "fitted on dev. No label changes."
        )
        sections.append(Section("Temperature", [advice, _shifts(temperature.splits, "Scaled")]))
    if threshold := decisions.threshold:
        advice = (
            f"Predict “{threshold.label}” at a probability of {threshold_text(threshold.value)} "
            f"or more, which gave the best {threshold.metric} on dev."
        )
        sections.append(Section("Threshold", [advice, _shifts(threshold.splits, "At threshold")]))
    if abstention := decisions.abstention:
        advice = _abstention_sentence(abstention)
        sections.append(Section("Abstention", [advice, _chosen_coverage(abstention)]))
    return sections


def _abstention_sentence(abstention: Abstention) -> str:
    target = f"{abstention.target * 100:g}% accuracy on dev"
    if abstention.confidence is None:
        return f"No confidence threshold reaches {target}."
    if (dev := abstention.chosen.get("dev")) and dev.coverage == 1:
        return f"It reaches {target} while answering every row."
    return (
        f"Answer only at a confidence of {threshold_text(abstention.confidence)} or more, "
        f"the lowest that reaches {target}."
    )


def held_out_first(splits: Mapping[str, object]) -> list[str]:
    return sorted(splits, key=lambda split: split == "dev")


def _split_cell(split: str) -> Cell:
    return Cell(split, tags=tag_if(split == "dev", TUNED))


def _shifts(splits: Mapping[str, Mapping[str, Shift]], applied: str) -> Table:
    rows: list[Row] = [
        [_split_cell(split), metric, number(shift.before), number(shift.after)]
        for split in held_out_first(splits)
        for metric, shift in splits[split].items()
    ]
    return Table(["Split", "Metric", "Unadjusted", applied], rows, "ll")


def _chosen_coverage(abstention: Abstention) -> Table:
    rows: list[Row] = []
    for split in held_out_first(abstention.chosen):
        point = abstention.chosen[split]
        full = max(abstention.curves.get(split, []), key=lambda p: p.coverage, default=None)
        before = number(full.accuracy) if full else ABSENT
        rows.append(
            [_split_cell(split), before, percent(point.coverage, 1), number(point.accuracy)]
        )
    return Table(["Split", "Accuracy on all rows", "Coverage", "Accuracy on those"], rows)


def coverage_steps(abstention: Abstention) -> Table:
    """Coverage and accuracy at each multiple of 0.05 from where rows begin to be left out."""
    splits = held_out_first(abstention.curves)
    points = {s: {round(p.confidence, 9): p for p in abstention.curves[s]} for s in splits}
    rows = []
    for step in (round(twentieths / 20, 9) for twentieths in range(20)):
        found = [points[split][step] for split in splits if step in points[split]]
        if len(found) == len(splits) and any(0 < point.coverage < 1 for point in found):
            figures = [(number(point.coverage, 3), number(point.accuracy, 3)) for point in found]
            rows.append([f"{step:.2f}", *(figure for pair in figures for figure in pair)])
    head = [f"{split} {figure}" for split in splits for figure in ("coverage", "accuracy")]
    return Table(["Confidence at least", *head], rows, summary="Coverage at each confidence")


def option_text(value: object) -> str:
    """An option's value, much as it would stand in a suite."""
    return json.dumps(value, ensure_ascii=False, default=str)


def trials(model: ClassifierResult, metric: str) -> Table:
    names = list(dict.fromkeys(name for trial in model.trials for name in trial.options))
    rows: list[Row] = [
        [
            Cell(str(position), tags=tag_if(trial.chosen, "chosen"), strong=trial.chosen),
            *(
                option_text(trial.options[name]) if name in trial.options else ABSENT
                for name in names
            ),
            ABSENT if trial.error else Cell(number(trial.dev_score), strong=trial.chosen),
            trial.error or ABSENT,
        ]
        for position, trial in enumerate(model.trials, 1)
    ]
    note = f"Chosen on dev alone; only the winner was scored elsewhere. {explain_tags([TUNED])}"
    head = ["Trial", *names, f"{metric} on dev (tuned)", "Error"]
    return Table(head, rows, "l" * (len(names) + 1) + "rt", note).without_blank_columns()


def history(model: ClassifierResult) -> Table:
    names = list(dict.fromkeys(name for row in model.history for name in row if name != "epoch"))
    rows: list[Row] = []
    for position, row in enumerate(model.history, 1):
        epoch = row.get("epoch", position)
        figures = [optional(row.get(name)) for name in names]
        rows.append([Cell(f"{epoch:g}", tags=tag_if(epoch == model.best_epoch, "kept")), *figures])
    return Table(["Epoch", *names], rows, fold=10)
