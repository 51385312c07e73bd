"""The fine-tuning loop, which can stop after any epoch and resume to the same result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor

import harness

from ..training.batches import bucketed_batches
from ..training.epochs import dev_scores
from ..training.state import read_checkpoint, write_state
from .loading import quiet
from .network import Network
from .optimiser import Optimiser
from .options import FinetuneOptions
from .tokens import Row

# Batches whose rows are sorted by length together: enough to leave little padding.
BUCKET = 50
CHECKPOINT = "epoch.npz"


@dataclass(frozen=True)
class Examples:
    rows: Sequence[Row]
    classes: NDArray[np.int64]


class Training:
    def __init__(
        self, network: Network, options: FinetuneOptions, context: harness.Context, train: Examples
    ) -> None:
        self.network, self.options, self.context, self.train = network, options, context, train
        self.steps = math.ceil(len(train.rows) / options.batch_size)
        self.optimiser = Optimiser(network, options, self.steps * options.epochs)
        class_weight = "balanced" if options.loss == "weighted" else None
        self.sample_weights = compute_sample_weight(class_weight, train.classes).astype(np.float32)
        self.history: list[dict[str, float]] = []
        self.best: dict[str, Tensor] = {}

    @quiet()
    def run(self, dev: Examples | None, seed: int) -> None:
        """Leaves the network with the weights of the best epoch."""
        if self.context.workspace:
            self._resume(self.context.workspace / CHECKPOINT)
        for epoch in range(len(self.history) + 1, self.options.epochs + 1):
            # Each epoch has its own seed, so there is no generator's state to store.
            loss = self._epoch(epoch, np.random.default_rng([seed % 2**64, epoch]))
            self.history.append({"epoch": epoch, "train_loss": loss, **self._scores(dev)})
            if self.best_epoch == epoch:
                self.best = self._weights()
            if self.context.workspace:
                self._store(self.context.workspace / CHECKPOINT)
        self.network.model.load_state_dict(self.best)
        self.network.model.eval().requires_grad_(False)

    @property
    def best_epoch(self) -> int:
        """By dev, with ties to the lower loss; the last one where there is no dev split."""
        metric = f"dev_{self.options.best_by}"

        def rank(row: dict[str, float]) -> tuple[float, ...]:
            score = 0 if metric == "dev_loss" else row.get(metric, 0)
            return score, -row.get("dev_loss", 0), row["epoch"]

        return int(max(self.history, key=rank)["epoch"])

    def _epoch(self, epoch: int, random: np.random.Generator) -> float:
        torch.manual_seed(int(random.integers(2**63)))
        self.network.model.train()
        lengths = np.array([len(row) for row in self.train.rows])
        # Packed batches have no padding to save, and a mix of lengths is a fairer sample.
        bucket = 1 if self.network.packed else BUCKET
        batches = bucketed_batches(lengths, self.options.batch_size, bucket, random)
        total = 0.0
        for at, batch in enumerate(batches):
            self.context.progress(f"epoch {epoch}/{self.options.epochs}, {at / self.steps:.0%}")
            total += self.network.within_memory(partial(self._gradients, batch)) * len(batch)
            if not math.isfinite(total):
                raise harness.UserError(
                    f"Training diverged: the loss is not finite in epoch {epoch}. Lower "
                    "`learning_rate`, or on a GPU set mixed_precision = false."
                )
            self.optimiser.step((epoch - 1) * self.steps + at)
        return total / len(lengths)

    def _gradients(self, batch: NDArray[np.int64]) -> float:
        """Accumulates the gradients of the batch's mean loss, in parts that fit in memory."""
        gamma = self.options.focal_gamma if self.options.loss == "focal" else 0.0
        self.network.model.zero_grad()  # An attempt that ran out of memory may have left some.
        total = torch.zeros((), device=self.network.device)
        for part in self.network.batches([self.train.rows[at] for at in batch]):
            rows = batch[part]
            with self.optimiser.autocast():
                logits = self.network.forward([self.train.rows[at] for at in rows])
            classes = torch.from_numpy(self.train.classes[rows]).to(logits.device)
            weights = torch.from_numpy(self.sample_weights[rows]).to(logits.device)
            loss = losses(logits, classes, gamma) @ weights / len(batch)
            self.optimiser.backward(loss)
            total += loss.detach()
        return float(total)

    def _scores(self, dev: Examples | None) -> dict[str, float]:
        if dev is None:
            return {}
        self.network.model.eval()
        logits = self.network.run(dev.rows)
        accuracy = float(np.mean(logits.argmax(axis=1) == dev.classes))
        return {**dev_scores(logits, dev.classes), "dev_accuracy": accuracy}

    def _weights(self) -> dict[str, Tensor]:
        state = self.network.model.state_dict()
        return {name: value.to("cpu", copy=True).contiguous() for name, value in state.items()}

    def _store(self, path: Path) -> None:
        parts = {"best": self.best}
        if len(self.history) < self.options.epochs:
            parts["optimiser"] = self.optimiser.state()
            if self.best_epoch != len(self.history):
                parts["latest"] = self._weights()
        arrays = {
            f"{part}:{name}": value.cpu().numpy()
            for part, values in parts.items()
            for name, value in values.items()
        }
        write_state(path, arrays, self.history)

    def _resume(self, path: Path) -> None:
        arrays, self.history = read_checkpoint(path)
        parts: dict[str, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            part, _, name = key.partition(":")
            parts.setdefault(part, {})[name] = torch.from_numpy(array)
        if self.history:
            self.best = parts["best"]
            self.network.model.load_state_dict(parts.get("latest", self.best))
            self.optimiser.restore(parts.get("optimiser", {}))


def losses(logits: Tensor, classes: Tensor, gamma: float = 0.0) -> Tensor:
    """Each row's cross-entropy or, with `gamma`, its focal loss (Lin et al., 2017)."""
    entropy = torch.nn.functional.cross_entropy(logits, classes, reduction="none")
    # The floor keeps the gradient finite for a row that is certain, where gamma is below 1.
    return entropy * (-torch.expm1(-entropy)).clamp(min=1e-12) ** gamma if gamma else entropy
