"""The record of a whole run, and its tables as pandas frames."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from ..support.errors import UserError, nearest
from ..support.escaping import log_safe, printable
from .base import Record
from .dataset import DatasetResult
from .overall import Overall

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    Tables = dict[tuple[str, str | None], pa.Table]

FORMAT = 1
METRIC_COLUMNS = (
    *("dataset", "classifier", "split", "train_size", "metric"),
    *("value", "ci_low", "ci_high", "n"),
)


class MetricInfo(Record):
    summary: str
    higher_is_better: bool


class Provenance(Record):
    created: str
    command: str
    """What to type to get these results again."""
    versions: dict[str, str]
    hardware: str


class Results(Record):
    format: int = FORMAT
    name: str
    description: str = ""
    suite: dict[str, Any]
    """As resolved, with every default filled in."""
    provenance: Provenance
    metric_info: dict[str, MetricInfo]
    datasets: list[DatasetResult]
    overall: Overall | None = None
    """With several datasets, the ranking across them."""

    _tables: dict[tuple[str, str | None], Any] = PrivateAttr(default_factory=dict)
    _folder: Path | None = PrivateAttr(default=None)

    def attach(self, tables: Tables | None = None, folder: Path | None = None) -> None:
        """Give the record its tables of rows and predictions, or the folder it is stored in.

        Args:
            tables: Arrow tables by dataset and classifier. None for the classifier means the rows.
            folder: The run's folder.
        """
        self._tables.update(tables or {})
        self._folder = folder or self._folder

    @property
    def folder(self) -> Path | None:
        """Where the report and the other files are."""
        return self._folder

    @property
    def status(self) -> int:
        """The exit status: 3 if a classifier failed, else 1 if a check did, else 0."""
        if any(result.failure for data in self.datasets for result in data.classifiers):
            return 3
        return int(any(not c.passed for data in self.datasets for c in data.diagnostics.checks))

    def dataset(self, name: str | None = None) -> DatasetResult:
        """The results on one dataset.

        Args:
            name: The dataset's name. It may be left out if the run has only one.
        """
        by_name = {data.name: data for data in self.datasets}
        if name is None and len(by_name) == 1:
            return self.datasets[0]
        if name not in by_name:
            raise UserError(f"Name one of this run's datasets. {nearest(name or '', by_name)}")
        return by_name[name]

    def table(self, dataset: str | None = None, classifier: str | None = None) -> pa.Table:
        """A dataset's rows or, given a classifier, its predictions, as an Arrow table.

        Rows have `split`, `id`, `text`, `label` and, if any, `group`, `fold` and `column_<name>`.
        Predictions have `split`, `train_size`, `seed`, `id`, `label`, `prediction` and, if any,
        `p_<label>`. Within a split, size and seed they are in the rows' order.

        Args:
            dataset: The dataset's name. It may be left out if the run has only one.
            classifier: The classifier's name, or None for the rows.
        """
        name = self.dataset(dataset).name
        if (name, classifier) not in self._tables:
            known = [model for data, model in self._tables if data == name and model]
            raise UserError(f"No predictions of {classifier!r}. {nearest(str(classifier), known)}")
        return self._tables[name, classifier]

    def rows(self, dataset: str | None = None) -> pd.DataFrame:
        """Every row of every split, with its id.

        Args:
            dataset: The dataset's name. It may be left out if the run has only one.
        """
        return self.table(dataset).to_pandas()

    def predictions(self, classifier: str, dataset: str | None = None) -> pd.DataFrame:
        """A classifier's prediction for every row, split, train size and seed.

        Args:
            classifier: The classifier's name in the suite.
            dataset: The dataset's name. It may be left out if the run has only one.
        """
        return self.table(dataset, classifier).to_pandas()

    def metric_records(self) -> list[dict[str, Any]]:
        """Every score and any cost, with the keys of `METRIC_COLUMNS`."""
        records = []
        for data in self.datasets:
            for model in data.classifiers:
                whole = {split: result.scores for split, result in model.splits.items()}
                if data.headline in whole:
                    whole[data.headline] = whole[data.headline] | model.cost.as_metrics()
                smaller = [(point.train_size, point.scores) for point in model.learning_curve[:-1]]
                records += [
                    (
                        *(data.name, model.name, split, size, metric),
                        *(score.value, score.low, score.high, data.splits[split].rows),
                    )
                    for size, splits in [(None, whole), *smaller]
                    for split, scores in splits.items()
                    for metric, score in scores.items()
                ]
        return [dict(zip(METRIC_COLUMNS, record, strict=True)) for record in records]

    @property
    def metrics(self) -> pd.DataFrame:
        """Every score, one a row, as in `metrics.csv`."""
        import pandas as pd

        frame = pd.DataFrame(self.metric_records(), columns=list(METRIC_COLUMNS))
        return frame.astype(
            {"train_size": "Int64", "value": float, "ci_low": float, "ci_high": float}
        )

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The headline split's scores: a row for each dataset and classifier, the best first.

        Where leaks decide a ranking, `clean_<metric>` is the score that ranks.
        """
        import pandas as pd

        rows = []
        for data in self.datasets:
            for name in data.rankings[data.headline].order if data.headline else ():
                split = str(data.headline)
                scores = data.classifier(name).splits[split].scores
                if clean := data.rankings[split].clean.get(name):
                    scores = {f"clean_{data.metrics[0]}": clean} | scores
                values = {metric: score.value for metric, score in scores.items()}
                rows.append({"dataset": data.name, "split": split, "classifier": name} | values)
        return pd.DataFrame(rows)

    def _sentences(self) -> list[str]:
        sentences = list(self.overall.verdict) if self.overall else []
        for data in self.datasets:
            sentences += data.rankings[data.headline].verdict if data.headline else []
            sentences += [
                f"{c.name} failed: {c.failure.message}" for c in data.classifiers if c.failure
            ]
        return sentences

    def __repr__(self) -> str:
        table = self.leaderboard.to_string(index=False, float_format="{:.4f}".format)
        return log_safe(printable("\n".join([table, *self._sentences()])))

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from html import escape

        table = self.leaderboard.to_html(index=False, float_format="{:.4f}".format, na_rep="–")
        # The classes keep a notebook from typesetting `$x$` in a label as mathematics.
        body = f"{table}<p>{escape(' '.join(self._sentences()))}</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
