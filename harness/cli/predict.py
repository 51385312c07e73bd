"""`harness predict`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..support.errors import UserError
from ..support.escaping import printable, spreadsheet_safe
from ..wording import counted, one_line
from .arguments import SuiteArgument

if TYPE_CHECKING:
    from ..contract.classifier import Explanation


def predict(
    suite: SuiteArgument,
    classifier: Annotated[str, typer.Argument(metavar="CLASSIFIER", help="Its name in the suite.")],
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="The texts to label.")
    ] = None,
    input_: Annotated[
        Path | None,
        typer.Option("--input", metavar="FILE", help="A table of texts, or one text a line."),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show token scores.")] = False,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The dataset, if the suite has several.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Label new text with a classifier of a suite.

    Prints the label, its probability and the text, separated by tabs.
    """
    from ..contract.predicted import NO_ANSWER
    from ..execution.new_texts import label_texts
    from ..execution.session import open_session
    from ..suite.loading import load_suite

    loaded = load_suite(suite)
    if not texts and input_ is None:
        raise UserError("Give the texts to label as arguments, or a file of them with --input.")
    with open_session() as session:
        found = label_texts(loaded, classifier, texts or [], input_, dataset, explain, session)
    if explain and not found.explanations:
        print(f"{printable(classifier)} gives no explanations.", file=sys.stderr)
    labels, task = found.dataset.labels, found.dataset.task
    probabilities, confidences = found.predicted.probabilities, task.confidence(found.predicted)
    predictions = task.decode(found.predicted.codes, labels)
    if unanswered := int((found.predicted.codes == NO_ANSWER).sum()):
        note = f"{classifier} gave no answer for {counted(unanswered, 'text')}."
        print(printable(note), "With --json, `reply` holds what it said.", file=sys.stderr)
    for row, text in enumerate(found.texts):
        record: dict[str, Any] = {"text": text, "prediction": predictions[row]}
        explanation = found.explanations.get(row)
        if as_json:
            if probabilities is not None:
                record["probabilities"] = dict(zip(labels, probabilities[row], strict=True))
            if row in found.replies:
                record["reply"] = found.replies[row]
            if explanation:
                record["explanation"] = asdict(explanation)
            print(json.dumps(record))
        else:
            confidence = "" if confidences is None else f"{confidences[row]:.4f}"
            print(*map(_cell, (record["prediction"], confidence, text)), sep="\t")
            if explanation:
                print(_token_table(explanation))


def _cell(text: str) -> str:
    return spreadsheet_safe(one_line(text))


def _token_table(explanation: "Explanation") -> str:
    import pandas as pd

    columns = {"score": explanation.scores, **explanation.trace}
    table = pd.DataFrame(columns, index=list(map(_cell, explanation.tokens)))
    shown = table.rename_axis(columns=explanation.method).to_string(float_format="{:z.3f}".format)
    return indent(printable(shown), "    ")
