"""The network above the embeddings. Padding reaches neither the LSTM's states nor attention."""

import torch
from torch import Tensor, nn


class Network(nn.Module):
    def __init__(self, embedding_size: int, hidden: int, classes: int) -> None:
        super().__init__()
        # Two plain LSTMs run as fused kernels; one bidirectional LSTM on packed rows does not.
        self.forwards = nn.LSTM(embedding_size, hidden)
        self.backwards = nn.LSTM(embedding_size, hidden)
        self.attention = nn.Linear(hidden, 1, bias=False)
        self.output = nn.Linear(hidden, classes)
        flat = nn.utils.parameters_to_vector(self.parameters()).detach()
        nn.utils.vector_to_parameters(flat, self.parameters())
        self.values = flat.numpy()
        """Every parameter is a view of this, so one update, or one copy, covers them all."""

    def forward(
        self, embedded: Tensor, lengths: Tensor, dropout_mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Class scores and attention, from (position, text, dimension)."""
        width, count, _ = embedded.shape
        positions = torch.arange(width)[:, None]
        padding = positions >= lengths
        mirrored = torch.where(padding, positions, lengths - 1 - positions)
        mirror = (mirrored * count + torch.arange(count)).flatten()
        backwards = _reordered(self.backwards(_reordered(embedded, mirror))[0], mirror)
        states = self.forwards(embedded)[0] + backwards
        energy = self.attention(states.tanh()).squeeze(2)
        attention = energy.masked_fill(padding, -torch.inf).softmax(dim=0)
        sentence = (attention[:, :, None] * states).sum(dim=0).tanh()
        return self.output(sentence if dropout_mask is None else sentence * dropout_mask), attention


def _reordered(values: Tensor, order: Tensor) -> Tensor:
    return values.flatten(0, 1).index_select(0, order).view(values.shape)
