"""The attention BiLSTM as a classifier."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy

import harness

from ..features.attribution import Pieces
from ..features.tokens import Array, Runs, Vocabulary, split_tokens, split_words
from ..training.adam import Adam
from ..training.batches import batch_size_for, bucketed_batches
from ..training.epochs import Training, dev_scores, log_softmax
from ..training.state import read_state, write_state
from ..training.targets import Targets, widened
from . import AblstmOptions
from .batches import UNKNOWN_ROW, Encoded
from .network import Network

# Batches whose rows are sorted by norm together.
BUCKET = 20


class Ablstm(harness.Classifier[AblstmOptions]):
    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        options, targets = self.options, Targets.of(train, self.labels)
        tokens = self._tokens(train.texts)
        self.classes = targets.classes
        self.vocabulary = Vocabulary.learn(tokens, options.min_count, options.max_words)
        self._initialise(np.random.default_rng(seed))
        optimisers = {
            "network": Adam(self.network.values, options.learning_rate),
            "embeddings": Adam(self.embeddings, options.embedding_learning_rate),
        }
        score_dev = None
        if dev is not None and options.early_stopping:
            dev_texts = self._encode(self._tokens(dev.texts))
            score_dev = partial(self._dev_scores, dev_texts, targets.encode(dev))
        run_epoch = partial(self._epoch, optimisers, self._encode(tokens), targets)
        self.record = Training(optimisers, run_epoch, score_dev, options).run(seed, self.context)

    def _tokens(self, texts: list[str]) -> Runs:
        return split_tokens(split_words(texts), self.options)

    def _encode(self, tokens: Runs) -> Encoded:
        return Encoded.of(tokens, self.vocabulary, self.options.max_tokens)

    def _new_network(self) -> Network:
        return Network(self.options.embedding_size, self.options.hidden, len(self.classes))

    def _initialise(self, random: np.random.Generator) -> None:
        """As torch would, but from a generator that nothing else draws on."""
        self.network = self._new_network()
        limit = self.options.hidden**-0.5
        self.network.values[:] = random.uniform(-limit, limit, len(self.network.values))
        shape = (len(self.vocabulary) + 1, self.options.embedding_size)
        self.embeddings = (2 * random.random(shape, np.float32) - 1) * self.options.embedding_range

    def _dev_scores(self, texts: Encoded, codes: Array) -> dict[str, float]:
        return dev_scores(self._scores(texts), codes)

    def _epoch(
        self,
        optimisers: dict[str, Adam],
        texts: Encoded,
        targets: Targets,
        random: np.random.Generator,
    ) -> float:
        count = len(targets.codes)
        size = self.options.batch_size or batch_size_for(count, largest=256, scale=0.8)
        class_weights = torch.from_numpy(targets.class_weights(self.options.class_weight))
        total = 0.0
        for rows in bucketed_batches(texts.lengths, size, BUCKET, random):
            used, table, scores = self._with_dropout(texts, rows, random)
            codes = torch.from_numpy(targets.codes[rows])
            loss = cross_entropy(scores, codes, class_weights, reduction="sum")
            by_row, *others = torch.autograd.grad(loss / size, [table, *self.network.parameters()])
            flat = torch.cat([gradient.flatten() for gradient in others])
            norm = float(torch.hypot(flat.norm(), by_row.norm()))
            scale = min(1.0, self.options.clip / (norm + 1e-6))
            optimisers["network"].step(flat.numpy() * scale)
            optimisers["embeddings"].step(by_row.numpy() * scale, used)
            total += loss.item()
        return total / count

    def _with_dropout(
        self, texts: Encoded, rows: Array, random: np.random.Generator
    ) -> tuple[Array, torch.Tensor, torch.Tensor]:
        """The embedding rows that a batch uses, a copy of them to differentiate, and its scores."""
        options, ids = self.options, texts.padded(rows)
        ids[random.random(ids.shape) < options.word_dropout] = UNKNOWN_ROW
        used, places = np.unique(ids.ravel(), return_inverse=True)
        table = torch.from_numpy(self.embeddings[used]).requires_grad_()
        embedded = table.index_select(0, torch.from_numpy(places)).view(*ids.shape, -1)
        kept = torch.from_numpy(random.random((len(rows), options.hidden)) >= options.dropout)
        lengths = torch.from_numpy(texts.lengths[rows])
        return used, table, self.network(embedded, lengths, kept / (1 - options.dropout))[0]

    def _forward(self, texts: Encoded) -> Iterator[tuple[Array, Array, Array]]:
        """Each batch's rows, their scores, and their attention by position."""
        for rows in texts.longest_first():
            embedded = torch.from_numpy(self.embeddings.take(texts.padded(rows), axis=0))
            with torch.inference_mode():
                scores, attention = self.network(embedded, torch.from_numpy(texts.lengths[rows]))
            yield rows, scores.numpy(), attention.numpy()

    def _scores(self, texts: Encoded) -> Array:
        scores = np.empty((len(texts.lengths), len(self.classes)))
        for rows, own, _ in self._forward(texts):
            scores[rows] = own
        return scores

    def predict(self, texts: list[str]) -> harness.Output:
        encoded = self._encode(self._tokens(texts))
        probabilities = np.exp(log_softmax(self._scores(encoded)))
        return harness.Output(
            probabilities=widened(probabilities, self.classes, self.labels),
            truncated=encoded.truncated,
        )

    def explain(self, texts: list[str]) -> list[harness.Explanation]:
        tokens, pieces = self._tokens(texts), Pieces.of(split_words(texts), self.options)
        encoded = self._encode(tokens)
        by_token = np.zeros(len(encoded.ids))
        for rows, _, attention in self._forward(encoded):
            position, text = np.nonzero(attention)
            by_token[encoded.starts[rows[text]] + position] = attention[position, text]
        scores = np.zeros(len(pieces.shown))
        scores[pieces.is_token] = by_token[: len(tokens.ids)]
        return pieces.explanations("attention", scores)

    def facts(self) -> harness.Facts:
        return harness.Facts(
            f"A bidirectional LSTM of {self.options.hidden} units each way, with attention, over "
            f"embeddings of {len(self.vocabulary):,} tokens.",
            **self.record,
        )

    def save(self, folder: Path) -> None:
        arrays = {
            "vocabulary": self.vocabulary.to_array(),
            "classes": self.classes,
            "embeddings": self.embeddings,
            "network": self.network.values,
        }
        write_state(folder / "model.npz", arrays, self.record)

    def load(self, folder: Path) -> None:
        arrays, self.record = read_state(folder / "model.npz")
        self.vocabulary = Vocabulary.from_array(arrays["vocabulary"])
        self.classes, self.embeddings = arrays["classes"], arrays["embeddings"]
        self.network = self._new_network()
        self.network.values[:] = arrays["network"]
