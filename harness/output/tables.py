"""Rows and predictions as Arrow tables, in which text is kept exactly."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..contract.dataset import Dataset
from ..suite.answers import Answers


def _strings(values: Sequence[str] | None, rows: int) -> pa.Array:
    return pa.nulls(rows, pa.string()) if values is None else pa.array(values, pa.string())


def rows_table(dataset: Dataset) -> pa.Table:
    """Every row of every split, in the order of the splits."""
    tables = []
    for name, split in dataset.splits.items():
        columns = {"id": split.ids, "text": split.texts, "label": split.labels}
        if split.groups is not None:
            columns["group"] = split.groups
        columns |= {f"column_{key}": values for key, values in split.columns.items()}
        table = pa.table(
            {"split": pa.repeat(name, len(split))}
            | {key: _strings(values, len(split)) for key, values in columns.items()}
        )
        if name == "test" and dataset.folds is not None:
            table = table.append_column("fold", pa.array(dataset.folds))
        tables.append(table)
    return pa.concat_tables(tables, promote_options="default")


def predictions_table(dataset: Dataset, rows: pa.Table, model: Answers) -> pa.Table:
    """A classifier's predictions for each split, train size and seed. `rows` is `rows_table`'s."""
    labels = dataset.labels
    sizes = [len(split) for split in dataset.splits.values()]
    starts = dict(zip(dataset.splits, np.cumsum([0, *sizes]).tolist(), strict=False))
    tables = []
    for size, splits in [(None, model.splits), *model.by_train_size.items()]:
        for split, fits in splits.items():
            for seed, fit in zip(model.candidate.seeds, fits, strict=True):
                own = rows.slice(starts[split], len(fit.codes))
                columns = {
                    "split": own["split"],
                    "train_size": pa.repeat(pa.scalar(size, pa.int64()), len(own)),
                    "seed": pa.repeat(seed, len(own)),
                    "id": own["id"],
                    "label": own["label"],
                    "prediction": pa.array(dataset.task.decode(fit.codes, labels), pa.string()),
                }
                if fit.probabilities is not None:
                    names = (f"p_{label}" for label in labels)
                    columns |= dict(zip(names, fit.probabilities.T, strict=True))
                tables.append(pa.table(columns))
    if not tables:
        empty = ("split", "train_size", "seed", "id", "label", "prediction")
        return pa.table({name: pa.nulls(0) for name in empty})
    return pa.concat_tables(tables, promote_options="default")
