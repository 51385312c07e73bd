"""A model card for each classifier, in the form that the Hugging Face Hub reads."""

import re

import harness
from harness.results import ClassifierResult, DatasetResult, Results
from harness.wording import one_line

from .content.card import card
from .content.scores import splits_of
from .document import Section, as_markdown

TASK = "text-classification"
TUNED_NOTE = " (tuned on this split)"
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)

Runs = list[tuple[DatasetResult, ClassifierResult]]


def write_cards(results: Results, destination: harness.Destination) -> None:
    by_name: dict[str, Runs] = {}
    for data in results.datasets:
        for model in data.classifiers:
            by_name.setdefault(model.name, []).append((data, model))
    folder = destination.folder / "cards"
    folder.mkdir(exist_ok=True)
    for name, runs in by_name.items():
        parts = [Section(f"On {data.name}", card(results, data, model)) for data, model in runs]
        body = as_markdown([Section(name, parts if len(parts) > 1 else parts[0].blocks)])
        text = f"---\n{_metadata(name, runs)}\n---\n\n{body}\n"
        (folder / harness.file_name(name, suffix=".md")).write_text(text, encoding="utf-8")


def _metadata(name: str, runs: Runs) -> str:
    """The YAML header. Its `model-index` leaves out the splits that the model was trained on."""
    from huggingface_hub.repocard_data import EvalResult, ModelCardData

    scores = [
        EvalResult(
            task_type=TASK,
            dataset_type=one_line(data.name),
            dataset_name=one_line(data.about.title or data.name),
            dataset_split=one_line(split),
            metric_type=one_line(metric),
            metric_name=one_line(metric + (TUNED_NOTE if model.splits[split].tuned else "")),
            metric_value=round(score.value, 6),
        )
        for data, model in runs
        for split in splits_of(data, model)
        if not model.splits[split].seen
        for metric, score in model.splits[split].scores.items()
        if score.value is not None
    ]
    base = runs[0][1].base_model
    return ModelCardData(
        pipeline_tag=TASK,
        # The Hub refuses a card whose base model is a local path.
        base_model=base if base and HUB_NAME.fullmatch(base) else None,
        metrics=list(dict.fromkeys(score.metric_type for score in scores)) or None,
        model_name=one_line(name),
        eval_results=scores or None,
    ).to_yaml()


@harness.hookimpl
def harness_reporters() -> list[harness.Reporter]:
    summary = "cards/: a Markdown model card for each classifier, with model-index metadata."
    return [harness.Reporter("cards", summary, write_cards, default=True)]
