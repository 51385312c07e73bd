"""The keys of a suite file: their types, defaults and meanings."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from ..contract.dataset import Dataset
from ..contract.labels import LabelMap
from ..contract.options import Options, SuitePath
from ..contract.preprocessing import STEPS, Step
from ..reading import Source
from .diagnostics_schema import DiagnosticSettings

T = TypeVar("T")


def _distinct(values: list[T]) -> list[T]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"{value!r} is listed twice.")
    return values


def _metric_name(value: Any) -> Any:
    if callable(value) or hasattr(value, "higher_is_better"):
        raise ValueError("expected a metric's name. Offer your own from a file named in `plugins`.")
    return value


DistinctList = Annotated[list[T], Field(min_length=1), AfterValidator(_distinct)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Settings(DiagnosticSettings):
    """The top level of a suite."""

    name: str = Field("", description="The report's title. Default: the file's name.")
    description: str = Field("", description="A sentence under the title.")
    metrics: DistinctList[Annotated[str, BeforeValidator(_metric_name)]] | None = Field(
        None, description="The metrics to report; the first one ranks. Default: a standard set."
    )
    seeds: DistinctList[Seed] | None = Field(
        None,
        description="Default: 0, 1 and 2 for cheap models and 0 for costly ones. "
        "A deterministic model runs once.",
    )
    splits: DistinctList[str] | None = Field(
        None,
        description="The splits to predict and score. Default: every split, and train too unless "
        "the classifier is paid.",
    )
    train_sizes: DistinctList[Annotated[int, Field(ge=2)]] | None = Field(
        None, description="Sizes of nested, stratified subsets of train, for a learning curve."
    )
    target_accuracy: float = Field(
        0.95, gt=0, le=1, description="The accuracy that the confidence threshold should reach."
    )
    reporters: list[str] | None = Field(
        None, description="The reporters to run. Default: the built-in ones."
    )
    plugins: list[SuitePath] = Field([], description="Python files with plugins of your own.")
    datasets: dict[str, dict[str, Any]] = Field(
        min_length=1,
        description="A table for each dataset, such as [datasets.reviews]. "
        "Its key `plugin` defaults to the table's name.",
    )
    classifiers: dict[str, dict[str, Any]] = Field(
        min_length=1, description="A table for each classifier, such as [classifiers.baseline]."
    )

    def classifiers_on(self, dataset: str) -> list[str]:
        """Those that the suite runs on a dataset, whether or not `--only` leaves them out."""
        tables = self.classifiers.items()
        return [name for name, table in tables if dataset in (table.get("datasets") or [dataset])]


class CommonDatasetOptions(Options):
    """The keys that any dataset's table may hold beside its plugin's options."""

    plugin: str | None = Field(None, description="Default: the table's name.")
    sample: int | None = Field(
        None,
        ge=1,
        strict=True,
        description="Score every classifier on a seeded sample of this many rows of each labelled, "
        "held-out split. A larger sample contains a smaller one.",
    )


class CommonOptions(Options):
    """The keys that any classifier's table may hold beside its plugin's options."""

    plugin: str | None = Field(None, description="Default: the table's name.")
    labels: dict[str, str] = Field(
        {},
        description="Maps the model's label names to the corpus's, where they differ. "
        'A label mapped to "" is ignored: the other probabilities are rescaled or, without '
        "probabilities, the row has no answer.",
    )
    unknown: Literal["error", "wrong"] = Field(
        "error",
        description='What a predicted label that matches none is: an error, or "wrong", which '
        "scores the row as having no answer.",
    )
    preprocess: list[Step] = Field(
        [],
        description=f"Steps applied to every text, in order: {', '.join(STEPS)}, or your own "
        "function from text to text, as `file.py:name`.",
    )
    trained_on: list[Source] | None = Field(
        None,
        description="For a pretrained model: the files (or DataFrames) that it was trained on, "
        "or [] for none of this suite's data.",
    )
    depends_on: list[SuitePath] | None = Field(
        None,
        description="The files and folders that your own code imports or loads, or [] for none. "
        "Your own code is cached only if this is given.",
    )
    timeout: float | None = Field(
        None, gt=0, description="Seconds after which a job (a fit and its predictions) is stopped."
    )
    budget: float = Field(
        5.0,
        ge=0,
        allow_inf_nan=False,
        description="For a paid classifier, such as `llm`: the most dollars that a run may spend.",
    )
    seeds: DistinctList[Seed] | None = Field(None, description="Overrides the suite's seeds.")
    sweep: dict[str, DistinctList[Any]] = Field(
        {},
        description="A grid search: the values to try for each option. Every combination is "
        "scored on dev, and only the best is run on the other splits.",
    )
    datasets: DistinctList[str] | None = Field(
        None, description="The datasets to run it on. Default: all of the suite's."
    )

    def label_map(self, dataset: Dataset) -> LabelMap:
        return LabelMap(dataset.labels, self.labels, dataset.task, self.unknown == "wrong")
