"""Texts with expected labels: inline, from a file or bundled, with their templates filled."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from ..contract.dataset import Dataset
from ..contract.labels import label_key
from ..support.errors import UserError, listing, nearest, require_known
from .diagnostics_schema import BehaviourSettings

MAX_CASES = 100_000
_SLOT = re.compile(r"(?<!\{)\{([^\W\d]\w*)\}(?!\})")


class Case(NamedTuple):
    part: str
    """The `test` column, which divides a set into several tests."""
    text: str
    label: str


def bundled_sets() -> dict[str, Path]:
    folder = Path(str(files("harness_data")), "behaviour")
    return {path.stem: path for path in sorted(folder.glob("*.csv"))}


def load_cases(name: str, rule: BehaviourSettings, dataset: Dataset) -> list[Case]:
    """The test's cases, in the corpus's labels."""
    written = list(_read_cases(name, rule))
    labels = _corpus_labels({case.label for case in written}, rule.labels, dataset)
    kept = [case._replace(label=labels[case.label]) for case in written if labels[case.label]]
    if not kept:
        raise UserError("it has no cases.")
    # In a file with nothing to fill them, braces are only text.
    return _fill_templates(kept, rule.fill) if rule.fill or rule.cases else kept


def _read_cases(name: str, rule: BehaviourSettings) -> Iterator[Case]:
    if rule.cases:
        return (Case("", case.text, case.label) for case in rule.cases)
    if rule.file is None:
        require_known([rule.bundled or name], bundled_sets(), "there is no bundled set")
    from ..reading import read_table

    path = rule.file or bundled_sets()[rule.bundled or name]
    table = read_table(path, wanted=("text", "label"))
    texts = table.texts(table.require("text", "file"))
    labels = table.values(table.require("label", "file"))
    if "" in labels:
        raise UserError(f"{table.where(labels.index(''))}: the label is empty. Give it one.")
    column = table.find("test")
    return map(Case, table.values(column) if column else [""] * len(table), texts, labels)


def _corpus_labels(own: set[str], renames: Mapping[str, str], dataset: Dataset) -> dict[str, str]:
    """The corpus's name for each of the cases' labels; empty for one that is to be left out."""
    known = {label_key(value): label for value, label in dataset.aliases.items()}
    known |= {label_key(label): label for label in dataset.labels}
    for source, target in renames.items():
        if target and label_key(target) not in known:
            hint = nearest(target, dataset.labels)
            raise UserError(f"labels.{source}: the corpus has no label {target!r}. {hint}")
    known |= {
        label_key(source): known[label_key(target)] if target else ""
        for source, target in renames.items()
    }
    if unknown := sorted(label for label in own if label_key(label) not in known):
        raise UserError(
            f"its cases expect {listing(unknown)}, but the corpus's labels are "
            f"{listing(dataset.labels)}. Say which is which, as in "
            f'labels = {{ "{unknown[0]}" = "{dataset.labels[0]}" }}, or name the `datasets` '
            "that the test is for."
        )
    return {label: known[label_key(label)] for label in own}


def _fill_templates(templates: list[Case], fill: Mapping[str, list[str]]) -> list[Case]:
    """Every combination of words. A slot that occurs twice takes the same word."""
    slots = [list(dict.fromkeys(_SLOT.findall(case.text))) for case in templates]
    for slot in itertools.chain(*slots):
        if slot not in fill:
            hint = nearest(slot, fill) if fill else f'Add fill = {{ {slot} = ["...", "..."] }}.'
            raise UserError(f"`fill` has no words for {{{slot}}}. {hint}")
    total = sum(math.prod(len(fill[slot]) for slot in names) for names in slots)
    if total > MAX_CASES:
        raise UserError(f"its templates give {total:,} cases; the limit is {MAX_CASES:,}.")
    return [
        case._replace(text=_render(case.text, dict(zip(names, words, strict=True))))
        for case, names in zip(templates, slots, strict=True)
        for words in itertools.product(*(fill[slot] for slot in names))
    ]


def _render(template: str, words: Mapping[str, str]) -> str:
    return _SLOT.sub(lambda slot: words[slot[1]], template)
