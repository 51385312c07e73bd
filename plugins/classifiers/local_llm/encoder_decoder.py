"""An encoder-decoder encodes each prompt once. T5 then decodes all the labels as one tree."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

import harness

from ..transformers.tokens import Row
from .scoring import Scorer
from .tree import LabelTree

TREE_TYPES = ("mt5", "t5")


class EncoderDecoder(Scorer):
    @cached_property
    def start(self) -> int:
        for source in (self.model.config, self.model.generation_config):
            if (token := getattr(source, "decoder_start_token_id", None)) is not None:
                return int(token)
        raise harness.UserError(
            "The model does not say how its answers start. Set `decoder_start_token_id` in its "
            "config.json."
        )

    def sizes(self, rows: Sequence[Row], tree: LabelTree) -> list[int]:
        return [len(row) + len(tree.nodes) for row in rows]

    def score(self, rows: Sequence[Row], tree: LabelTree) -> Tensor:
        if self.is_standard(TREE_TYPES):
            return self._as_tree(rows, tree)
        return torch.cat([self._plainly(row, tree) for row in rows])

    def _as_tree(self, rows: Sequence[Row], tree: LabelTree) -> Tensor:
        prompts = [self.tensor(row.ids) for row in rows]
        depths = self.tensor(tree.depths)

        def by_depth(module: Any, inputs: Any, bias: Tensor) -> Tensor:
            # T5 takes no position ids: its bias for each pair of tokens goes by their order.
            return bias[depths][:, depths]

        table = self.model.decoder.block[0].layer[0].SelfAttention.relative_attention_bias
        with table.register_forward_hook(by_depth):
            logits = self.model(
                input_ids=pad_sequence(prompts, batch_first=True),
                attention_mask=pad_sequence(list(map(torch.ones_like, prompts)), batch_first=True),
                decoder_input_ids=self.tensor([[self.start, *tree.tokens]] * len(rows)),
                decoder_attention_mask=self.additive(tree.visible),
                use_cache=False,
            ).logits
        return self.at_edges(logits, tree)

    def _plainly(self, row: Row, tree: LabelTree) -> Tensor:
        encoded = self.model.get_encoder()(input_ids=self.tensor([row.ids]))

        def forward(leaves: Tensor) -> Tensor:
            states = encoded.last_hidden_state.expand(len(leaves), -1, -1)
            return self.model(
                encoder_outputs=type(encoded)(last_hidden_state=states),
                decoder_input_ids=torch.nn.functional.pad(leaves, (1, 0), value=self.start),
                use_cache=False,
            ).logits

        return self.leaf_by_leaf(tree, len(row), forward)
