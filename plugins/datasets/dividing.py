"""Splits rows that came in one file: 80/10/10, or into folds where they are few."""

from dataclasses import replace

from pydantic import Field, field_validator

import harness
from harness.reading import RowSettings
from harness.splitting import cross_validation, train_dev_test

FEW_ROWS = 2_000
FOLDS = 5


class DividingOptions(RowSettings):
    folds: int | None = Field(
        default=None,
        description="Cross-validate a single file in this many folds; 0 splits it 80/10/10. "
        f"Default: {FOLDS} folds for under {FEW_ROWS:,} rows, else 0.",
    )
    split_seed: int = Field(
        default=0, description="The seed of the splits, folds or dev split that are made."
    )

    @field_validator("folds")
    @classmethod
    def _several_folds(cls, count: int | None) -> int | None:
        if count and not 2 <= count <= 100:
            raise ValueError(f"expected 2 to 100 folds, or 0 for a plain split, not {count}.")
        return count


def divided(data: harness.Dataset, name: str, options: DividingOptions) -> harness.Dataset:
    """`data`, with new splits in place of the one called `name`, if it has one."""
    data = replace(data, split_seed=options.split_seed)
    others = dict(data.splits)
    whole = others.pop(name, None)
    alone = whole is not None and all(split.labels is None for split in others.values())
    if options.folds and not alone:
        raise harness.UserError(
            f"folds: the rows come in the splits {harness.listing(others)} already. "
            "Remove `folds`, or give all labelled rows as one file with no split column."
        )
    if whole is None:
        return data
    if whole.labels is None:
        return replace(data, splits={"test": whole, **others})
    default = FOLDS if alone and len(whole) < FEW_ROWS else 0
    count = default if options.folds is None else options.folds
    seed = options.split_seed
    made = cross_validation(whole, count, seed) if count else train_dev_test(whole, seed)
    return replace(
        data,
        splits={**made.splits, **others},
        notes=(*data.notes, *made.notes),
        made=made.made,
        folds=made.folds,
    )
