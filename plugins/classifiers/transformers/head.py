"""The linear head of `embedding`: logistic regression that picks its own penalty."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import harness
from harness.splitting import hold_out

# The best value runs from about 1 for two noisy classes to hundreds for many clean ones.
CANDIDATES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
HELD_OUT = 0.2
MIN_HELD_OUT = 40
DEFAULT_C = 10.0


def fit_head(
    vectors: NDArray[Any], codes: NDArray[Any], row_weights: NDArray[Any], c: float
) -> NDArray[Any]:
    """A row for each dimension and, last, the biases; a column for each class."""
    model = _solver().set_params(C=c).fit(vectors, codes, row_weights)
    weights = np.vstack([model.coef_.T, model.intercept_])
    return np.hstack([-weights, weights]) / 2 if weights.shape[1] == 1 else weights


def choose_c(
    train: harness.Split, vectors: NDArray[Any], codes: NDArray[Any], row_weights: NDArray[Any]
) -> float:
    """By log loss on a part of the training rows, so that the dev split stays unseen."""
    # The candidates are for unit vectors, and scaling vectors by k is scaling C by k squared.
    scale = float(f"{np.vdot(vectors, vectors) / len(vectors):.2g}") or 1.0
    numbered = harness.Split(train.texts, train.labels, groups=train.groups)
    rest, held = (np.array(part.ids, np.int64) for part in hold_out(numbered, HELD_OUT, 0))
    held = held[np.isin(codes[held], codes[rest])]
    if len(held) < MIN_HELD_OUT or len(np.unique(codes[rest])) < 2:
        return DEFAULT_C / scale
    model, known = _solver().set_params(warm_start=True, tol=1e-5), vectors[rest]
    lowest, chosen = np.inf, DEFAULT_C / scale
    for c in (candidate / scale for candidate in CANDIDATES):
        model.set_params(C=c).fit(known, codes[rest], row_weights[rest])
        predicted = model.predict_proba(vectors[held])
        loss = log_loss(
            codes[held], predicted, sample_weight=row_weights[held], labels=model.classes_
        )
        if loss >= lowest:
            break
        lowest, chosen = loss, c
    return chosen


def _solver() -> Any:
    return LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=1000)
