"""Chooses the mistakes that the report shows: all of them where they fit, else a seeded sample."""

from collections.abc import Sequence

import numpy as np

from ..contract.classifier import Explanation
from ..contract.predicted import Predicted
from ..results import Answer, Sample, SampleRow
from ..suite.experiment import Study
from ..suite.sampling import EXPLAINED_IN_TRAIN, sampling_order
from ..wording import shorten
from .runs import ModelRun

MOST_ROWS = 2_000
MOST_CHARACTERS = 300_000
TEXT_CHARACTERS = 1_000
EXPLAINED_TOKENS = 200


def sample(study: Study, split: str, runs: Sequence[ModelRun]) -> Sample:
    rows, truth = study.dataset.splits[split], study.truths[split]
    answered = {r.name: g for r in runs if (g := r.gathered) and split in g.splits[None]}
    fits = {name: gathered.splits[None][split][0] for name, gathered in answered.items()}
    if not fits:
        return Sample(total=0, rows=[])
    order = np.argsort(sampling_order(len(rows)))
    wrong = np.array([(fit.codes != truth.codes)[order] for fit in fits.values()])
    # Each row's turn is its earliest place among any one model's mistakes, so that a model with
    # few mistakes is not crowded out by one with many.
    turn = np.where(wrong, wrong.cumsum(axis=1, dtype=np.int32), len(rows) + 1).min(axis=0)
    total = int(wrong.any(axis=0).sum())
    shown = min(total, MOST_ROWS)
    if split == "train":
        shown = min(shown, int((turn <= EXPLAINED_IN_TRAIN).sum()))
    chosen = order[np.argsort(turn, kind="stable")[:shown]]
    sizes = np.cumsum([min(len(rows.texts[row]), TEXT_CHARACTERS) for row in chosen])
    explained = {name: gathered.explanations(split) for name, gathered in answered.items()}
    return Sample(
        total=total,
        rows=[
            SampleRow(
                id=rows.ids[row],
                text=shorten(rows.texts[row], TEXT_CHARACTERS),
                label=truth.labels[truth.codes[row]],
                answers={
                    name: _answer(fit, row, truth.labels, explained[name].get(row))
                    for name, fit in fits.items()
                },
            )
            for row in np.sort(chosen[sizes <= MOST_CHARACTERS]).tolist()
        ],
    )


def _answer(fit: Predicted, row: int, labels: Sequence[str], why: Explanation | None) -> Answer:
    code = fit.codes[row]
    confidence = (
        None if fit.probabilities is None else round(float(fit.probabilities[row, code]), 4)
    )
    if why is not None:
        part = slice(EXPLAINED_TOKENS)
        trace = {name: values[part] for name, values in why.trace.items()}
        tokens = [shorten(token, TEXT_CHARACTERS) for token in why.tokens[part]]
        why = Explanation(why.method, tokens, why.scores[part], trace)
    return Answer(label=labels[code], confidence=confidence, explanation=why)
