"""Predictions that another system wrote to files."""

import numpy as np

import harness
from harness import reading

from . import checks
from .files import PredictionsOptions, read_predictions


class Predictions(harness.Classifier[PredictionsOptions]):
    def __init__(self, options: PredictionsOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.files = {
            split: read_predictions(split, options, context.labels, context.aliases)
            for split in options.sources()
        }
        columns = [name for answers in self.files.values() for name in answers.probabilities]
        self.labels = list(dict.fromkeys(columns)) or context.labels

    def lookup(self, split: str, ids: list[str]) -> harness.Output | None:
        if (answers := self.files.get(split)) is None:
            return None
        rows = answers.positions(split, ids)
        labels = answers.labels and [answers.labels[row] for row in rows.tolist()]
        if not answers.probabilities:
            return harness.Output(labels)
        absent = np.zeros(len(answers.table))
        columns = [answers.probabilities.get(name, absent) for name in self.labels]
        return harness.Output(labels, np.column_stack(columns)[rows])

    def facts(self) -> harness.Facts:
        return harness.Facts(description="Predictions made by another system, read from files.")


def traits(options: PredictionsOptions, dataset: harness.Dataset) -> harness.Traits:
    """Reads every file against the dataset, so that a mismatch stops the run at the start."""
    if not options.sources():
        raise harness.UserError('Give a file for at least one split, as in test = "theirs.csv".')
    names: list[str] = []
    for split in options.sources():
        if split not in dataset.splits:
            hint = harness.nearest(split, dataset.splits)
            raise harness.UserError(f"The dataset has no split {split!r}. {hint}")
        answers = read_predictions(split, options, dataset.labels, dataset.aliases)
        used = answers.positions(split, dataset.splits[split].ids)
        checks.check_ambiguous_ids(answers, split, dataset)
        checks.check_extra_rows(answers, used, split, dataset)
        checks.check_texts(answers, used, split, dataset)
        names += answers.names()
    return harness.Traits(
        stateless=True,
        trains=False,
        stored=True,
        pretrained=True,
        labels=tuple(dict.fromkeys(names)),
        # The core digests the files and this module, but not the reader.
        fingerprint=harness.source_digest(reading.__file__),
    )


def validate(options: PredictionsOptions, dataset: harness.Dataset) -> None:
    files = {
        split: read_predictions(split, options, dataset.labels, dataset.aliases)
        for split in options.sources()
    }
    for split, file in files.items():
        checks.check_true_labels(file, split, dataset)
    for file in files.values():
        if file.first_empty is not None:
            where = file.table.where(file.first_empty)
            raise harness.UnknownLabel(f"{where}: the prediction is empty.")


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "Predictions from any other system, read from a file for each split."
    return [
        harness.ClassifierPlugin(
            "predictions", summary, Predictions, PredictionsOptions, traits, validate=validate
        )
    ]
