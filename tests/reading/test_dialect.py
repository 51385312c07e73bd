"""The quick scan of quotes, on which Arrow is allowed to divide a file at any line end."""

import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.reading import delimited, dialect
from tests.helpers.saving import as_csv, load, rows_in, write

FIELD = r'(?:"(?:[^"\n]|"")*" *|[^",\n]*)'
TIDY = re.compile(rf"{FIELD}(?:[,\n]{FIELD})*")
PIECES = st.sampled_from(['"', '"a"', '""', '"a,b"', ",", ",", "\n", "\n", " ", "a"])


@settings(max_examples=1000)
@given(pieces=st.lists(PIECES, max_size=10), block=st.integers(0, 12))
def test_tidy_is_what_the_grammar_of_one_line_fields_accepts(pieces, block):
    text = "".join(pieces)
    with mock.patch.object(dialect, "SCANNED_BYTES", block):
        found = dialect.is_tidy(text.encode(), dialect.Dialect(",", '"'))
    assert found == bool(TIDY.fullmatch(text))


@pytest.mark.parametrize("inside", [", ", '" ', ",a\n"])
def test_rows_stay_whole_across_blocks(tmp_path, monkeypatch, inside):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 200)
    monkeypatch.setattr(dialect, "SCANNED_BYTES", 150)
    # The first rows are plain, so that only a scan of the whole file finds the others.
    rows = [(f"row{inside if at > 100 else ' '}number {at}", "ab"[at % 2]) for at in range(500)]
    assert rows_in(load(write(tmp_path / "a.csv", as_csv(rows)))) == rows
