"""Options, and their checks, that several models share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, PositiveFloat

import harness

LIBRARIES = ("numpy", "pyarrow", "regex", "scipy")
T = TypeVar("T")


def _checked_form(value: Any) -> Any:
    if value in ("none", "balanced") or isinstance(value, dict):
        return value
    raise ValueError(
        f"expected 'none', 'balanced' or a table such as {{ spam = 5 }}, not {value!r}."
    )


ClassWeight = Annotated[
    dict[str, PositiveFloat] | Literal["none", "balanced"],
    BeforeValidator(_checked_form),
    Field(
        description="`balanced` makes every class count equally in the loss. A table such as "
        "`{ spam = 5 }` gives each row of a class that weight, and the others 1."
    ),
]


def by_label(option: str, table: dict[str, T], labels: Sequence[str]) -> dict[str, T]:
    """An option's table, with its keys spelt as the corpus spells its labels."""
    spellings = {harness.label_key(label): label for label in labels}
    found = {}
    for name, value in table.items():
        label = name if name in labels else spellings.get(harness.label_key(name))
        if label is None:
            raise harness.UserError(
                f"{option}: the corpus has no label {name!r}. {harness.nearest(name, labels)}"
            )
        found[label] = value
    return found


def check_class_weight(class_weight: ClassWeight, dataset: harness.Dataset) -> None:
    """Refuses a misspelt label before any model runs."""
    if isinstance(class_weight, dict):
        by_label("class_weight", class_weight, dataset.labels)


class EpochOptions(harness.Options):
    class_weight: ClassWeight = "none"
    epochs: int = Field(50, ge=1, description="The maximum number of training epochs.")
    early_stopping: bool = Field(
        True,
        description="Keep the epoch with the best dev macro-F1, and stop when dev stops improving. "
        "If false, dev is not used, and training stops when its own loss stops falling.",
    )
    patience: int = Field(2, ge=1, description="Epochs without improvement before stopping.")
    batch_size: int | None = Field(
        None, ge=1, description="Rows in each step. By default it grows with the training set."
    )

    def traits(self, dataset: harness.Dataset, *libraries: str) -> harness.Traits:
        check_class_weight(self.class_weight, dataset)
        return harness.Traits(
            stateless=True,
            random=True,
            uses_dev=self.early_stopping,
            fingerprint="",
            libraries=(*LIBRARIES, *libraries),
        )
