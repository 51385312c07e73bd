"""AdamW with warm-up, linear decay, clipping and mixed precision."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor

from .network import Network
from .options import FinetuneOptions

MAX_GRADIENT_NORM = 1.0


class Optimiser:
    def __init__(self, network: Network, options: FinetuneOptions, steps: int) -> None:
        self.options, self.steps, self.device = options, steps, network.device
        model = network.model.requires_grad_(True)
        self.names = {weight: name for name, weight in model.named_parameters()}
        self.weights: list[Tensor] = list(self.names)
        # A step touches a few hundred of the table's rows, so it should not pay for the others.
        table = model.get_input_embeddings()
        sparse = [table.weight] if network.packed else []
        if sparse:
            table.sparse = True
        tables = {m.weight for m in model.modules() if isinstance(m, torch.nn.Embedding)}
        dense = [weight for weight in self.weights if weight not in set(sparse)]
        decayed = {weight for weight in dense if weight.ndim > 1 and weight not in tables}
        groups = [
            {"params": [w for w in dense if w in decayed], "weight_decay": options.weight_decay},
            {"params": [w for w in dense if w not in decayed], "weight_decay": 0.0},
        ]
        self.optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, fused=True)]
        if sparse:
            self.optimisers.append(torch.optim.SparseAdam(sparse))
        self.precision = precision(self.device, options.mixed_precision)
        self.scaler = torch.amp.GradScaler(
            self.device.type, enabled=self.precision == torch.float16
        )

    def autocast(self) -> AbstractContextManager[Any]:
        if self.precision == torch.float32:
            return nullcontext()
        return torch.autocast(self.device.type, self.precision)

    def backward(self, loss: Tensor) -> None:
        self.scaler.scale(loss).backward()

    def step(self, number: int) -> None:
        """Apply the gradients accumulated since the last step. `number` counts from 0."""
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
        self._clip()
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.learning_rate(number)
            self.scaler.step(optimiser)
            optimiser.zero_grad()
        self.scaler.update()

    def learning_rate(self, number: int) -> float:
        warmup = int(self.options.warmup * self.steps)
        share = min((number + 1) / (warmup + 1), (self.steps - number) / (self.steps - warmup))
        return self.options.learning_rate * share

    def state(self) -> dict[str, Tensor]:
        """By each weight's name, since which optimiser has a weight depends on the device."""
        owners = {"scaler": self.scaler.state_dict()}
        for optimiser in self.optimisers:
            owners |= {self.names[weight]: values for weight, values in optimiser.state.items()}
        return {
            f"{owner}/{name}": torch.as_tensor(value)
            for owner, values in owners.items()
            for name, value in values.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        owners: dict[str, dict[str, Any]] = {}
        for key, value in state.items():
            owner, _, name = key.rpartition("/")
            owners.setdefault(owner, {})[name] = value.item() if value.ndim == 0 else value
        for optimiser in self.optimisers:
            names = [self.names[w] for group in optimiser.param_groups for w in group["params"]]
            own = {at: owners[name] for at, name in enumerate(names) if name in owners}
            optimiser.load_state_dict({**optimiser.state_dict(), "state": own})
        if "scaler" in owners:
            self.scaler.load_state_dict(owners["scaler"])

    def _clip(self) -> None:
        gradients = []
        for weight in self.weights:
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.coalesce()
                gradients.append(weight.grad.values())
            elif weight.grad is not None:
                gradients.append(weight.grad)
        norm = torch.nn.utils.get_total_norm(gradients)
        torch._foreach_mul_(gradients, (MAX_GRADIENT_NORM / (norm + 1e-6)).clamp(max=1))


def precision(device: torch.device, mixed: bool) -> torch.dtype:
    if not mixed or device.type != "cuda":
        return torch.float32
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16
