"""From each text's token vectors to its own, as sentence-transformers' modules compute it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

import harness

from .files import WEIGHTS, first_file
from .loading import load_errors
from .sentence_modules import ADVICE, Encoding, Module


def _weighted_mean(states: Tensor, skipped: int) -> Tensor:
    positions = torch.arange(1.0, len(states) + 1, device=states.device) + skipped
    return positions @ states / positions.sum()


POOLS: dict[str, Callable[[Tensor, int], Tensor]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, _: states.amax(dim=0),
    "mean": lambda states, _: states.mean(dim=0),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(dim=0) / len(states) ** 0.5,
    "weightedmean": _weighted_mean,
    "lasttoken": lambda states, _: states[-1],
}


class Pooling(nn.Module):
    def __init__(self, encoding: Encoding, tokenizer: Any) -> None:
        super().__init__()
        self.encoding = encoding
        self.layers = nn.Sequential(*map(_layer, encoding.layers))
        self.skipped = 0
        if encoding.prompt and not encoding.include_prompt:
            ids = tokenizer(encoding.prompt)["input_ids"]
            self.skipped = len(ids) - 1 if ids[-1] in tokenizer.all_special_ids else len(ids)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        kept = [states[min(self.skipped, len(states) - 1) :] for states in texts]
        pooled = [
            torch.stack([POOLS[mode](states, self.skipped) for states in kept])
            for mode in self.encoding.modes
        ]
        return self.layers(torch.cat(pooled, dim=1))[:, : self.encoding.dimensions]


class Normalize(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors)


class Dense(nn.Module):
    def __init__(self, module: Module) -> None:
        super().__init__()
        settings = module.settings
        inputs, outputs = settings["in_features"], settings["out_features"]
        self.linear = nn.Linear(inputs, outputs, bias=settings.get("bias", True))
        name = settings.get("activation_function", "torch.nn.Tanh")
        activation = getattr(nn, name.rpartition(".")[2], None)
        if not name.startswith("torch.nn.") or not isinstance(activation, type):
            raise harness.UserError(
                f"{module.folder} has the activation {name}, which is not of torch.nn. {ADVICE}"
            )
        self.activation = activation()
        self.residual: nn.Module | None = None
        if settings.get("use_residual"):
            same = inputs == outputs
            self.residual = nn.Identity() if same else nn.Linear(inputs, outputs, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:
        if vectors.shape[1] != self.linear.in_features:
            raise harness.UserError(
                f"The dense layer takes {self.linear.in_features} dimensions, but pooling gives "
                f"{vectors.shape[1]}. Leave `pooling` to the checkpoint."
            )
        outputs = self.activation(self.linear(vectors))
        return outputs if self.residual is None else outputs + self.residual(vectors)


def _layer(module: Module) -> nn.Module:
    if module.kind == "Normalize":
        return Normalize()
    if module.kind == "Dropout":
        return nn.Identity()
    path = first_file(module.folder, WEIGHTS)
    assert path is not None
    with load_errors(module.folder, KeyError, RuntimeError):
        layer: nn.Module
        if module.kind == "Dense":
            layer = Dense(module)
        else:
            layer = nn.Sequential()
            layer.add_module("norm", nn.LayerNorm(module.settings["dimension"]))
        safe = path.suffix == ".safetensors"
        layer.load_state_dict(
            load_file(path) if safe else torch.load(path, "cpu", weights_only=True)
        )
    return layer
