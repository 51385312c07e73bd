"""Quora Insincere Questions, from the user's own copy."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

import harness
from harness import reading
from harness.splitting import train_dev_test

from .manifest import Corpus

UNLABELLED = "submission"


class QuoraOptions(harness.Options):
    path: harness.SuitePath | None = Field(
        default=None,
        description="The folder with Kaggle's train.csv and, if you have it, test.csv. "
        "Default: `quora` in HARNESS_DATA_DIR.",
    )


def quora(corpus: Corpus, options: QuoraOptions) -> harness.Dataset:
    train = _train_file(corpus, options.path)
    sources = {"train": train}
    if (test := train.with_name("test.csv")).is_file() and test != train:
        sources[UNLABELLED] = test
    settings = reading.RowSettings(
        text=("question_text",), label="target", id="qid", labels=dict(corpus.labels)
    )
    given = reading.read_splits(sources, settings).dataset
    if not given.splits["train"].labels or not set(given.labels) <= set(corpus.labels.values()):
        raise harness.UserError(f"{train}: expected `target` to be 0 or 1. Is it Quora's file?")
    made = train_dev_test(given.splits["train"])
    notes = [*given.notes, *made.notes, "Train, dev and test are all from train.csv."]
    splits = dict(made.splits)
    if UNLABELLED in given.splits:
        splits[UNLABELLED] = given.splits[UNLABELLED]
        notes.append(f"Kaggle's test.csv is the split {UNLABELLED!r}.")
    return replace(made, splits=splits, notes=tuple(notes))


def _train_file(corpus: Corpus, path: Path | None) -> Path:
    if path is not None and path.is_file():
        return path
    train = path / "train.csv" if path else corpus.local("train.csv")
    if train is None or not train.is_file():
        place = f"put it at {train}, or set" if train else "set"
        raise harness.UserError(
            f"The corpus quora needs train.csv, which may not be redistributed. Get it from "
            f"{corpus.url} and {place} `path` to its folder."
        )
    return train
