"""What a user would write without the harness: plain ports of the published recipes."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

SIGNS = {"negative": -1, "neutral": 0, "positive": 1}


class DictPerceptron:
    """The sign perceptron as a loop over dictionaries. Labels are -1, 0 and 1."""

    def __init__(self, epochs: int = 5, seed: int = 0) -> None:
        self.epochs, self.random = epochs, random.Random(seed)
        self.weights: dict[str, float] = {}

    def fit(self, texts: Sequence[str], signs: Sequence[int]) -> "DictPerceptron":
        rows = [(Counter(text.split(" ")), sign) for text, sign in zip(texts, signs, strict=True)]
        for _ in range(self.epochs):
            self.random.shuffle(rows)
            for counts, sign in rows:
                if sign and self._sign(counts) != sign:
                    for token, count in counts.items():
                        self.weights[token] = self.weights.get(token, 0) + sign * count
        return self

    def _sign(self, counts: Counter[str]) -> int:
        score = 0.0
        for token, count in counts.items():
            score += self.weights.get(token, 0) * count
        return (score > 0) - (score < 0)

    def predict(self, texts: Sequence[str]) -> list[int]:
        return [self._sign(Counter(text.split(" "))) for text in texts]


class PortedBiLSTM:
    """The Kaggle notebook's network as it stands: a table of 50,002 rows, every text padded to
    32 tokens, and plain Adam. Its vocabulary is the training set's."""

    WORDS, TOKENS, BATCH = 50_000, 32, 32

    def __init__(self, epochs: int = 2, seed: int = 0) -> None:
        self.epochs, self.seed = epochs, seed

    def fit(self, texts: Sequence[str], labels: Sequence[str]) -> "PortedBiLSTM":
        import torch

        torch.manual_seed(self.seed)
        counts = Counter(word for text in texts for word in text.lower().split())
        self.ids = {word: n for n, (word, _) in enumerate(counts.most_common(self.WORDS), 2)}
        self.classes_ = sorted(set(labels))
        self.layers = self._new_layers()
        inputs, targets = self._encode(texts), torch.tensor(list(map(self.classes_.index, labels)))
        optimiser = torch.optim.Adam(self.layers.parameters(), lr=1e-3)
        for _ in range(self.epochs):
            for rows in torch.randperm(len(texts)).split(self.BATCH):
                optimiser.zero_grad()
                scores = self._scores(inputs[rows])
                torch.nn.functional.cross_entropy(scores, targets[rows]).backward()
                torch.nn.utils.clip_grad_norm_(self.layers.parameters(), 1.0)
                optimiser.step()
        self.layers.eval()
        return self

    def _new_layers(self) -> Any:
        from torch import nn

        table = nn.Embedding(self.WORDS + 2, 128)
        nn.init.uniform_(table.weight, -1, 1)
        return nn.ModuleDict(
            {
                "table": table,
                "lstm": nn.LSTM(128, 64, batch_first=True, bidirectional=True),
                "attention": nn.Linear(64, 1, bias=False),
                "dropout": nn.Dropout(0.5),
                "output": nn.Linear(64, len(self.classes_)),
            }
        )

    def _encode(self, texts: Sequence[str]) -> Any:
        import torch

        rows = [[self.ids.get(word, 1) for word in text.lower().split()] for text in texts]
        return torch.tensor([(row + [0] * self.TOKENS)[: self.TOKENS] for row in rows])

    def _scores(self, inputs: Any) -> Any:
        layers = self.layers
        onwards, backwards = layers["lstm"](layers["table"](inputs))[0].chunk(2, dim=2)
        states = onwards + backwards
        attention = layers["attention"](states.tanh()).softmax(dim=1)
        return layers["output"](layers["dropout"]((attention * states).sum(dim=1).tanh()))

    def predict_proba(self, texts: Sequence[str]) -> Any:
        import torch

        with torch.no_grad():
            scores = [self._scores(batch) for batch in self._encode(texts).split(256)]
        return torch.cat(scores).softmax(dim=1).numpy()

    def predict(self, texts: Sequence[str]) -> list[str]:
        return [self.classes_[best] for best in self.predict_proba(texts).argmax(axis=1)]
