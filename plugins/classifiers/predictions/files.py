"""Reads a file of predictions, and joins its rows to a split's."""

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
    first_empty: int | None
    """The first row whose prediction is empty."""

    def names(self) -> list[str]:
        predicted = filter(None, dict.fromkeys(self.labels or ()))
        return list(dict.fromkeys([*self.probabilities, *predicted]))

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
    names = resolved({*(values or ()), *scores.values()}, labels, aliases)
    columns = {names[label]: _numbers(table, name) for name, label in scores.items()}
    if len(columns) < len(scores):
        raise harness.UserError(f"{table.source} has two `p_` columns for one label. Remove one.")
    return PredictionFile(
        table,
        [name for name in table.names if name != answer and name not in scores],
        None if values is None else [names[value] for value in values],
        _completed(table, columns, labels),
        values.index("") if values and "" in values else None,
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


def resolved(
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
