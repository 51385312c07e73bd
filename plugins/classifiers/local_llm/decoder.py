"""A decoder reads the prompts' shared prefix once, then many texts and their labels in one pass.

Each text and its label tree are a branch off the prefix. An attention mask keeps the branches
apart, and each token has the position that it would have in a sequence of its own (tree
attention: Miao et al. 2024, arXiv:2305.09781).
"""

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from scipy.linalg import block_diag
from torch import Tensor

from ..transformers.options import ModelOptions
from ..transformers.tokens import Row
from .scoring import Scorer
from .tree import LabelTree

# These know a token's place from `position_ids` alone, and mix tokens only by attention.
TREE_TYPES = (
    "gemma", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral", "olmo2",
    "phi", "phi3", "qwen2", "qwen3", "smollm3",
)  # fmt: skip


def shared_length(first: NDArray[Any], second: NDArray[Any]) -> int:
    length = min(len(first), len(second))
    return int(np.cumprod(first[:length] == second[:length]).sum())


class Decoder(Scorer):
    def __init__(self, model: Any, tokenizer: Any, options: ModelOptions) -> None:
        super().__init__(model, tokenizer, options)
        self.prefix: NDArray[Any] = np.empty(0, np.int32)
        # A batch is one sequence here, so its attention grows with the square of its size.
        self.budget //= 4

    def share(self, prefix: NDArray[Any]) -> None:
        """Set the tokens that most prompts start with. Any other prompt still scores the same."""
        if not np.array_equal(prefix, self.prefix):
            self.prefix = prefix
            self.__dict__.pop("_prefix_states", None)

    def sizes(self, rows: Sequence[Row], tree: LabelTree) -> list[int]:
        return [len(row) - self._shared(row) + len(tree.tokens) for row in rows]

    def score(self, rows: Sequence[Row], tree: LabelTree) -> Tensor:
        if self._tree_is_exact(max(len(self.prefix), *map(len, rows)) + int(tree.depths.max())):
            return self._as_tree(rows, tree)
        return torch.cat([self._plainly(row, tree) for row in rows])

    def _tree_is_exact(self, length: int) -> bool:
        config = self.model.config
        rope = getattr(config, "rope_parameters", None) or {}
        # LongRoPE changes every position's encoding once a sequence passes this length.
        if (
            rope.get("rope_type") == "longrope"
            and length > rope["original_max_position_embeddings"]
        ):
            return False
        causal = not getattr(config, "use_bidirectional_attention", False)
        return causal and self.is_standard(TREE_TYPES)

    def _shared(self, row: Row) -> int:
        # The last token is always read, since the labels' first tokens are predicted there.
        return shared_length(self.prefix, row.ids[:-1])

    @cached_property
    def _prefix_states(self) -> list[tuple[Tensor, Tensor]]:
        """Each layer's keys and values. A cache made without a config keeps all of them."""
        cache = transformers.DynamicCache()
        if len(self.prefix):
            self.model.base_model(self.tensor([self.prefix]), cache=cache, use_cache=True)
        return [(layer.keys, layer.values) for layer in cache.layers]

    def _as_tree(self, rows: Sequence[Row], tree: LabelTree) -> Tensor:
        ids: list[int] = []
        positions: list[int] = []
        nodes: list[int] = []
        to_prefix, within = [], []
        for row in rows:
            shared = self._shared(row)
            size = len(row) - shared + len(tree.tokens)
            ids += [*row.ids[shared:], *tree.tokens]
            positions += [*range(shared, len(row) - 1), *(len(row) - 1 + tree.depths)]
            nodes += range(len(ids) - len(tree.nodes), len(ids))
            to_prefix.append(np.tile(np.arange(len(self.prefix)) < shared, (size, 1)))
            within.append(np.tri(size, dtype=bool))
            within[-1][-len(tree.nodes) :, -len(tree.nodes) :] = tree.visible
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(self._prefix_states):
            cache.update(keys, values, layer)
        visible = np.hstack([np.vstack(to_prefix), block_diag(*within)])
        logits = self.model(
            input_ids=self.tensor([ids]),
            position_ids=self.tensor([positions]),
            attention_mask=self._masks(visible, np.array(positions)),
            cache=cache,
            use_cache=True,
            logits_to_keep=self.tensor(nodes),
        ).logits
        return self.at_edges(logits[0].unflatten(0, (len(rows), -1)), tree)

    def _masks(self, visible: NDArray[Any], positions: NDArray[Any]) -> Tensor | dict[str, Tensor]:
        config = self.model.config
        if not (window := getattr(config, "sliding_window", None)):
            return self.additive(visible)
        keys = np.concatenate([np.arange(len(self.prefix)), positions])
        sliding = self.additive(visible & (keys > positions[:, None] - window))
        if config.model_type in ("mistral", "phi3"):
            return sliding
        if getattr(config, "layer_types", None):
            return {"full_attention": self.additive(visible), "sliding_attention": sliding}
        return self.additive(visible)

    def _plainly(self, row: Row, tree: LabelTree) -> Tensor:
        kept = int(tree.depths.max()) + 1
        takes = inspect.signature(self.model.forward).parameters
        settings = {"logits_to_keep": kept} if "logits_to_keep" in takes else {}

        def forward(leaves: Tensor) -> Tensor:
            ids = torch.cat([self.tensor(row.ids).expand(len(leaves), -1), leaves], dim=1)
            return self.model(input_ids=ids, use_cache=False, **settings).logits[:, -kept:].clone()

        return self.leaf_by_leaf(tree, len(row), forward)
