"""Chooses the misclassified rows that the report shows: all if they fit, else a seeded sample."""

import numpy as np

from ..contract.classifier import Explanation
from ..contract.predicted import Codes
from ..contract.truth import Truth
from ..results import Answer, Sample, SampleRow
from ..suite.answers import Answers, Models, fits_on
from ..suite.experiment import Experiment
from ..suite.sampling import EXPLAINED_IN_TRAIN, sampling_order
from ..wording import shorten

MAX_ROWS = 2_000
MAX_CHARACTERS = 300_000
MAX_TEXT_CHARACTERS = 1_000
MAX_EXPLAINED_TOKENS = 200


def sample(experiment: Experiment, split: str, models: Models) -> Sample:
    rows, truth = experiment.dataset.splits[split], experiment.truths[split]
    fits = {name: seeds[0] for name, seeds in fits_on(models, split).items()}
    if not fits:
        return Sample(total=0, rows=[])
    order = np.argsort(sampling_order(len(rows)))
    wrong = np.array([~truth.correct(fit)[order] for fit in fits.values()])
    # A row's priority is its earliest position among any one model's errors, so that a model
    # with few errors is not crowded out by one with many.
    priority = np.where(wrong, wrong.cumsum(axis=1, dtype=np.int32), len(rows) + 1).min(axis=0)
    total = int(wrong.any(axis=0).sum())
    shown = min(total, MAX_ROWS)
    if split == "train":
        shown = min(shown, int((priority <= EXPLAINED_IN_TRAIN).sum()))
    chosen = order[np.argsort(priority, kind="stable")[:shown]]
    sizes = np.cumsum([min(len(rows.texts[row]), MAX_TEXT_CHARACTERS) for row in chosen])
    shown_rows = np.sort(chosen[sizes <= MAX_CHARACTERS])
    answers = {name: _answers(truth, models[name], split, shown_rows) for name in fits}
    labels = truth.task.decode(truth.codes[shown_rows], truth.labels)
    return Sample(
        total=total,
        rows=[
            SampleRow(
                id=rows.ids[row],
                text=shorten(rows.texts[row], MAX_TEXT_CHARACTERS),
                label=labels[at],
                answers={name: own[at] for name, own in answers.items()},
            )
            for at, row in enumerate(shown_rows.tolist())
        ],
    )


def _answers(truth: Truth, model: Answers, split: str, rows: Codes) -> list[Answer]:
    fit, explained = model.splits[split][0].take(rows), model.explanations(split)
    replies = model.replies.get(split, {})
    labels, confidence = truth.task.decode(fit.codes, truth.labels), truth.task.confidence(fit)
    return [
        Answer(
            label=labels[at],
            reply=shorten(replies[row], MAX_TEXT_CHARACTERS) if row in replies else None,
            confidence=None if confidence is None else round(float(confidence[at]), 4),
            explanation=_shortened(explained[row]) if row in explained else None,
        )
        for at, row in enumerate(rows.tolist())
    ]


def _shortened(explanation: Explanation) -> Explanation:
    kept = slice(MAX_EXPLAINED_TOKENS)
    trace = {name: values[kept] for name, values in explanation.trace.items()}
    tokens = [shorten(token, MAX_TEXT_CHARACTERS) for token in explanation.tokens[kept]]
    return Explanation(explanation.method, tokens, explanation.scores[kept], trace)
