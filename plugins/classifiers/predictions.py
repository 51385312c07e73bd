"""Predictions that another system wrote to files."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import harness
from harness import reading

PREDICTION_NAMES = ("prediction", "predictions", "predicted", "pred", "predicted_label", "y_pred")
SCORE_NAME = re.compile(r"p(?:rob|roba|robability)?[_ ](.+)", re.IGNORECASE)
ID_NAME = re.compile(r"(id|idx|key)$", re.IGNORECASE)
NUMBERED = ("0", "1")
SUM_TOLERANCE = 0.02


class PredictionsOptions(reading.FileSettings, reading.SplitSources):
    pass


@dataclass(frozen=True)
class PredictionFile:
    """One file. Its labels are the corpus's where it uses the values of the corpus's files."""

    table: "reading.Table"
    others: list[str]
    """The columns that hold no answer."""
    labels: list[str] | None
    probabilities: dict[str, NDArray[np.float64]]

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.probabilities, *dict.fromkeys(self.labels or ())]))

    def own_ids(self, ids: list[str]) -> list[str] | None:
        """The file's `id` column, or another that holds all of `ids`, such as `ticket_id`."""
        if name := self.table.find("id"):
            return self.table.keys(name)
        for name in self.others:
            keys = self.table.keys(name)
            if keys != ids and len(set(keys)) == len(keys) and set(keys).issuperset(ids):
                if ids[0].isdecimal() and not ID_NAME.search(name):
                    raise harness.UserError(
                        f"{self.table.source}: {name!r} could be the rows' ids in another order, "
                        "or an index left over. Name it `id`, or remove it."
                    )
                return keys
        return None

    def positions(self, split: str, ids: list[str]) -> NDArray[np.int64]:
        """The file's row for each of `ids`."""
        rows, own = len(self.table), self.own_ids(ids)
        counts = f"{self.table.source} has {rows:,} rows, and {split} has {len(ids):,}"
        if own is None:
            if rows != len(ids):
                raise harness.UserError(
                    f"{counts}. Give an answer for each row in order, or add an `id` column. "
                    "`harness splits` writes the rows with their ids."
                )
            return np.arange(rows)
        place = {key: at for at, key in enumerate(own)}
        if len(place) < rows:
            repeated, count = Counter(own).most_common(1)[0]
            raise harness.UserError(f"{counts}: the id {repeated!r} comes {count} times. Keep one.")
        # The exported splits put an apostrophe before an id that looks like a formula.
        found = [place[k] if k in place else place.get(harness.spreadsheet_safe(k)) for k in ids]
        if missing := [key for key, at in zip(ids, found, strict=True) if at is None]:
            raise harness.UserError(
                f"{counts}, but {len(missing):,} of its ids have no answer, such as "
                f"{harness.listing(missing[:3])}. Ids are the dataset's `id` column, or else row "
                "numbers from 0; `harness splits` writes them."
            )
        return np.array(found, dtype=np.int64)


def read_predictions(
    split: str, options: PredictionsOptions, labels: tuple[str, ...], aliases: Mapping[str, str]
) -> PredictionFile:
    wanted = (*PREDICTION_NAMES, *(f"p_{name}" for name in (*labels, *aliases, *NUMBERED)))
    table = _one_fit(reading.read_table(options.sources()[split], options, wanted), split)
    scores = {name: found[1] for name in table.names if (found := SCORE_NAME.fullmatch(name))}
    answer = next(filter(None, map(table.find, PREDICTION_NAMES)), None)
    if answer is None and not scores:
        answer = _only_answer_column(table)
    values = None if answer is None else table.values(answer)
    if values is not None and "" in values:
        raise harness.UserError(f"{table.where(values.index(''))}: the prediction is empty.")
    names = _resolved({*(values or ()), *scores.values()}, labels, aliases)
    columns = {names[label]: _numbers(table, name) for name, label in scores.items()}
    if len(columns) < len(scores):
        raise harness.UserError(f"{table.source} has two `p_` columns for one label. Remove one.")
    return PredictionFile(
        table,
        [name for name in table.names if name != answer and name not in scores],
        None if values is None else [names[value] for value in values],
        _completed(table, columns, labels),
    )


def _one_fit(table: "reading.Table", split: str) -> "reading.Table":
    """Of a run's own predictions file: this split, from the first seed's fit on all of train."""
    names = ("split", "train_size", "seed")
    if not set(names) <= set(table.names):
        return table
    fits = list(zip(*map(table.keys, names), strict=True))
    first = next((fit for fit in fits if fit[:2] == (split, "")), None)
    return table.take(np.flatnonzero([fit == first for fit in fits])) if first else table


def _only_answer_column(table: "reading.Table") -> str:
    others = [name for name in table.names if name not in map(table.find, ("id", "qid", "index"))]
    # Beside a text, a column named `label` is the truth, which would score 100%.
    if len(others) == 1:
        return others[0]
    raise harness.UserError(
        f"{table.source} has the columns {harness.listing(table.names)}. Expected one label a "
        "line, or a header with `prediction` and/or `p_<label>` columns, and perhaps `id`."
    )


def _resolved(
    found: set[str], labels: tuple[str, ...], aliases: Mapping[str, str]
) -> dict[str, str]:
    """Each name as the corpus has it. Any other stays, for the suite's `labels` to map."""
    key = reading.class_key
    own = {key(spelt): name for name in labels for spelt in (harness.spreadsheet_safe(name), name)}
    theirs = {key(value): name for value, name in aliases.items()}
    keys = set(map(key, found))
    # A file in another numbering, such as 1 to 3 for 0 to 2, must not be half translated.
    use_aliases = not keys <= set(own) and keys <= {*own, *theirs}
    known = own | theirs if use_aliases else own
    return {name: known.get(key(name), name) for name in found}


def _numbers(table: "reading.Table", name: str) -> NDArray[np.float64]:
    cells = table.texts(name)
    numbers = np.fromiter(map(_number, cells), np.float64, len(cells))
    if (bad := np.flatnonzero(~((numbers >= 0) & (numbers <= 1 + 1e-6)))).size:
        raise harness.UserError(
            f"{table.where(bad[0])}: {name} is {cells[bad[0]]!r}. Expected a probability from 0 "
            "to 1: apply a softmax to logits, and divide percentages by 100."
        )
    return numbers.clip(max=1)


def _number(cell: str) -> float:
    try:
        # No probability has thousands, so a comma can only be a decimal one.
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _completed(
    table: "reading.Table", columns: dict[str, NDArray[np.float64]], labels: tuple[str, ...]
) -> dict[str, NDArray[np.float64]]:
    """The columns, checked to sum to 1. In a binary task one of them implies the other."""
    for pair in (labels, NUMBERED) if len(columns) == 1 and len(labels) == 2 else ():
        if set(columns) < set(pair):
            (given,) = columns.values()
            return {name: columns.get(name, 1 - given) for name in pair}
    totals = np.sum(list(columns.values()), axis=0)
    if columns and (bad := np.flatnonzero(np.abs(totals - 1) > SUM_TOLERANCE)).size:
        raise harness.UserError(
            f"{table.where(bad[0])}: the probabilities of {harness.listing(columns)} sum to "
            f"{totals[bad[0]]:.3g}, not 1. Give a column for each of {harness.listing(labels)}."
        )
    return columns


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
        _check_ambiguous_ids(answers, split, dataset)
        _check_extra_rows(answers, used, split, dataset)
        _check_texts(answers, used, split, dataset)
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


def _check_ambiguous_ids(answers: PredictionFile, split: str, dataset: harness.Dataset) -> None:
    """Where both numberings fit, only the texts can show which one the file uses."""
    column, table = dataset.rival_ids, answers.table
    ambiguous = column and answers.own_ids(dataset.splits[split].ids)
    if ambiguous and reading.named_texts(table, dataset.text_columns) is None:
        raise harness.UserError(
            f"{table.source}: its ids could be row numbers or the data's own column {column!r}, "
            f'which differ. For that column, set id = "{column}" in the dataset\'s table; for row '
            "numbers, add a `text` column to this file."
        )


def _check_texts(
    answers: PredictionFile, used: NDArray[np.int64], split: str, dataset: harness.Dataset
) -> None:
    """Texts may have been cleaned on the way, but none may be another row's."""
    if (theirs := reading.named_texts(answers.table.take(used), dataset.text_columns)) is None:
        return
    rows = dataset.splits[split]
    ours = set(rows.texts)
    moved = [at for at, text in enumerate(theirs) if text != rows.texts[at] and text in ours]
    # Cleaning can turn one text into another now and then, but not this often.
    if len(moved) > len(rows) / 10:
        raise harness.UserError(
            f"{answers.table.source}: {len(moved):,} answers are for another row's text, such as "
            f"the one for the id {rows.ids[moved[0]]!r}. Give an `id` column with the dataset's "
            "ids, which are row numbers from 0 unless its `id` names a column."
        )


def _check_extra_rows(
    answers: PredictionFile, used: NDArray[np.int64], split: str, dataset: harness.Dataset
) -> None:
    """Further answers may only be for rows of the same file: other splits', or skipped ones."""
    ids = dataset.splits[split].ids
    if len(answers.table) == len(ids):
        return
    own = answers.own_ids(ids) or []
    related = {*dataset.made, "train"} if dataset.made else set()
    known = {key for name in related & {*dataset.splits} for key in dataset.splits[name].ids}
    known = known if split in related else set(ids)
    last = max((int(key) for key in known if key.isdecimal()), default=-1)
    extra = [own[row] for row in np.delete(np.arange(len(own)), used)]
    if unknown := [k for k in extra if k not in known and not (k.isdecimal() and int(k) < last)]:
        raise harness.UserError(
            f"{answers.table.source} has {len(own):,} rows, and {split} has {len(ids):,}. The "
            f"dataset has no ids such as {harness.listing(unknown[:3])}. Check that the file is "
            "for this split and counts rows from 0, and remove the rows that are not."
        )


@harness.hookimpl
def harness_classifiers() -> list[harness.ClassifierPlugin]:
    summary = "Predictions from any other system, read from a file for each split."
    return [
        harness.ClassifierPlugin("predictions", summary, Predictions, PredictionsOptions, traits)
    ]
