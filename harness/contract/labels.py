"""The one place that matches a model's labels to the corpus's and checks what a plugin returns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.errors import UserError, listing, nearest
from .classifier import Output
from .predicted import NO_ANSWER, Predicted
from .task import IGNORED, SINGLE_LABEL, Task


def label_key(value: object) -> str:
    """A label's normal form, shared by `Positive` and `positive `, or by `1` and `1.0`.

    Args:
        value: A label, of any type.
    """
    text = str(value).strip().casefold()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


@dataclass(frozen=True)
class LabelMap:
    """Matches a model's label names to the corpus's, by name and never by position."""

    corpus: tuple[str, ...]
    renames: Mapping[str, str]
    """The suite's `labels` table, from the model's names to the corpus's."""
    task: Task = SINGLE_LABEL
    unknown_is_wrong: bool = False
    """A predicted label that matches none is no answer, and not an error."""

    def predicted_codes(self, names: Sequence[object]) -> NDArray[np.int64]:
        """As `codes`, for labels that were predicted: these may also be `NO_ANSWER`."""
        answered = [name is not None for name in names]
        codes = np.full(len(names), NO_ANSWER)
        named = [name for name in names if name is not None]
        codes[answered] = self.codes(named, NO_ANSWER if self.unknown_is_wrong else None)
        return codes

    def codes(self, names: Sequence[object], default: int | None = None) -> NDArray[np.int64]:
        """The corpus's position for each of the model's labels, or `IGNORED`.

        A label that matches none is an error, unless there is a `default`.
        """
        corpus = {label_key(label): code for code, label in enumerate(self.corpus)}
        for source, target in self.renames.items():
            if target and label_key(target) not in corpus:
                raise UserError(
                    f"labels.{source}: the corpus has no label {target!r}. "
                    + nearest(target, self.corpus)
                )
        renames = {label_key(key): label_key(value) for key, value in self.renames.items()}
        known = corpus | {
            key: corpus[value] if value else IGNORED for key, value in renames.items()
        }
        found = [self._code(name, known, default) for name in names]
        if None in found:
            unknown = str(names[found.index(None)])
            raise UserError(
                f"The model's labels are {listing(map(str, names))}, and the corpus's are "
                f"{listing(self.corpus)}. Say which is which in the classifier's table, as in "
                f'labels = {{ "{unknown}" = "..." }}. To count a prediction that is no label as '
                'wrong, set unknown = "wrong".'
            )
        return np.array(found, dtype=np.int64)

    def _code(self, name: object, known: Mapping[str, int], default: int | None) -> int | None:
        if name in self.corpus and name not in self.renames and len(known) < len(self.corpus):
            return self.corpus.index(str(name))  # The corpus itself tells these spellings apart.
        key = label_key(name)
        numbered = re.fullmatch(r"label_(\d+)", key)
        if key not in known and numbered and numbered[1] in map(label_key, self.corpus):
            key = numbered[1]
        return known.get(key, default)

    def align(self, returned: Any, rows: int, own_labels: Sequence[str]) -> Predicted:
        """What `predict` returned for `rows` texts, checked and put in the corpus's labels."""
        output = as_output(returned)
        parts = [output.labels, output.probabilities, output.truncated, output.replies]
        if output.usage:
            parts += vars(output.usage).values()
        for part in parts:
            if part is not None and len(part) != rows:
                raise UserError(f"It returned {len(part):,} predictions for {rows:,} texts.")
        return self.task.align(output, own_labels, self)


def as_output(returned: Any) -> Output:
    """Whatever `predict` may return, as an `Output`."""
    if isinstance(returned, Output):
        return returned
    if isinstance(returned, str) or not hasattr(returned, "__len__"):
        raise UserError(
            f"It returned {returned!r:.60}, not a label or probabilities for each text."
        )
    if len(returned) and np.ndim(next(iter(returned))) == 1:
        return Output(probabilities=np.asarray(returned, dtype=float))
    return Output(labels=list(returned))
