"""Picks the few of a linear model's weights that the report shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.classifier import Weights
from ..contract.labels import label_key
from ..results.classifier import FeatureWeights

SHOWN = 25
SHOWN_WITH_MANY_CLASSES = 8
MANY_CLASSES = 10


def notable_weights(
    weights: Weights | None, labels: Sequence[str], positive: str | None
) -> list[FeatureWeights]:
    if weights is None:
        return []
    columns = {str(label): weights.values[:, column] for column, label in enumerate(labels)}
    if len(columns) == 2:
        other, label = sorted(columns, key=lambda name: label_key(name) == label_key(positive))
        columns = {label: columns[label] - columns[other]}
    shown = SHOWN if len(columns) <= MANY_CLASSES else SHOWN_WITH_MANY_CLASSES
    return [_pick(label, weights.features, values, shown) for label, values in columns.items()]


def _pick(label: str, features: Sequence[str], values: NDArray[Any], shown: int) -> FeatureWeights:
    def named(rows: NDArray[Any]) -> list[tuple[str, float]]:
        return [(str(features[row]), float(f"{values[row]:.4g}")) for row in rows.tolist()]

    used = np.flatnonzero(values)
    rising = used[np.argsort(values[used], kind="stable")]
    drawn = np.random.default_rng(0).choice(len(used), min(shown, len(used)), replace=False)
    return FeatureWeights(
        label=label,
        highest=named(rising[::-1][:shown]),
        lowest=named(rising[:shown]),
        random=named(rising[np.sort(drawn)[::-1]]),
    )
