"""The recurrent cell and its readout, run over many texts at once."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .lexicon import ROLES, UNLISTED
from .tokens import tokenise
from .weights import Cell, Weights

Floats = NDArray[np.float64]

STATE = ("positive", "negative", "negation", "intensity")
_HEDGE = ROLES.index("hedge")
_BATCH_TOKENS = 200_000
# The state decays at every step, so a token this far from the end weighs less than float rounding.
_HORIZON = 2_000


@dataclass(frozen=True)
class Trace:
    """One text, token by token. The contributions and the bias add up to the logit."""

    tokens: list[str]
    states: Floats
    contributions: Floats
    logit: float


def logits(weights: Weights, texts: Sequence[str]) -> Floats:
    """The log-odds that each text is positive."""
    scores = [_read_out(weights, _final_states(weights, b)) for b in _batches(weights, texts)]
    return np.concatenate([np.empty(0), *scores])


def trace(weights: Weights, text: str) -> Trace:
    """Run one text, keeping the state after every token."""
    words = tokenise(text)
    rows, ends = weights.lexicon.match(words)
    tokens = [" ".join(words[start:end]) for start, end in itertools.pairwise([0, *ends])]
    embedded = weights.lexicon.table[[UNLISTED, *rows]].T
    states = np.zeros((len(STATE), len(rows) + 1))
    for at in range(1, len(rows) + 1):
        states[:, at] = _step(
            weights.cell, states[:, at - 1], embedded[:, at], embedded[_HEDGE, at - 1]
        )
    contributions = _contributions(weights, states, embedded[:, 1:])
    return Trace(tokens, states[:, 1:].T, contributions, float(_read_out(weights, states[:, -1])))


def _batches(weights: Weights, texts: Sequence[str]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    size = 0
    for text in texts:
        rows = weights.lexicon.match(tokenise(text))[0][-_HORIZON:]
        batch.append(rows)
        size += len(rows) + 1
        if size >= _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _final_states(weights: Weights, batch: list[list[int]]) -> Floats:
    """Longest text first, the texts still running are always a prefix: nothing is padded."""
    lengths = np.array([len(rows) for rows in batch])
    flat = np.fromiter(itertools.chain.from_iterable(batch), dtype=np.intp)
    order = np.argsort(-lengths, kind="stable")
    starts = (np.cumsum(lengths) - lengths)[order]
    still_running = len(batch) - np.cumsum(np.bincount(lengths))[:-1]
    state = np.zeros((len(STATE), len(batch)))
    hedge = np.zeros(len(batch))
    for at, count in enumerate(still_running):
        token = weights.lexicon.table[flat[starts[:count] + at]].T
        state[:, :count] = _step(weights.cell, state[:, :count], token, hedge[:count])
        hedge = token[_HEDGE]
    return state[:, np.argsort(order)]


def _kept(cell: Cell, token: Floats) -> Floats:
    """The share of the accumulators that survives a token."""
    contrast: Floats = token[ROLES.index("contrast")]
    return cell.memory_decay * (1 - (1 - cell.contrast_keep) * contrast)


def _step(cell: Cell, state: Floats, token: Floats, last_hedge: Floats) -> tuple[Floats, ...]:
    positive, negative, negation, intensity = state
    praise, blame, negator, intensifier, _, hedge = token
    kept = _kept(cell, token)
    gain = (1 + intensity) * (1 - cell.hedge_damping * last_hedge)
    to_positive = (1 - negation) * praise + negation * cell.negative_to_positive * blame
    to_negative = (1 - negation) * blame + negation * cell.positive_to_negative * praise
    return (
        kept * positive + gain * to_positive,
        kept * negative + gain * to_negative,
        np.clip(cell.negation_decay * negation + negator - cell.hedge_cancel * hedge, 0, 1),
        np.clip(cell.intensity_decay * intensity + intensifier, 0, 1),
    )


def _read_out(weights: Weights, state: Floats) -> Floats:
    logit: Floats = weights.output @ np.maximum(weights.hidden @ state, 0) + weights.bias
    return logit


def _contributions(weights: Weights, states: Floats, embedded: Floats) -> Floats:
    """Share out the logit exactly: the readout is linear once it is known which units fire."""
    final = states[:, -1]
    gradient = (weights.output * (weights.hidden @ final > 0)) @ weights.hidden
    kept = _kept(weights.cell, embedded)
    added = states[:2, 1:] - kept * states[:2, :-1]
    surviving = np.append(np.cumprod(kept[::-1])[::-1], 1)[1:]
    contributions: Floats = gradient[:2] @ added * surviving
    # A gate left open is charged to the last word that opened it.
    for gate, role in (("negation", "negator"), ("intensity", "intensifier")):
        openers = np.flatnonzero(embedded[ROLES.index(role)])
        contributions[openers[-1:]] += gradient[STATE.index(gate)] * final[STATE.index(gate)]
    return contributions
