"""From a CSV of Quora's shape to the full report, at two sizes ten times apart."""

import shutil
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyarrow import csv

import harness

from .commands import Workspace
from .corpus import generate
from .timing import Case

DATA = '[datasets.questions]\nplugin = "files"\npath = "questions.csv"\n'
LINEAR = "[classifiers.majority]\n[classifiers.logreg]\n[classifiers.perceptron]\n"
RECURRENT = "[classifiers.ablstm]\nseeds = [0]\nepochs = 1\n"


def cases(quick: bool) -> Iterator[Case]:
    for rows in (3_000,) if quick else (130_000, 1_300_000):
        yield from _at_size(rows)


def _at_size(rows: int) -> Iterator[Case]:
    space = Workspace()
    texts, labels = generate(rows, seed=7)
    csv.write_csv(pa.table({"text": texts, "label": labels}), space.folder / "questions.csv")
    del texts, labels
    (space.folder / "linear.toml").write_text(DATA + LINEAR)
    (space.folder / "recurrent.toml").write_text('splits = ["test"]\n' + DATA + RECURRENT)

    def figures(name: str, *_: object) -> str:
        data = harness.load(space.out).dataset()
        cost = data.classifier(name).cost
        assert cost.fit_seconds and cost.rows_per_second
        predicted = sum(data.splits[split].rows for split in data.rankings)
        return (
            f"peak {space.peak / 1e9:.1f} GB; "
            f"report {(space.out / 'report.html').stat().st_size / 1e6:.1f} MB; `{name}` fits in "
            f"{cost.fit_seconds:.1f} s and predicts in {predicted / cost.rows_per_second:.1f} s"
        )

    def all_but_the_jobs() -> None:
        for kind in ("analyses", "figures"):
            shutil.rmtree(space.cache / "entries" / kind)
        space.run("linear.toml")

    linear = partial(space.run, "linear.toml")
    name = f"{rows:,} rows, `majority`, `logreg` and `perceptron`"
    yield Case(f"{name}, cold", linear, {}, partial(figures, "logreg"))
    yield Case(f"{name}, all but fitting and predicting", all_but_the_jobs, {})
    yield Case(f"{name}, unchanged", linear, {})
    recurrent = partial(space.run, "recurrent.toml")
    yield Case(f"{rows:,} rows, one epoch of `ablstm`", recurrent, {}, partial(figures, "ablstm"))
