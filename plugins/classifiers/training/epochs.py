"""The loop over epochs: the history, the best epoch by dev, early stopping, and resuming."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from .adam import Adam
from .options import EpochOptions
from .state import read_checkpoint, write_state

History = list[dict[str, float]]

MIN_DELTA = 1e-3
"""A fall in loss smaller than this is no improvement."""
MIN_STEPS = 250
"""A network may sit on a plateau for this long before it learns, so it does not stop sooner."""
CHECKPOINT_SECONDS = 5.0
"""Less work than this is as quick to do again as to store."""


@dataclass(frozen=True)
class Training:
    optimisers: dict[str, Adam]
    run_epoch: Callable[[np.random.Generator], float]
    """Makes one pass with this epoch's random numbers, and gives the mean loss."""
    score_dev: Callable[[], dict[str, float]] | None
    options: EpochOptions

    def run(self, seed: int, context: harness.Context) -> dict[str, Any]:
        """Leaves the best epoch's values in the optimisers, and gives fields for `Facts`."""
        live = {k: v for name, adam in self.optimisers.items() for k, v in adam.state(name).items()}
        best = {name: adam.values.copy() for name, adam in self.optimisers.items()}
        path = context.workspace and context.workspace / "epoch.npz"
        stored, history = read_checkpoint(path) if path else ({}, [])
        for name, array in stored.items():
            (live | best)[name][...] = array
        saved = monotonic()
        while len(history) < self.options.epochs and not self._stalled(history):
            epoch = len(history) + 1
            context.progress(f"epoch {epoch}")
            loss = self.run_epoch(np.random.default_rng([seed, epoch]))
            if not np.isfinite(loss):
                raise harness.UserError("Training diverged. Lower `learning_rate`.")
            scores = self.score_dev() if self.score_dev else {}
            history.append({"epoch": epoch, "train_loss": loss, **scores})
            if _best_epoch(history) == epoch:
                for name, adam in self.optimisers.items():
                    best[name][...] = adam.values
            if path and monotonic() - saved >= CHECKPOINT_SECONDS:
                write_state(path, live | best, history)
                saved = monotonic()
        for name, adam in self.optimisers.items():
            adam.values[...] = best[name]
        return self._record(history)

    def _record(self, history: History) -> dict[str, Any]:
        improving = not self._stalled(history) and _best_epoch(history) == len(history)
        return {
            "history": history,
            "best_epoch": _best_epoch(history) if self.score_dev else None,
            "notes": ["It was still improving when it reached `epochs`."] if improving else [],
            "parameters": sum(int(np.count_nonzero(a.values)) for a in self.optimisers.values()),
        }

    def _stalled(self, history: History) -> bool:
        steps = min(int(adam.steps) for adam in self.optimisers.values())
        patience = self.options.patience
        if len(history) <= patience or steps < MIN_STEPS:
            return False
        losses = [row.get("dev_loss", row["train_loss"]) for row in history]
        falling = min(losses[-patience:]) < min(losses[:-patience]) - MIN_DELTA
        rising = self.score_dev and _best_epoch(history) > len(history) - patience
        return not falling and not rising


def _best_epoch(history: History) -> int:
    """By dev macro-F1, and among equals by dev loss. With no dev scores, the last."""
    if "dev_macro_f1" not in history[0]:
        return len(history)
    return int(
        max(history, key=lambda row: (row["dev_macro_f1"], -round(row["dev_loss"], 3)))["epoch"]
    )


def log_softmax(scores: NDArray[Any]) -> NDArray[Any]:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def dev_scores(scores: NDArray[Any], codes: NDArray[Any]) -> dict[str, float]:
    """Over the rows whose class training has: no epoch could get the others right."""
    scores, codes = scores[codes >= 0], codes[codes >= 0]
    if not len(codes):
        return {}
    predicted = scores.argmax(axis=1)
    support, positives, true_positives = (
        np.bincount(part, minlength=scores.shape[1])
        for part in (codes, predicted, codes[codes == predicted])
    )
    f1 = 2 * true_positives[support > 0] / (support + positives)[support > 0]
    return {
        "dev_loss": -float(log_softmax(scores)[np.arange(len(codes)), codes].mean()),
        "dev_macro_f1": float(f1.mean()),
    }
