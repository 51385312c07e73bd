"""Reading each format against pandas, and splitting against scikit-learn."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from harness import Dataset, Split
from harness.reading import Table, read_rows, read_table
from harness.splitting import train_dev_test

from .timing import Case


def questions(rows: int) -> pd.DataFrame:
    """Short texts over a Zipf vocabulary, some with commas, quotes or accents; 6% positive."""
    rng = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    vocabulary = ["".join(rng.choice(letters, size)) for size in rng.integers(2, 10, 30_000)]
    vocabulary[20], vocabulary[200], vocabulary[400] = "well,", '"so"', "café"
    words = np.array(vocabulary, dtype=object)[rng.zipf(1.2, rows * 13) % len(vocabulary)].tolist()
    starts = rng.integers(0, len(words) - 20, rows).tolist()
    sizes = rng.integers(5, 21, rows).tolist()
    return pd.DataFrame(
        {
            "qid": [f"{key:016x}" for key in rng.integers(0, 2**62, rows).tolist()],
            "text": [" ".join(words[at : at + n]) for at, n in zip(starts, sizes, strict=True)],
            "label": (rng.random(rows) < 0.06).astype(int),
        }
    )


def as_lists(frame: pd.DataFrame) -> Split:
    return Split(frame["text"].tolist(), frame["label"].astype(str).tolist())


def same_cells(ours: Table, theirs: pd.DataFrame) -> str:
    assert all(ours.texts(name) == theirs[name].astype(str).tolist() for name in theirs)
    return "same cells"


def same_rows(ours: Split, theirs: pd.DataFrame | Split) -> str:
    assert ours == (theirs if isinstance(theirs, Split) else as_lists(theirs))
    return "same texts and labels"


def reading_cases(
    path: Path, rows: int, peer: Callable[..., Any], **options: Any
) -> Iterator[Case]:
    """pandas stops at columns in Arrow memory; classifiers need lists of Python strings."""
    work = f"read {rows:,} rows of {path.name.partition('.')[2]}"
    name, theirs = f"pandas.{peer.__name__}", partial(peer, path, **options)
    yield Case(f"{work} to a table", partial(read_table, path), {name: theirs}, same_cells, 3)
    peers = {f"{name}, then lists": lambda: as_lists(theirs()), f"{name} alone": theirs}
    yield Case(f"{work} to checked lists", partial(read_rows, path), peers, same_rows, 3)


def splitting_case(frame: pd.DataFrame) -> Case:
    split = as_lists(frame)

    def theirs() -> Any:
        groups = pd.factorize(frame["text"])[0]
        return next(StratifiedGroupKFold(10).split(frame, frame["label"], groups))[1]

    def compare(ours: Dataset, held: Any) -> str:
        test = ours.splits["test"]
        assert set(test.texts).isdisjoint(ours.splits["train"].texts)
        shares = Counter(test.labels)["1"] / len(test), frame["label"].iloc[held].mean()
        assert abs(shares[0] - shares[1]) < 0.01
        return f"{shares[0]:.2%} and {shares[1]:.2%} of test is positive"

    return Case(
        f"split {len(split):,} rows, stratified, equal texts together",
        lambda: train_dev_test(split),
        {"scikit-learn's StratifiedGroupKFold": theirs},
        compare,
    )


def cases(quick: bool) -> Iterator[Case]:
    rows = 10_000 if quick else 1_000_000
    frame = questions(rows)
    fifth, small = frame[: rows // 5], frame[: rows // 25]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        frame.to_csv(folder / "rows.csv", index=False)
        yield from reading_cases(folder / "rows.csv", rows, pd.read_csv)
        fifth.to_csv(folder / "rows.tsv.gz", sep="\t", index=False)
        yield from reading_cases(folder / "rows.tsv.gz", len(fifth), pd.read_csv, sep="\t")
        fifth.to_json(folder / "rows.jsonl", orient="records", lines=True)
        yield from reading_cases(folder / "rows.jsonl", len(fifth), pd.read_json, lines=True)
        frame.to_parquet(folder / "rows.parquet")
        yield from reading_cases(folder / "rows.parquet", rows, pd.read_parquet)
        small.to_excel(folder / "rows.xlsx", index=False)
        yield from reading_cases(folder / "rows.xlsx", len(small), pd.read_excel)
    yield splitting_case(small)
