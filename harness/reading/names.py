"""The names that people commonly give to columns."""

import re

from .table import name_key

TEXT_NAMES = re.compile(
    r"(.+_)?(text|texte|texto|sentence|review|message|content|body|tweet|comment|question|query|"
    r"utterance|document|description|sms|feedback|headline|phrase)s?"
)
LABEL_NAMES = re.compile(
    r"(.+_)?(labels?|class|category|target|sentiment|intent|topic|emotion|polarity|rating|stars)|y"
)
PREDICTED_NAMES = re.compile(
    r"(.+_)?(preds?|predict(ed|ions?)?|guess(ed)?|suggested)(_.+)?|(model|auto|llm)_(label|class)"
)
ID_NAMES = re.compile(r"(.+_)?(id|idx|index|uuid|guid|qid)|unnamed:_0|column_1")
NUMBER = re.compile(r"\s*[+-]?\d+([.,]\d+)?\s*")


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def is_id_name(name: str) -> bool:
    return bool(ID_NAMES.fullmatch(name_key(name)))


def is_common_name(key: str) -> bool:
    """Whether a cell is a common name for a column. A sentence that ends in `review` is not."""
    usual = any(names.fullmatch(key) for names in (TEXT_NAMES, LABEL_NAMES, ID_NAMES))
    return key in ("split", "prediction") or (usual and key.count("_") <= 1)


def is_label_name(name: str) -> bool:
    return bool(LABEL_NAMES.fullmatch(name_key(name)))


def is_prediction_name(name: str) -> bool:
    return bool(PREDICTED_NAMES.fullmatch(name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))))


def is_true_label_name(name: str) -> bool:
    """Whether a column is named like a label, as `intent` is, and not like a prediction.

    Args:
        name: The column's name.
    """
    return is_label_name(name) and not is_prediction_name(name)
