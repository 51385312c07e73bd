"""Lines up the rows of two runs, so that their answers can be compared row by row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..contract.predicted import NO_ANSWER, Codes, Predicted
from ..contract.truth import Truth
from ..results import DatasetResult, Results
from ..support.errors import UserError
from ..wording import counted

_SAME_ROWS = "Score both on the same rows: run the base's classifiers again on the new data."


@dataclass(frozen=True)
class Side:
    """One run's part in the comparison of a split."""

    results: Results
    data: DatasetResult
    split: str
    rows: pa.Table
    """In an order that depends on their content, not on their place in the file."""
    order: Codes

    @classmethod
    def of(cls, results: Results, data: DatasetResult, split: str) -> "Side":
        rows = results.table(data.name).filter(pc.field("split") == split)
        order = pc.sort_indices(rows, [(key, "ascending") for key in ("text", "label", "id")])
        return cls(results, data, split, rows.take(order), order.to_numpy().astype(np.int64))

    def scored(self) -> list[str]:
        return [model.name for model in self.data.classifiers if self.split in model.splits]

    def seen(self, classifier: str) -> NDArray[np.bool]:
        """The rows that it may have learnt."""
        return np.isin(self.order, self.data.classifier(classifier).splits[self.split].seen_rows)

    def fits(self, classifier: str, labels: tuple[str, ...]) -> list[Predicted]:
        """Its answers, a `Predicted` for each seed, when fitted on the whole train split."""
        table = self.results.table(self.data.name, classifier)
        table = table.filter((pc.field("split") == self.split) & pc.field("train_size").is_null())
        seeds = table["seed"].unique().to_pylist()
        return [
            _predicted(table.filter(pc.field("seed") == seed), labels).take(self.order)
            for seed in seeds
        ]


def _codes(column: Any, names: Any) -> Codes:
    return pc.index_in(column, pa.array(names)).fill_null(NO_ANSWER).to_numpy().astype(np.int64)


def _predicted(table: pa.Table, labels: tuple[str, ...]) -> Predicted:
    names = [f"p_{label}" for label in labels]
    given = {n: table[n] for n in names if n in table.column_names and not table[n].null_count}
    probabilities = None
    if given:
        absent = np.zeros(len(table))
        probabilities = np.column_stack([np.asarray(given.get(name, absent)) for name in names])
    return Predicted(_codes(table["prediction"], labels), probabilities)


def shared_truth(base: Side, new: Side) -> Truth:
    """The labels of the rows. A row is its text and label, since an id may be only a position."""
    if not all(base.rows[key].equals(new.rows[key]) for key in ("text", "label")):
        raise UserError(
            f"The runs' data differ in the {new.split} split of {new.data.name}: "
            f"{_first_difference(base.rows, new.rows)}. {_SAME_ROWS}"
        )
    labels = tuple(dict.fromkeys([*new.data.labels, *base.data.labels]))
    positive = None if new.data.positive is None else labels.index(new.data.positive)
    groups = None
    for rows in (base.rows, new.rows):
        if "group" in rows.column_names and not rows["group"].null_count:
            groups = _codes(rows["group"], rows["group"].unique())
    return Truth(labels, _codes(new.rows["label"], labels), groups, positive)


def _first_difference(base: pa.Table, new: pa.Table) -> str:
    if len(base) != len(new):
        return f"the base run has {counted(len(base), 'row')} and the new run {len(new):,}"
    unknown = new.filter(pc.invert(pc.is_in(new["text"], base["text"].combine_chunks())))
    if len(unknown):
        return (
            f"the base run lacks the text of {counted(len(unknown), 'row')}, such as id "
            f"{unknown['id'][0].as_py()!r}"
        )
    if not base["text"].equals(new["text"]):
        return "some texts occur more often in one than in the other"
    row = pc.index(pc.equal(base["label"], new["label"]), False).as_py()
    return (
        f"labels have changed, such as that of id {new['id'][row].as_py()!r} from "
        f"{base['label'][row].as_py()!r} to {new['label'][row].as_py()!r}"
    )
