"""The log probability of every edge of the label tree, after each prompt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..transformers.loading import quiet
from ..transformers.network import Network
from ..transformers.tokens import Row, batches
from .tree import LabelTree


class Scorer(Network):
    """What decoders and encoder-decoders share. Each gives `sizes` and `score`."""

    def sizes(self, rows: Sequence[Row], tree: LabelTree) -> list[int]:
        """What each row takes of a batch's budget of tokens."""
        raise NotImplementedError

    def score(self, rows: Sequence[Row], tree: LabelTree) -> Tensor:
        """The log probabilities for one batch, as (rows, edges)."""
        raise NotImplementedError

    @quiet()
    def edges(self, rows: Sequence[Row], tree: LabelTree) -> NDArray[Any]:
        """A row of log probabilities for each prompt, and a column for each edge."""
        sizes, padded = self.sizes(rows, tree), self.model.config.is_encoder_decoder

        def compute() -> NDArray[Any]:
            found = np.empty((len(rows), len(tree.edge_nodes)), np.float32)
            for batch in batches(sizes, [None] * len(rows), self.budget, padded):
                self._latest = [rows[at] for at in batch]
                found[batch] = self.score(self._latest, tree).cpu().numpy()
            return found

        with torch.inference_mode():
            return self.within_memory(compute)

    def tensor(self, ids: Any) -> Tensor:
        return torch.as_tensor(np.asarray(ids, np.int64), device=self.device)

    def additive(self, visible: NDArray[np.bool_]) -> Tensor:
        """A mask of (queries, keys) in the form that eager and fused attention both take."""
        mask = torch.zeros(visible.shape, dtype=self.model.dtype, device=self.device)
        hidden = torch.from_numpy(~visible).to(self.device)
        return mask.masked_fill(hidden, torch.finfo(mask.dtype).min)[None, None]

    def at_edges(self, logits: Tensor, tree: LabelTree) -> Tensor:
        """From logits of (rows, nodes, vocabulary) to log probabilities of (rows, edges)."""
        nodes, tokens = self.tensor(tree.edge_nodes), self.tensor(tree.edge_tokens)
        logits = logits.float()
        return logits[:, nodes, tokens] - logits.logsumexp(dim=2)[:, nodes]

    def leaf_by_leaf(self, tree: LabelTree, shared: int, forward: Any) -> Tensor:
        """One prompt's edges from plain batches, with a sequence for each leaf of the tree.

        `forward` takes the leaves' tokens, and returns the logits before and after each token.
        Padding comes last, where causal attention never sees it.
        """
        width = int(tree.depths.max())
        leaves = self.tensor([leaf + (0,) * (width - len(leaf)) for leaf in tree.leaves])
        step = max(1, self.budget // (shared + width))
        logits = torch.cat([forward(part) for part in leaves.split(step)])
        return self.at_edges(
            logits[self.tensor(tree.node_leaves), self.tensor(tree.depths)][None], tree
        )

    def is_standard(self, model_types: Sequence[str]) -> bool:
        """Whether it is the library's own model of one of these types, and takes any mask."""
        return (
            self.model.config.model_type in model_types
            and type(self.model).__module__.startswith("transformers.models.")
            and self.model.config._attn_implementation in ("eager", "sdpa")
        )
