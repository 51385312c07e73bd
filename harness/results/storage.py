"""Stores results as JSON and Parquet, and opens them again. Nothing in them is ever run."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from ..support.digests import digest
from ..support.errors import UserError
from ..support.escaping import file_name
from . import FORMAT, Results

RESULTS_FILE = "results.json"
FAILED = "failed"
"""Where a run in which every classifier failed goes, within an earlier run's folder."""
INCOMING = ".harness-incoming"
"""Within a run's folder: the files of a finished run that have yet to be moved into place."""
STAMP = b"harness.results"
# pydantic's errors for a field, or a choice of values, that a later version added.
_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument", "literal_error", "enum")


def _table_files(results: Results) -> Iterator[tuple[str, str | None, Path]]:
    for data in results.datasets:
        folder = file_name(data.name)
        yield data.name, None, Path("splits", folder, "rows.parquet")
        for model in data.classifiers:
            if not model.failure:
                file = file_name(model.name, suffix=".parquet")
                yield data.name, model.name, Path("predictions", folder, file)


def _stamp(results: Results) -> bytes:
    """Ties the tables to their `results.json`, so that a mixture of two runs is noticed."""
    return digest(results.name, results.provenance.created).encode()


def save(results: Results, folder: Path) -> None:
    for dataset, classifier, file in _table_files(results):
        table = results.table(dataset, classifier).replace_schema_metadata({STAMP: _stamp(results)})
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, folder / file, use_dictionary=["split", "label", "prediction"])
    (folder / RESULTS_FILE).write_text(results.model_dump_json(), encoding="utf-8")


def stored_file(folder: Path, name: str | Path) -> Path:
    """Where a file of the latest run is, even if that was killed as its files moved in."""
    incoming = folder / INCOMING / name
    return incoming if incoming.exists() else folder / name


def load(folder: Path) -> Results:
    folder = folder.parent if folder.name == RESULTS_FILE else folder
    results = _read_record(stored_file(folder, RESULTS_FILE))
    tables = {}
    for dataset, classifier, file in _table_files(results):
        try:
            table = pq.ParquetFile(stored_file(folder, file)).read()
        except (OSError, pa.ArrowException) as error:
            raise UserError(f"{folder / file} is missing or damaged: {error}") from None
        if (table.schema.metadata or {}).get(STAMP) != _stamp(results):
            raise UserError(f"{folder / file} is from another run than {RESULTS_FILE}. Run again.")
        tables[dataset, classifier] = table.replace_schema_metadata()
    results.attach(tables, folder)
    return results


def _read_record(file: Path) -> Results:
    if not file.is_file():
        raise UserError(f"{file.parent} holds no {RESULTS_FILE}. Name the folder that a run wrote.")
    content = file.read_bytes()
    try:
        version = json.loads(content)["format"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{file} is damaged, or was not written by harness.") from None
    newer = f"{file} is from a newer version of harness than this one. Upgrade harness to open it."
    if version != FORMAT:
        raise UserError(f"{newer} It is in format {version!r}, and this version reads {FORMAT}.")
    try:
        return Results.model_validate_json(content)
    except ValidationError as error:
        first = next((e for e in error.errors() if e["type"] in _UNKNOWN), error.errors()[0])
        place = ".".join(map(str, first["loc"]))
        if first["type"] in _UNKNOWN:
            raise UserError(f"{newer} This version does not know its {place}.") from None
        raise UserError(f"{file} is damaged at {place}: {first['msg']}.") from None
