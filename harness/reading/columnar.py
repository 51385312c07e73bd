"""Parquet, Feather, and tables that are already in memory."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..support.errors import UserError
from .limits import check_cells, check_size
from .table import Table

BATCH_ROWS = 8_192
INDEX = "index"


def read_columnar(source: str, kind: str, data: bytes) -> Table:
    batches, size = [], 0
    try:
        for batch in _batches(source, kind, data):
            size += batch.nbytes
            check_size(source, size, len(data))
            batches.append(batch)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} is not a whole {kind} file ({error}). Save it again.") from None
    if not batches:
        raise UserError(f"{source} has no rows of data.")
    return _from_arrow(source, kind, pa.Table.from_batches(batches))


def read_frame(source: str, frame: Any) -> Table:
    """A pandas DataFrame, or any table that speaks Arrow."""
    if not hasattr(frame, "iloc"):
        return _from_arrow(
            source, "table", frame if isinstance(frame, pa.Table) else pa.table(frame)
        )
    if frame.ndim == 1:
        frame = frame.to_frame()
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    data = [_from_series(frame.iloc[:, at]) for at in range(frame.shape[1])]
    names = [str(name).strip() for name in frame.columns]
    return Table(source, "table", names, data, np.arange(1, len(frame) + 1))


def with_index(source: Any) -> Any:
    """A pandas frame with its unnamed index as the column `index`. Any other source stays."""
    return source.rename_axis(INDEX) if _has_unnamed_index(source) else source


def is_shuffled(source: Any) -> bool:
    """Whether it is a pandas frame whose index holds the rows' numbers in another order."""
    if not _has_unnamed_index(source) or source.index.dtype.kind not in "iu":
        return False
    ordered = np.array_equal(np.sort(source.index), np.arange(len(source)))
    return ordered and not source.index.is_monotonic_increasing


def _has_unnamed_index(source: Any) -> bool:
    return hasattr(source, "iloc") and list(source.index.names) == [None]


def _from_series(series: Any) -> Any:
    try:
        if series.dtype != object:
            return pa.table({"cells": series}).column(0)
    except pa.ArrowException:
        pass  # Such as categories of mixed types, which are read one by one like any object.
    return [None if gone else cell for cell, gone in zip(series, series.isna(), strict=True)]


def _batches(source: str, kind: str, data: bytes) -> Iterator[pa.RecordBatch]:
    if kind == "parquet":
        from pyarrow import parquet

        file = parquet.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(source, sum(group.total_byte_size for group in groups), len(data))
        check_cells(source, file.metadata.num_rows, file.metadata.num_columns)
        for batch in file.iter_batches(BATCH_ROWS):
            yield batch.replace_schema_metadata(file.schema_arrow.metadata)
    elif data.startswith(b"ARROW1"):
        reader = pa.ipc.open_file(data)
        yield from map(reader.get_batch, range(reader.num_record_batches))
    else:
        yield from pa.ipc.open_stream(data)


def _from_arrow(source: str, kind: str, arrow: pa.Table) -> Table:
    class_names = _class_names(arrow.schema.metadata or {})
    arrow = arrow.flatten()
    names = [name.strip() for name in arrow.column_names]
    data = [
        column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column
        for column in arrow.columns
    ]
    return Table(source, kind, names, data, np.arange(1, len(arrow) + 1), class_names=class_names)


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """The names that Hugging Face's `ClassLabel` stores beside a column of numbers."""
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    return {
        name: feature["names"]
        for name, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
