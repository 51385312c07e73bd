"""Sequence packing for the BERT family on a CPU, which leaves its outputs as they are.

A batch is concatenated into one sequence, with no padding, and attention is kept within each
text. Where the head reads the first token alone, the last layer is computed for that alone.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from .loading import first_position
from .tokens import Row

FAMILY = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
ATTENTION = "harness_packed"
# Packing relies on the library's internals, so any other version gets plain batches.
TESTED_VERSIONS = ("5.4", "5.27")


def can_pack(model: Any) -> bool:
    return (
        ".".join(transformers.__version__.split(".")[:2]) in TESTED_VERSIONS
        and model.device.type == "cpu"
        and model.config.model_type in FAMILY
        and type(model).__module__.startswith("transformers.models.")
        and not getattr(model.config, "is_decoder", False)
        and not getattr(model.config, "chunk_size_feed_forward", 0)
    )


def pack_model(model: Any, first_token_only: bool) -> None:
    """From now on `model` takes `packed_inputs`. Its weights and their names do not change."""
    transformers.AttentionInterface.register(ATTENTION, _attend)
    model.config._attn_implementation = ATTENTION
    if first_token_only:
        distilled = model.config.model_type == "distilbert"
        body = model.base_model
        last = (body.transformer if distilled else body.encoder).layer[-1]
        last.forward = partial(_last_distilbert_layer if distilled else _last_bert_layer, last)


def packed_inputs(model: Any, rows: Sequence[Row]) -> dict[str, Any]:
    first = first_position(model)
    columns = {
        "input_ids": [row.ids for row in rows],
        "position_ids": [_positions(row, first) for row in rows],
        "token_type_ids": [row.types for row in rows if row.types is not None],
    }
    inputs = {
        name: torch.from_numpy(np.concatenate(parts)).long()[None]
        for name, parts in columns.items()
        if parts
    }
    return {**inputs, "text_lengths": [len(row) for row in rows]}


def _positions(row: Row, first: int) -> Any:
    if not first:
        return np.arange(len(row))
    counted = row.ids != first - 1  # A text can spell out the padding token, which has no position.
    return counted.cumsum() * counted + first - 1


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    text_lengths: list[int],
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    """Takes (1, heads, tokens, size), and gives (1, tokens, heads, size)."""
    by_token = (part.squeeze(0).transpose(0, 1) for part in (query, key, value))
    return _within_texts(*by_token, lengths=text_lengths, dropout=dropout)[None], None


def _within_texts(*parts: Tensor, lengths: list[int], dropout: float) -> Tensor:
    """Attention over (tokens, heads, size), with a query for each token or for each text."""
    query, key, value = parts
    runs = [(len(list(same)), length) for length, same in groupby(lengths)]
    counts = [count for count, _ in runs]
    tokens = [count * length for count, length in runs]
    queries = query.split(tokens if len(query) == len(key) else counts)
    outputs = []
    for count, *run in zip(counts, queries, key.split(tokens), value.split(tokens), strict=True):
        q, k, v = (part.unflatten(0, (count, -1)).transpose(1, 2) for part in run)
        attended = torch.nn.functional.scaled_dot_product_attention(q, k, v, dropout_p=dropout)
        outputs.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)


def _attend_from_first(
    attention: Any, projections: Sequence[Any], hidden: Tensor, lengths: list[int]
) -> tuple[Tensor, Tensor]:
    """Each text's first hidden state and its attention output, both as (texts, 1, width)."""
    states = hidden.squeeze(0)
    first = states[[0, *accumulate(lengths[:-1])]]
    parts = (
        project(source).unflatten(1, (-1, attention.attention_head_size))
        for project, source in zip(projections, (first, states, states), strict=True)
    )
    dropout = attention.dropout.p if attention.training else 0.0
    attended = _within_texts(*parts, lengths=lengths, dropout=dropout)
    return first[:, None], attended.flatten(1)[:, None]


def _last_bert_layer(
    layer: Any, hidden: Tensor, *_: Any, text_lengths: list[int], **__: Any
) -> Tensor:
    attention = layer.attention.self
    projections = (attention.query, attention.key, attention.value)
    first, attended = _attend_from_first(attention, projections, hidden, text_lengths)
    return layer.feed_forward_chunk(layer.attention.output(attended, first))


def _last_distilbert_layer(
    layer: Any, hidden: Tensor, *_: Any, text_lengths: list[int], **__: Any
) -> Tensor:
    attention = layer.attention
    projections = (attention.q_lin, attention.k_lin, attention.v_lin)
    first, attended = _attend_from_first(attention, projections, hidden, text_lengths)
    first = layer.sa_layer_norm(attention.out_lin(attended) + first)
    return layer.output_layer_norm(layer.ffn(first) + first)
