"""Formats that are not read, so that an error can name them."""

import re
from pathlib import Path

from ..support.errors import UserError

CONVERT = "Save the rows as CSV, JSON Lines or Parquet."
EXTRACT = "Extract it, and give the file or folder inside."
PICKLE = ("a pickle, which could run code", CONVERT)
RASA = ("Rasa's training data", CONVERT)

BY_CONTENT = {
    rb"(?i:(\s*%[^\n]*\n)*+\s*@relation\s)": ("an ARFF file", CONVERT),
    rb"(?m:(?s:.*?)^nlu:\s*^ *- +intent:)|## intent:": RASA,
    rb'\s*\{\s*"rasa_nlu_data"': RASA,
    rb"\s*<\?xml\s": ("XML", CONVERT),
    rb"(?i:\s*<!doctype html)": ("a web page", "If it was a download, get the raw file."),
    rb"%PDF-": ("a PDF", CONVERT),
    rb"SQLite format 3\0": ("an SQLite database", CONVERT),
    rb"-DOCSTART-": ("CoNLL, with a tag for each token", CONVERT),
    rb"(?s:.{257})ustar[\0 ]": ("a tar archive", EXTRACT),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", EXTRACT),
    rb"\x28\xb5\x2f\xfd": ("Zstandard data", "Decompress it."),
    rb"\x1f\x8b\x08": ("gzip data under another name", "Decompress it."),
}
BY_SUFFIX = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".pt"), PICKLE),
    **dict.fromkeys((".npy", ".npz"), ("a NumPy file, which may hold a pickle", CONVERT)),
    **dict.fromkeys((".yaml", ".yml"), ("YAML", CONVERT)),
    **dict.fromkeys((".conll", ".conllu"), ("CoNLL, with a tag for each token", CONVERT)),
    **dict.fromkeys((".rds", ".rda", ".rdata"), ("an R data file", CONVERT)),
    **dict.fromkeys((".h5", ".hdf5"), ("HDF5", CONVERT)),
    **dict.fromkeys((".doc", ".docx"), ("a Word document", CONVERT)),
    ".xml": ("XML", CONVERT),
    ".spacy": ("a spaCy DocBin", "Save each `doc.to_json()` as a line of a JSON Lines file."),
    ".sav": ("an SPSS file", CONVERT),
    ".dta": ("a Stata file", CONVERT),
    ".sas7bdat": ("a SAS file", CONVERT),
    ".avro": ("Avro", CONVERT),
    ".orc": ("ORC", CONVERT),
    ".tfrecord": ("a TFRecord file", CONVERT),
}


def refuse_unsupported(path: Path, suffix: str, data: bytes) -> None:
    start = data[: 1 << 16].removeprefix(b"\xef\xbb\xbf")
    by_content = (found for form, found in BY_CONTENT.items() if re.match(form, start))
    if found := next(by_content, BY_SUFFIX.get(suffix)):
        raise UserError(f"{path} is {found[0]}. That format is not read. {found[1]}")
