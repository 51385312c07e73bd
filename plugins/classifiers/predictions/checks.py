"""Evidence in a predictions file that it is about other rows than the dataset's."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

import harness
from harness import reading

from .files import PredictionFile, resolved

TRUTH_NAMES = (
    "label",
    "true_label",
    "gold_label",
    "gold",
    "truth",
    "ground_truth",
    "true",
    "y_true",
    "y_test",
    "actual",
    "target",
)
SAMPLED_TEXTS = 200


def check_ambiguous_ids(answers: PredictionFile, split: str, dataset: harness.Dataset) -> None:
    """Where both numberings fit, only the texts can show which one the file uses."""
    column, table = dataset.rival_ids, answers.table
    ambiguous = column and answers.own_ids(dataset.splits[split].ids)
    if ambiguous and reading.named_texts(table, dataset.text_columns) is None:
        raise harness.UserError(
            f"{table.source}: its ids could be row numbers or the data's own column {column!r}, "
            f'which differ. For that column, set id = "{column}" in the dataset\'s table; for row '
            "numbers, add a `text` column to this file."
        )


def check_texts(
    answers: PredictionFile, used: NDArray[np.int64], split: str, dataset: harness.Dataset
) -> None:
    """Texts may have been cleaned on the way, but none may be another row's."""
    table, rows = answers.table.take(used), dataset.splits[split]
    theirs = reading.named_texts(table, dataset.text_columns)
    if theirs is None and (theirs := _texts_by_content(table, answers.others, rows)) is None:
        return
    # Cleaning drops words, and so can turn one text into another that the dataset also has.
    changed = [
        at
        for at, (text, own) in enumerate(zip(theirs, rows.texts, strict=True))
        if text != own and not set(_words(text)) <= set(_words(own))
    ]
    if not changed:
        return
    ours = {_letters(text) for other in dataset.splits.values() for text in other.texts}
    moved = [
        at
        for at in changed
        if (letters := _letters(theirs[at])) in ours and letters != _letters(rows.texts[at])
    ]
    sample = changed[:: 1 + len(changed) // SAMPLED_TEXTS]
    unrelated = [at for at in sample if not _related(theirs[at], rows.texts[at])]
    if moved:
        first, problem = moved[0], f"{len(moved):,} answers are for another row's text"
    elif len(unrelated) / len(sample) * len(changed) > len(rows) / 2:
        first, problem = unrelated[0], f"most texts are unlike those of {split}"
    else:
        return
    raise harness.UserError(
        f"{table.source}: {problem}, first in {table.unit} {table.places[first]:,}, which is "
        f"taken for the id {rows.ids[first]!r}. Check that the file is for this split, and that it "
        "has the split's order or ids; `harness splits` writes them. If the texts were rewritten "
        "on purpose, remove them from the file."
    )


def _texts_by_content(
    table: "reading.Table", columns: list[str], rows: harness.Split
) -> list[str] | None:
    """A column of any name, such as `query`, that mostly holds the split's texts."""
    ours = set(map(_letters, rows.texts)) - {""} if columns else set()
    for name in columns:
        sample = table.sample(name, SAMPLED_TEXTS)
        if 2 * len(ours.intersection(map(_letters, sample))) > len(sample):
            return table.texts(name)
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold()) or text.split()


def _letters(text: str) -> str:
    return "".join(_words(text))


def _related(first: str, second: str) -> bool:
    """Whether half of the shorter text's character 4-grams are in the other."""
    short, long = sorted((_letters(first), _letters(second)), key=len)
    grams = [short[at : at + 4] for at in range(min(len(short), 1_000) - 3)]
    return 2 * sum(gram in long for gram in grams) >= len(grams)


def check_true_labels(answers: PredictionFile, split: str, dataset: harness.Dataset) -> None:
    """A column of true labels, as a run's own file has, must agree with the dataset."""
    rows = dataset.splits[split]
    if rows.labels is None:
        return
    used = answers.positions(split, rows.ids)
    table = answers.table.take(used)
    if (column := _truth_column(table, answers.others, rows.labels, dataset)) is None:
        return
    theirs = table.values(column)
    pairs = Counter(zip(theirs, rows.labels, strict=True))
    names = resolved(set(theirs) - {""}, dataset.labels, dataset.aliases)
    if not set(names.values()) <= set(dataset.labels):
        # In other names, each value is taken to mean the label that it has most often.
        names = {value: label for (value, label), _ in reversed(pairs.most_common())}
        names = {value: label for value, label in names.items() if value not in ("", "-1")}
    claimed = [names.get(value) for value in theirs]
    wrong = [at for at, label in enumerate(claimed) if label not in (None, rows.labels[at])]
    renamed = all(dataset.aliases.get(value) == label for value, label in pairs)
    if wrong and not renamed and not _is_prediction(theirs, answers, used):
        raise harness.UserError(
            f"{table.where(wrong[0])}: {column} is {theirs[wrong[0]]!r}, but the dataset has "
            f"{rows.labels[wrong[0]]!r} for the id {rows.ids[wrong[0]]!r}. They differ on "
            f"{len(wrong):,} of {len(rows):,} rows, so the file may be for other rows. If the "
            f"labels were changed since it was written, remove its column {column!r}."
        )


def _truth_column(
    table: "reading.Table", columns: list[str], labels: list[str], dataset: harness.Dataset
) -> str | None:
    """One named as the truth, or one such as `intent` that has each label as often as the split."""
    for name in map(table.find, TRUTH_NAMES):
        if name in columns:
            return name
    for name in filter(reading.is_true_label_name, columns):
        values = table.values(name)
        names = resolved(set(values), dataset.labels, dataset.aliases)
        if Counter(names[value] for value in values) == Counter(labels):
            return name
    return None


def _is_prediction(values: list[str], answers: PredictionFile, used: NDArray[np.int64]) -> bool:
    """Beside probabilities alone, `label` may be the most probable class, and not the true one."""
    if answers.labels is not None:
        return False
    best = np.argmax(list(answers.probabilities.values()), axis=0)[used]
    return len(set(zip(values, best.tolist(), strict=True))) == len(set(values)) == len(set(best))


def check_extra_rows(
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
