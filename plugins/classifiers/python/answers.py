"""Reads what a user's model returns, and never guesses which column is which label."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import harness

Labels = Sequence[str]


def read_answer(
    answer: Any, classes: Labels | None, corpus: Labels
) -> tuple[harness.Output, Labels]:
    """The answer in its long form, and the label of each of its columns."""
    if isinstance(answer, harness.Output):
        if answer.probabilities is None:
            return answer, classes or corpus
        return answer, _from_columns(answer.probabilities, classes, corpus)[1]
    if hasattr(answer, "columns"):
        return _from_frame(answer, classes, corpus)
    if isinstance(answer, Mapping):
        return _from_columns(np.transpose(list(answer.values())), list(map(str, answer)), corpus)
    rows = answer.tolist() if hasattr(answer, "tolist") else answer
    rows = list(rows) if isinstance(rows, Iterator) else rows
    if isinstance(rows, str) or not isinstance(rows, Sequence) or not rows:
        raise harness.UserError(
            f"It returned {answer!r:.60}. It is given a list of texts, and must return a label "
            "or probabilities for each."
        )
    rows = [_plain(row) for row in rows]
    if all(isinstance(row, Mapping) for row in rows):
        return _from_mappings(rows, corpus)
    if isinstance(rows[0], list | tuple):
        return _from_columns(rows, classes, corpus)
    if _are_scores(rows, classes, corpus):
        return _from_columns([[row] for row in rows], classes, corpus)
    return harness.Output(
        labels=[None if row is None else str(row) for row in rows]
    ), classes or corpus


def _plain(row: Any) -> Any:
    """Turns arrays, and the records of a Hugging Face pipeline, into plain values."""
    if _is_record(row):
        return row["label"]
    if isinstance(row, list) and row and all(map(_is_record, row)):
        return {record["label"]: record["score"] for record in row}
    return row.tolist() if hasattr(row, "tolist") else row


def _is_record(row: Any) -> bool:
    return isinstance(row, Mapping) and row.keys() == {"label", "score"}


def _are_scores(rows: list[Any], classes: Labels | None, corpus: Labels) -> bool:
    """Whether single values are probabilities, as against labels such as 1.0."""
    if classes is not None and len(classes) == 1:
        return all(isinstance(row, int | float) for row in rows)
    known = set(map(harness.label_key, [*corpus, *(classes or ())]))
    fractions = (row for row in rows if isinstance(row, float) and not row.is_integer())
    return any(harness.label_key(row) not in known for row in fractions)


def _from_frame(
    frame: Any, classes: Labels | None, corpus: Labels
) -> tuple[harness.Output, Labels]:
    # pandas numbers the columns of a bare array, and those numbers are no names.
    unnamed = type(frame.columns).__name__ == "RangeIndex"
    names = classes if unnamed else list(map(str, frame.columns))
    return _from_columns(frame.to_numpy(), names, corpus)


def _from_mappings(rows: list[Any], corpus: Labels) -> tuple[harness.Output, Labels]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    values = _numbers([[row.get(name, 0) for name in names] for row in rows])
    if len(names) == 1 and (values == 1).all():
        return harness.Output(probabilities=values), [str(names[0])]
    return _from_columns(values, list(map(str, names)), corpus)


def _from_columns(rows: Any, names: Labels | None, corpus: Labels) -> tuple[harness.Output, Labels]:
    values = _numbers(rows)
    if names is None or len(names) != values.shape[1]:
        example = ", ".join(f'"{label}"' for label in corpus[: min(values.shape[1], 5)])
        raise harness.UserError(
            f"It returned {values.shape[1]} number(s) a text, and "
            f"{f'there are {len(names)} names' if names else 'no names'} for them. Give their "
            f"labels in the model's order, as in classes = [{example}], or return a dict from "
            "label to probability for each text."
        )
    if len(names) == 1:
        names = [_other_label(names[0], corpus), names[0]]
        values = np.hstack([1 - values, values])
    return harness.Output(probabilities=values), names


def _other_label(name: str, corpus: Labels) -> str:
    others = [label for label in corpus if harness.label_key(label) != harness.label_key(name)]
    if len(corpus) != 2 or len(others) != 1:
        raise harness.UserError(
            f"It returned the probability of {name!r} alone, which serves only if that is one of "
            f"two labels; the corpus has {harness.listing(corpus)}. Return one for each label."
        )
    return others[0]


def _numbers(rows: Any) -> Any:
    try:
        return np.asarray(rows, dtype=float).reshape(len(rows), -1)
    except (TypeError, ValueError):
        raise harness.UserError(
            f"It returned rows such as {rows[0]!r:.60}; expected one label for each text, or "
            "the same number of probabilities for each."
        ) from None
