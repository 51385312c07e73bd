"""Packs the error explorer's rows: JSON of positions and small integers, gzipped, in base64."""

import base64
import gzip
import json
from collections.abc import Sequence
from math import floor, isfinite, log10
from random import Random
from typing import Any

from harness import printable
from harness.results import Answer, DatasetResult, SampleRow

from ..content.scores import mistakes, scored
from ..formatting import NO_ANSWER

BUDGET = 1_700_000
"""Bytes for all of a report's explorers. Past it, a seeded sample of the rows is kept."""


def explored_splits(data: DatasetResult) -> list[str]:
    return [s for s in data.rankings if s in data.samples and data.samples[s].rows]


def query(data: DatasetResult, split: str, model: str, correct: str | None = None) -> str:
    """The filter for `model`'s mistakes, or for those of them that `correct` does not make.

    It is empty where the explorer has no rows of the split.
    """
    splits, models = explored_splits(data), [result.name for result in scored(data)]
    if split not in splits:
        return ""
    versus = "" if correct is None else f"view=versus&correct={models.index(correct)}&"
    return f"{versus}model={models.index(model)}&split={splits.index(split)}"


def pack(data: DatasetResult, budget: int) -> str:
    models = [model.name for model in scored(data)]
    codes = {label: code for code, label in enumerate([*data.labels, ""])}
    splits = [
        {
            "name": printable(split),
            "total": data.samples[split].total,
            "cells": _cells(data, split, codes),
            "rows": [_row(row, models, codes) for row in data.samples[split].rows],
        }
        for split in explored_splits(data)
    ]
    names = {"models": _printable(models), "labels": _printable([*data.labels, NO_ANSWER])}
    while True:
        text = json.dumps(names | {"splits": splits}, ensure_ascii=False, separators=(",", ":"))
        packed = base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
        if len(packed) <= budget or not _thin(splits, 0.9 * budget / len(packed)):
            return packed


def _thin(splits: list[dict[str, Any]], share: float) -> bool:
    """Keeps a seeded share of each split's rows. False if there were none to spare."""
    before = sum(len(split["rows"]) for split in splits)
    for split in splits:
        rows = split["rows"]
        kept = Random(0).sample(range(len(rows)), max(1, int(len(rows) * share)))
        split["rows"] = [rows[position] for position in sorted(kept)]
    return before > len(splits)


def _printable(texts: Sequence[str]) -> Sequence[str]:
    return texts if "".join(texts).isprintable() else [printable(text) for text in texts]


def _cells(data: DatasetResult, split: str, codes: dict[str, int]) -> list[list[list[int]]]:
    """Each classifier's mistakes on the whole split, from which to say "how many of how many"."""
    return [
        [[codes[c.truth], codes[c.predicted], c.count] for c in mistakes(model.splits[split])]
        if split in model.splits
        else []
        for model in scored(data)
    ]


def _row(row: SampleRow, models: list[str], codes: dict[str, int]) -> list[Any]:
    """`[id, text, label, answers, token lists]`, then any raw replies by classifier.

    Classifiers that tokenise alike share a list.
    """
    tokens: dict[tuple[str, ...], int] = {}
    answers = [
        _answer(row.answers[name], codes, tokens) if name in row.answers else None
        for name in models
    ]
    shown = _printable([row.id, row.text])
    packed = [*shown, codes[row.label], answers, [_printable(listed) for listed in tokens]]
    replies = {models.index(n): a.reply for n, a in row.answers.items() if a.reply is not None}
    return (
        [*packed, {model: printable(text) for model, text in replies.items()}]
        if replies
        else packed
    )


def _answer(answer: Answer, codes: dict[str, int], tokens: dict[tuple[str, ...], int]) -> list[Any]:
    """`[label, confidence]`, then any `method, token list, scores, trace`."""
    confidence = None if answer.confidence is None else round(answer.confidence, 4)
    packed: list[Any] = [codes[answer.label], confidence]
    if explanation := answer.explanation:
        packed += [
            printable(explanation.method),
            tokens.setdefault(tuple(explanation.tokens), len(tokens)),
            _scaled(explanation.scores),
            {name: _scaled(values) for name, values in explanation.trace.items()},
        ]
    return packed


def _scaled(values: list[float]) -> list[int]:
    """A number of decimal places, then the values as integers: three digits for the largest."""
    if not isfinite(sum(values)):
        values = [value if isfinite(value) else 0.0 for value in values]
    peak = max(map(abs, values), default=0)
    places = min(2 - floor(log10(peak)), 20) if peak else 0
    factor = 10.0**places
    return [places, *[round(value * factor) for value in values]]
