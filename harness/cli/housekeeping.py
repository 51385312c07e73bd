"""`harness splits` and `harness cache`."""

from pathlib import Path
from typing import Annotated

import typer

from ..support.escaping import file_name, log_safe, printable
from .arguments import SuiteArgument


def splits(
    suite: SuiteArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("splits"),
) -> None:
    """Export each split with its ids, for another system.

    It can then train and predict on the same rows. The text is exact, so the files are JSON Lines
    and Parquet, which no spreadsheet runs.
    """
    import json

    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    from ..output.publishing import check_folder, staged
    from ..output.tables import rows_table
    from ..suite.datasets import load_datasets
    from ..suite.loading import load_suite

    check_folder(out)
    datasets, written = load_datasets(load_suite(suite, data_only=True)), []
    with staged(out, print) as staging:
        for name, dataset in datasets.items():
            table = rows_table(dataset.unsampled or dataset)
            (staging / file_name(name)).mkdir()
            for split in dataset.splits:
                rows = table.filter(pc.field("split") == split).drop_columns("split")
                stem = f"{file_name(name)}/{Path(file_name(split, suffix='.parquet')).stem}"
                pq.write_table(rows, staging / f"{stem}.parquet")
                with (staging / f"{stem}.jsonl").open("w", encoding="utf-8") as file:
                    for batch in rows.to_batches(10_000):
                        file.writelines(f"{json.dumps(row)}\n" for row in batch.to_pylist())
                written.append(f"{out / stem}.jsonl and .parquet: {len(rows):,} rows")
    print(log_safe(printable("\n".join(written))))


def cache(
    prune: Annotated[bool, typer.Option("--prune", help="Remove what has not been used.")] = False,
    days: Annotated[
        float, typer.Option(min=0, help="With --prune: for this many days. 0 removes all.")
    ] = 30,
) -> None:
    """Show the cache's size, or prune it."""
    from rich.filesize import decimal

    from ..support.cache import KINDS, REQUESTS, Cache, cache_dir

    store = Cache(cache_dir())
    if prune:
        gone = store.prune(days)
        freed = decimal(sum(entry.size for entry in gone))
        print(f"Removed {len(gone):,} entries ({freed}) not used for {days:g} days.")
    entries = store.entries()
    print(printable(str(store.root)))
    for kind in (*KINDS, "total"):
        sizes = [entry.size for entry in entries if kind in (entry.kind, "total")]
        print(f"  {kind:<12}{len(sizes):>8,} entries{decimal(sum(sizes)):>12}")
    if paid := [file.stat().st_size for file in (store.root / REQUESTS).glob("*/*")]:
        print(f"  {REQUESTS:<12}{len(paid):>8,} answers{decimal(sum(paid)):>12}, never pruned")
