"""Word attributions: gradient x input, for one forward and one backward pass.

Plain gradients through attention weights and normalisation are mostly noise, so both are held
constant, after Ali et al. (2022), "XAI for Transformers". The model's outputs do not change.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

import harness

from ..features.tokens import PATTERNS
from .loading import quiet
from .network import Network
from .tokens import Row

METHOD = "gradient x input"
NORMS = re.compile("LayerNorm|RMSNorm")
GATES = (".gate_proj", ".wi_0")
SOFTMAXES = (torch.softmax, Tensor.softmax, torch.nn.functional.softmax)

Target = Callable[[Tensor, list[int]], Tensor]


def explain(
    network: Network,
    texts: Sequence[str],
    head: Callable[[Tensor], Tensor] = lambda logits: logits,
    prefix: str = "",
) -> list[harness.Explanation] | None:
    """Attributions of the predicted label's margin over the runner-up."""
    if not network.reader.tokenizer.is_fast:
        return None  # It gives no character offsets.
    rows = network.reader.rows([prefix + text for text in texts], spans=True)
    scores = token_scores(network, rows, lambda outputs, _: _margin(head(outputs)))
    return [
        by_word(text, [(row, values)], len(prefix))
        for text, row, values in zip(texts, rows, scores, strict=True)
    ]


def _margin(logits: Tensor) -> Tensor:
    best = logits.topk(2).values
    return best[:, 0] - best[:, 1]


@quiet()
def token_scores(network: Network, rows: Sequence[Row], target: Target) -> list[list[float]]:
    """`target` takes a batch's outputs and its positions in `rows`, and gives a number a row."""
    with torch.enable_grad(), _attribution_hooks(network) as embedded:
        return network.within_memory(partial(_token_scores, network, rows, target, embedded))


def _token_scores(
    network: Network, rows: Sequence[Row], target: Target, embedded: list[Tensor]
) -> list[list[float]]:
    scores: dict[int, list[float]] = {}
    with _ConstantAttention():
        for batch in network.batches(rows):
            embedded.clear()
            members = [rows[at] for at in batch]
            total = target(network.forward(members), batch).sum()
            (gradient,) = torch.autograd.grad(total, embedded[0])
            values = (gradient.float() * embedded[0].detach()).sum(dim=-1).cpu()
            if getattr(network.model.config, "model_type", None) == "xlnet":
                values = values.T  # It puts the tokens before the texts.
            for at, text in zip(batch, network.by_text(values, members), strict=True):
                scores[at] = text.tolist()
    return [scores[at] for at in range(len(rows))]


def by_word(
    text: str, passes: Sequence[tuple[Row, Sequence[float]]], offset: int = 0
) -> harness.Explanation:
    """The text's words as they were written, up to where the text was truncated."""
    pieces = [
        (end - 1 - offset, score)
        for row, scores in passes
        for (_, end), score in zip(row.spans or (), scores, strict=True)
        if end > offset
    ]
    read = max((last for last, _ in pieces), default=-1)
    found = takewhile(lambda word: word.start() <= read, PATTERNS["words"].finditer(text))
    words = [word for word in found if not word[0].isspace()]
    starts = [word.start() for word in words]
    sums = [0.0] * len(words)
    for last, score in pieces:
        if (at := bisect_right(starts, last) - 1) >= 0:
            sums[at] += score
    return harness.Explanation(METHOD, [word[0] for word in words], sums)


@contextmanager
def _attribution_hooks(network: Network) -> Iterator[list[Tensor]]:
    """Records each pass's token embeddings, and holds norms' scales and MLPs' gates constant."""
    embedded: list[Tensor] = []

    def keep(module: Any, inputs: Any, output: Tensor) -> Tensor:
        embedded.append(output.detach().requires_grad_())
        return embedded[-1]

    table = network.model.get_input_embeddings().weight
    with ExitStack() as hooks:
        for name, module in network.modules.named_modules():
            if isinstance(module, torch.nn.Embedding) and module.weight is table:
                hooks.enter_context(module.register_forward_hook(keep))
            elif any(NORMS.search(kind.__name__) for kind in type(module).__mro__):
                hooks.enter_context(module.register_forward_hook(_constant_scale))
            elif name.endswith(GATES):
                hooks.enter_context(module.register_forward_hook(lambda _, __, out: out.detach()))
        yield embedded


class _ConstantAttention(TorchFunctionMode):
    """Detaches attention weights where they are computed, whatever the projections are named."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is torch.nn.functional.scaled_dot_product_attention:
            args = (*(part.detach() for part in args[:2]), *args[2:])
        output = func(*args, **kwargs or {})
        return output.detach() if func in SOFTMAXES else output


def _constant_scale(norm: Any, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    """Each architecture writes its own LayerNorm or RMSNorm, so it is probed for what it does."""
    if len(inputs) != 1:
        return output  # A gated norm, or one that is conditioned on something else.
    values = inputs[0]
    ones = values.new_ones((1,) * (values.ndim - 1) + values.shape[-1:])
    signs = (-ones).cumprod(dim=-1)  # Mean 0 and variance 1, so that it is only multiplied.
    bias = norm.forward(0 * ones)
    gain = (norm.forward(signs) - bias) * signs
    if (norm.forward(ones) - bias).abs().sum() < gain.abs().sum() / 2:  # It subtracts the mean.
        values = values - values.mean(dim=-1, keepdim=True)
    epsilon = getattr(norm, "eps", None) or getattr(norm, "variance_epsilon", 1e-6)
    scale = (values.detach().float().square().mean(dim=-1, keepdim=True) + epsilon).rsqrt()
    linear = (values * scale * gain).to(output.dtype)
    return output.detach() + (linear - linear.detach())
