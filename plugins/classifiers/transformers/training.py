"""The fine-tuning loop, which can stop after any epoch and go on to the same result."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from sklearn.metrics import f1_score
from torch import Tensor

import harness

from .loading import quiet
from .network import Network
from .optimiser import Optimiser
from .options import FinetuneOptions
from .tokens import Row

# Batches whose rows are sorted by length together: enough to leave little padding.
POOL = 50
PROGRESS = "progress.safetensors"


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
        self.history: list[dict[str, float]] = []
        self.best: dict[str, Tensor] = {}

    @quiet()
    def run(self, dev: Examples | None, seed: int) -> None:
        """Leaves the network with the weights of the best epoch."""
        if self.context.workspace:
            self._resume(self.context.workspace / PROGRESS)
        for epoch in range(len(self.history) + 1, self.options.epochs + 1):
            # Each epoch has its own seed, so there is no generator's state to store.
            loss = self._epoch(epoch, np.random.default_rng([seed % 2**64, epoch]))
            self.history.append({"epoch": epoch, "train_loss": loss, **self._scores(dev)})
            if self.best_epoch == epoch:
                self.best = self._weights()
            if self.context.workspace:
                self._store(self.context.workspace / PROGRESS)
        self.network.model.load_state_dict(self.best)
        self.network.model.eval().requires_grad_(False)

    @property
    def best_epoch(self) -> int:
        """By dev, with ties to the lower loss; the last one where there is no dev split."""

        def merit(row: dict[str, float]) -> tuple[float, ...]:
            score = (
                0 if self.options.best_by == "loss" else row.get(f"dev_{self.options.best_by}", 0)
            )
            return score, -row.get("dev_loss", 0), row["epoch"]

        return int(max(self.history, key=merit)["epoch"])

    def _epoch(self, epoch: int, random: np.random.Generator) -> float:
        torch.manual_seed(int(random.integers(2**63)))
        self.network.model.train()
        lengths = np.array([len(row) for row in self.train.rows])
        # Packed batches have no padding to save, and a mix of lengths is a fairer sample.
        pool = 1 if self.network.packed else POOL
        weights = class_weights(self.train.classes, self.options.loss == "weighted")
        total = 0.0
        for at, batch in enumerate(shuffled(lengths, self.options.batch_size, pool, random)):
            self.context.progress(f"epoch {epoch}/{self.options.epochs}, {at / self.steps:.0%}")
            total += self._gradients(batch, weights) * len(batch)
            if not math.isfinite(total):
                raise harness.UserError(
                    f"The loss stopped being a number in epoch {epoch}. Lower `learning_rate`, "
                    "or on a GPU set mixed_precision = false."
                )
            self.optimiser.step((epoch - 1) * self.steps + at)
        return total / len(lengths)

    def _gradients(self, batch: NDArray[np.int64], weights: NDArray[np.float32]) -> float:
        """Of the batch's mean loss, a part at a time so that long texts fit in memory."""
        gamma = self.options.focal_gamma if self.options.loss == "focal" else 0.0
        total = torch.zeros((), device=self.network.device)
        for part in self.network.batches([self.train.rows[at] for at in batch]):
            with self.optimiser.autocast():
                logits = self.network.forward([self.train.rows[at] for at in batch[part]])
            classes = self.train.classes[batch[part]]
            each = losses(logits, torch.from_numpy(classes).to(logits.device), gamma)
            loss = each @ torch.from_numpy(weights[classes]).to(logits.device) / len(batch)
            self.optimiser.backward(loss)
            total += loss.detach()
        return float(total)

    def _scores(self, dev: Examples | None) -> dict[str, float]:
        if dev is None:
            return {}
        self.network.model.eval()
        logits = self.network.run(dev.rows)
        answers, present = logits.argmax(axis=1), np.unique(dev.classes)
        return {
            "dev_loss": float(
                losses(torch.from_numpy(logits), torch.from_numpy(dev.classes)).mean()
            ),
            "dev_accuracy": float(np.mean(answers == dev.classes)),
            "dev_macro_f1": float(f1_score(dev.classes, answers, labels=present, average="macro")),
        }

    def _weights(self) -> dict[str, Tensor]:
        state = self.network.model.state_dict()
        return {name: value.to("cpu", copy=True).contiguous() for name, value in state.items()}

    def _store(self, path: Path) -> None:
        parts = {"best": self.best}
        if len(self.history) < self.options.epochs:
            parts["optimiser"] = self.optimiser.state()
            if self.best_epoch != len(self.history):
                parts["latest"] = self._weights()
        tensors = {
            f"{part}:{name}": value.cpu().contiguous()
            for part, values in parts.items()
            for name, value in values.items()
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        save_file(tensors, unfinished, {"history": json.dumps(self.history)})
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)

    def _resume(self, path: Path) -> None:
        parts: dict[str, dict[str, Any]] = {}
        try:
            with safe_open(path, "pt") as file:
                history = json.loads(file.metadata()["history"])
                for key in file.offset_keys():
                    part, _, name = key.partition(":")
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except (OSError, SafetensorError):
            return  # No epoch has finished, or its record is damaged.
        self.history, self.best = history, parts["best"]
        self.network.model.load_state_dict(parts.get("latest", self.best))
        self.optimiser.restore(parts.get("optimiser", {}))


def shuffled(
    lengths: NDArray[Any], size: int, pool: int, random: np.random.Generator
) -> list[NDArray[np.int64]]:
    """An epoch's batches, in which each `pool` of them shares out its rows by length."""
    order = random.permutation(len(lengths))
    found = []
    for rows in np.split(order, range(size * pool, len(order), size * pool)):
        by_length = rows[np.argsort(lengths[rows], kind="stable")]
        found += np.split(by_length, range(size, len(rows), size))
    return [found[at] for at in random.permutation(len(found))]


def class_weights(classes: NDArray[np.int64], balanced: bool) -> NDArray[np.float32]:
    """Weights whose mean over the rows is 1."""
    counts = np.bincount(classes)
    if not balanced:
        return np.ones(len(counts), np.float32)
    return (len(classes) / np.count_nonzero(counts) / counts.clip(min=1)).astype(np.float32)


def losses(logits: Tensor, classes: Tensor, gamma: float = 0.0) -> Tensor:
    """Each row's cross-entropy or, with `gamma`, its focal loss (Lin et al., 2017)."""
    entropy = torch.nn.functional.cross_entropy(logits, classes, reduction="none")
    # The floor keeps the gradient finite for a row that is certain, where gamma is below 1.
    return entropy * (-torch.expm1(-entropy)).clamp(min=1e-12) ** gamma if gamma else entropy
