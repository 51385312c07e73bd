"""Chooses the text and label columns where they are unambiguous, and otherwise lists candidates."""

import json
import re
from dataclasses import dataclass

from ..support.errors import UserError, listing
from .exports import label_studio
from .indicators import is_binary, is_one_hot
from .limits import MAX_CLASSES
from .names import (
    TEXT_NAMES,
    is_id_name,
    is_label_name,
    is_number,
    is_prediction_name,
    is_true_label_name,
)
from .settings import Column, RowSettings, split_name
from .table import Table, name_key

NOT_PROSE = re.compile(r"[\d\s.,:/+TZ-]*([AP]M|UTC)?|\S+://\S+|\S+@\S+|[\da-fA-F-]{16,}")
PROFILED_ROWS = 5_000


@dataclass(frozen=True)
class Columns:
    """Names in one table."""

    text: tuple[str, ...]
    label: str | None
    id: str | None
    group: str | None
    split: str | None
    kept: dict[str, str]
    """By the name that the suite uses."""
    one_hot: tuple[str, ...] = ()
    """A 0/1 column for each class, in place of `label`."""

    @property
    def label_names(self) -> tuple[str, ...]:
        return (self.label,) if self.label else self.one_hot


def choose(table: Table, settings: RowSettings, like: Columns | None = None) -> Columns:
    """The columns of `table`. `like` is the choice in the first file of the same dataset."""

    def named(option: str) -> str | None:
        column = getattr(settings, option)
        return None if column is None else table.require(column, option)

    key, group = named("id"), named("group")
    split = named("split") or _split_column(table)
    label = None if settings.label is None else table.find(settings.label)
    if like and len(table.names) == 1:
        label = None
    taken = {key, group, split, *table.metadata}
    text = choose_text(table, settings.text, taken | {label}, like)
    if label in text:
        raise UserError(f"{table.source}: {label!r} cannot be both the text and the label.")
    kept = {str(column): table.require(column, "columns") for column in settings.columns}
    free = [name for name in table.names if name not in {*taken, *text}]
    one_hot: tuple[str, ...] = ()
    if label is None and settings.label is not None:
        # A later file may be unlabelled, but no other column ever stands in for the one named.
        if not like or (free and not table.header):
            table.require(settings.label, "label")
        _refuse_other_labels(table, free, str(settings.label))
    elif label is None:
        free = [name for name in free if not is_prediction_name(name)]
        one_hot = _one_hot(table, [name for name in free if name not in kept.values()], like)
        if not one_hot and like:
            label = _later_label(table, free, like)
        elif not one_hot:
            label = _first_label(table, free, set(kept.values()))
    return Columns(text, label, key, group, split, kept, one_hot)


def choose_text(
    table: Table, asked: tuple[Column, ...], taken: set[str | None], like: Columns | None = None
) -> tuple[str, ...]:
    if len(table.names) == 1 and not table.header and (like or not asked):
        return (table.names[0],)
    if asked:
        return tuple(table.require(column, "text") for column in asked)
    if like and table.header and (same := table.find(like.text[0])):
        return (same,)
    free = [name for name in table.names if name not in taken]
    if (exact := table.find("text")) in free:
        return (str(exact),)
    samples = {name: _usual_values(table, name) for name in free}
    candidates = [
        name
        for name, values in samples.items()
        if _is_prose(values) or (TEXT_NAMES.fullmatch(name_key(name)) and _varies(values))
    ]
    others = [name for name in free if not is_label_name(name) and not is_id_name(name)]
    candidates = [name for name in candidates if name in others] or candidates
    if any(TEXT_NAMES.fullmatch(name_key(name)) for name in candidates):
        # Beside a column that is named as text, people's names and the like are not candidates.
        candidates = [name for name in candidates if not _is_brief(name, samples[name])]
    if not candidates and len(others) == 1 and not all(map(is_number, samples[others[0]])):
        candidates = others
    if not candidates and len(free) == 2:
        candidates = [name for name in others if _varies(samples[name])]
    if len(candidates) != 1:
        raise _ambiguous(table, "text", candidates)
    return (candidates[0],)


def _first_label(table: Table, free: list[str], kept: set[str]) -> str | None:
    for decisive in ("label", "labels"):
        if (name := table.find(decisive)) in free:
            if rivals := _rival_labels(table, str(name), free, kept):
                raise _ambiguous(table, "label", [str(name), *rivals])
            return name
    free = [name for name in free if name not in kept]
    named = [name for name in free if is_label_name(name) or name in table.class_names]
    if len(named) == 1 and (name_key(named[0]) == "target" or named[0] in table.class_names):
        return named[0]
    candidates = [name for name in free if name in named or _is_categorical(table, name)]
    if not candidates:
        # In a small file no value need come twice.
        candidates = [name for name in free if len(free) == 1 and _is_short_words(table, name)]
    if len(candidates) > 1:
        raise _ambiguous(table, "label", candidates)
    return candidates[0] if candidates else None


def _rival_labels(table: Table, label: str, free: list[str], kept: set[str]) -> list[str]:
    """Label Studio's flat exports do not tell an imported `label` from the annotators' answer."""
    if not table.metadata >= label_studio.FLAT_KEYS:
        return []
    values = set(_usual_values(table, label))
    return [
        name
        for name in free
        if name not in {label, *kept} and not is_id_name(name)
        if is_label_name(name) or values.intersection(_usual_values(table, name))
    ]


def _one_hot(table: Table, free: list[str], like: Columns | None) -> tuple[str, ...]:
    """The 0/1 columns, if they are one-hot and no other column could be the label."""
    if like and like.one_hot and any(map(table.find, like.one_hot)):
        return tuple(filter(None, map(table.find, like.one_hot)))
    if like or not table.header or any(map(is_label_name, free)):
        return ()
    binary = [name for name in free if not is_id_name(name) and is_binary(table, name)]
    if any(_is_categorical(table, name) for name in free if name not in binary):
        return ()
    return tuple(binary) if is_one_hot(table, binary) else ()


def _later_label(table: Table, free: list[str], like: Columns) -> str | None:
    """The inferred label column of a file after the first."""
    if like.label is None or not table.header:
        return _first_label(table, free, set())
    if same := table.find(like.label):
        return same
    named = [name for name in free if is_label_name(name)]
    if like.label.isdigit() or like.label == "label" or named == ["label"]:
        return _first_label(table, named, set())
    _refuse_other_labels(table, free, like.label)
    return None


def _refuse_other_labels(table: Table, free: list[str], expected: str) -> None:
    """A file must not pass for unlabelled because it names its label column otherwise."""
    if others := list(filter(is_true_label_name, free)):
        raise UserError(
            f"{table.source} has no column {expected!r}, but has {listing(others)}. Give the "
            "label column one name in all files, or remove these to leave the split unlabelled."
        )


def _split_column(table: Table) -> str | None:
    name = table.find("split")
    sides = set(map(split_name, set(table.values(name)))) if name else set()
    return name if sides & {"train", "test"} else None


def _varies(values: list[str]) -> bool:
    return len(set(values)) > min(len(values) / 2, 200)


def _is_prose(values: list[str]) -> bool:
    """Mostly distinct, and mostly several words or a script that has no spaces."""
    wordy = sum(
        (" " in value or (len(value) > 5 and not value.isascii()))
        and not NOT_PROSE.fullmatch(value)
        for value in values
    )
    return wordy > len(values) / 2 and _varies(values)


def _is_brief(name: str, values: list[str]) -> bool:
    two_words = sum(value.count(" ") == 1 for value in values) > len(values) / 2
    return two_words and not TEXT_NAMES.fullmatch(name_key(name))


def _is_categorical(table: Table, name: str) -> bool:
    values = _usual_values(table, name)
    distinct = {value.casefold() for value in values}
    return 2 <= len(distinct) <= min(MAX_CLASSES, len(values) * 0.6) and not is_id_name(name)


def _usual_values(table: Table, name: str) -> list[str]:
    """A sample of the values; none for a column that only a few stray cells fill."""
    sample = table.sample(name, PROFILED_ROWS)
    values = list(filter(None, sample))
    return values if len(values) * 20 > len(sample) else []


def _is_short_words(table: Table, name: str) -> bool:
    values = table.sample(name, PROFILED_ROWS)
    numbered = values in ([str(n + start) for n in range(len(values))] for start in (0, 1))
    if is_id_name(name) or (numbered and len(values) > 2) or not any(values):
        return False
    return (len(values) < 20 or len(set(values)) == 1) and not _is_prose(values)


def _ambiguous(table: Table, role: str, candidates: list[str]) -> UserError:
    choices = candidates or table.names
    shown = listing(choices) if table.header else ", ".join(choices)
    problem = (
        f"the {role} column could be any of {shown}"
        if candidates
        else f"no column looks like the {role}. The columns are {shown}"
    )
    advice = f"Name it with `{role}` in a suite, or `--{role}` in a command."
    binary = [name for name in candidates if role == "label" and is_binary(table, name)]
    if binary and binary == candidates:
        advice += " That runs a binary task on one column: multi-label data are not supported."
    elif is_one_hot(table, binary) and not any(map(is_label_name, candidates)):
        others = json.dumps([name for name in candidates if name not in binary], ensure_ascii=False)
        advice += f" If the 0/1 columns are one-hot labels, set: columns = {others}."
    return UserError(f"{table.source}: {problem}. {advice}")


def no_labels_error(table: Table) -> UserError:
    """The error for a dataset without labels, with the advice that fits its format.

    Args:
        table: The dataset's first table.
    """
    if table.format == "lines":
        advice = 'If each line is a label, a space and the text, set `format` to "prefixed".'
    elif table.format == "folder":
        advice = "Put the files of each class in a folder of its name, or name a file of rows."
    elif len(table.names) == 1:
        advice = f"Its only column is {table.names[0]!r}."
    else:
        advice = (
            f"Its columns are {listing(table.names)}. If one holds them, name it with `label` in "
            "a suite, or `--label` in a command."
        )
    return UserError(" ".join([f"{table.source} has no labels.", *table.notes, advice]))
