"""The labels' tokens as a prefix tree, and the probabilities that follow from it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]


def distinguishing(answers: Sequence[Tokens]) -> list[Tokens]:
    """Each answer as far as the token that sets it apart from all the others."""
    shared = Counter(answer[:end] for answer in answers for end in range(1, len(answer) + 1))
    return [
        answer[: 1 + sum(shared[answer[:end]] > 1 for end in range(1, len(answer)))]
        for answer in answers
    ]


class LabelTree:
    """A node is a prefix that a model reads, and an edge is a token that may come next.

    Node 0 is the empty prefix, which stands for the prompt's last token.
    """

    def __init__(self, answers: Sequence[Tokens]) -> None:
        edges = sorted({answer[:end] for answer in answers for end in range(1, len(answer) + 1)})
        self.nodes = sorted({edge[:-1] for edge in edges})
        number = {node: place for place, node in enumerate(self.nodes)}
        self.tokens = [node[-1] for node in self.nodes[1:]]
        self.depths = np.array([len(node) for node in self.nodes])
        self.edge_nodes = np.array([number[edge[:-1]] for edge in edges])
        self.edge_tokens = np.array([edge[-1] for edge in edges])
        self.visible = _starts_with(self.nodes, self.nodes)
        """The attention mask: a node sees itself and its ancestors."""
        self.paths = _starts_with(answers, edges)
        """For each answer, its edges."""
        self.leaves = [self.nodes[node] for node in np.flatnonzero(self.visible.sum(axis=0) == 1)]
        self.node_leaves = _starts_with(self.leaves, self.nodes).argmax(axis=0)
        """For each node, a leaf at or below it."""

    def log_likelihoods(self, edges: NDArray[Any]) -> NDArray[Any]:
        """From the edges' log probabilities, a row for each text, to those of the answers."""
        return edges.astype(np.float64) @ self.paths.T

    def probabilities(self, edges: NDArray[Any]) -> NDArray[Any]:
        """Each answer's likelihood under constrained decoding (Willard and Louf 2023,
        arXiv:2307.09702): at every step, the tokens that lead to a label share all the probability.

        A token with no alternative thus costs nothing, so a label's length does not count.
        """
        totals = np.full((len(self.nodes), len(edges)), -np.inf)
        np.logaddexp.at(totals, self.edge_nodes, edges.T.astype(np.float64))
        return np.exp(self.log_likelihoods(edges - totals[self.edge_nodes].T))


def _starts_with(sequences: Sequence[Tokens], prefixes: Sequence[Tokens]) -> NDArray[np.bool_]:
    column = {prefix: place for place, prefix in enumerate(prefixes)}
    found = np.zeros((len(sequences), len(prefixes)), bool)
    for row, sequence in enumerate(sequences):
        starts = (sequence[:end] for end in range(len(sequence) + 1))
        found[row, [column[start] for start in starts if start in column]] = True
    return found
