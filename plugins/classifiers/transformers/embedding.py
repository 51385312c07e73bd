"""`embedding`: a frozen encoder and a linear head. With its vectors cached, it needs no torch."""

from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

import harness

from ..training.state import read_state, write_state
from ..training.targets import Targets, widened
from .locating import locate
from .options import EmbeddingOptions
from .sentence_modules import encoding_of

if TYPE_CHECKING:
    from .network import Network

STATE = "head.npz"
# Texts in one entry of the cache, which is the most that an interruption loses.
CHUNK = 8192


class Embedding(harness.Classifier[EmbeddingOptions]):
    def __init__(self, options: EmbeddingOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.checkpoint = locate(options, context.fingerprint)
        self.encoding = encoding_of(self.checkpoint.top, options)
        self.key = self._vectors_key()
        # Asked first, so that the time it takes to load the encoder is not put down to the fit.
        key = self.key and harness.digest(self.key, "facts")
        self.encoder = context.shared(key, self._encoder_facts) if key else self._encoder_facts()

    @cached_property
    def network(self) -> "Network":
        from .loading import load_encoder, load_tokenizer, lowercase_first
        from .network import Network
        from .pooling import Pooling

        options, declared = self.options, self.encoding.max_length
        tokenizer = load_tokenizer(self.checkpoint, options)
        if self.encoding.lowercase:
            lowercase_first(tokenizer)
        if declared and options.max_length:
            tokenizer.model_max_length = max(declared, tokenizer.model_max_length)
        elif declared:
            tokenizer.model_max_length = declared
        model = load_encoder(self.checkpoint, options)
        return Network(model, tokenizer, options, Pooling(self.encoding, tokenizer))

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        from .head import choose_c, fit_head

        targets = Targets.of(train, self.labels)
        row_weights = targets.class_weights(self.options.class_weight)[targets.codes].astype(float)
        vectors, _ = self.vectors(train.texts)
        self.context.progress("fitting the head")
        self.c = self.options.C or choose_c(train, vectors, targets.codes, row_weights)
        self.head = fit_head(vectors, targets.codes, row_weights, self.c)
        self.classes = targets.classes

    def predict(self, texts: list[str]) -> harness.Output:
        vectors, truncated = self.vectors(texts)
        probabilities = softmax(vectors @ self.head[:-1] + self.head[-1], axis=1)
        return harness.Output(None, widened(probabilities, self.classes, self.labels), truncated)

    def explain(self, texts: list[str]) -> list[harness.Explanation] | None:
        import torch

        from .attribution import explain

        head = torch.tensor(self.head, dtype=torch.float32, device=self.network.device)
        return explain(
            self.network, texts, lambda v: v @ head[:-1] + head[-1], self.encoding.prompt
        )

    def facts(self) -> harness.Facts:
        chosen = "" if self.options.C else ", chosen within the train split"
        return harness.Facts(
            description=f"Logistic regression (C = {self.c:g}{chosen}) on the "
            f"{len(self.head) - 1:,} dimensions of a frozen encoder.",
            parameters=int(self.encoder["parameters"]) + int(np.count_nonzero(self.head)),
            base_model=self.checkpoint.hub_name,
            device=str(self.encoder["device"]),
            notes=self.checkpoint.notes + self.encoder["notes"].tolist(),
        )

    def save(self, folder: Path) -> None:
        write_state(folder / STATE, {"head": self.head, "classes": self.classes}, self.c)

    def load(self, folder: Path) -> None:
        arrays, self.c = read_state(folder / STATE)
        self.head, self.classes = arrays["head"], arrays["classes"]

    def vectors(self, texts: list[str]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """A vector for each text, and whether the text was truncated."""
        parts = []
        for start in range(0, len(texts), CHUNK):
            self.context.progress(f"embedding, {start / len(texts):.0%}")
            chunk = texts[start : start + CHUNK]
            parts.append(
                self.context.per_text(self.key, chunk, self._encode)
                if self.key
                else self._encode(chunk)
            )
        vectors = np.concatenate([part[:, :-1] for part in parts], dtype=np.float64)
        return vectors, np.concatenate([part[:, -1] > 0 for part in parts])

    def _encode(self, texts: list[str]) -> NDArray[Any]:
        rows = self.network.reader.rows([self.encoding.prompt + text for text in texts])
        return np.column_stack([self.network.run(rows), [row.truncated for row in rows]])

    def _encoder_facts(self) -> dict[str, NDArray[Any]]:
        facts = {
            "parameters": self.network.parameters(),
            "device": self.network.device.type,
            "notes": self.network.notes,
        }
        return {name: np.array(value) for name, value in facts.items()}

    def _vectors_key(self) -> str | None:
        """Without the head's options, so that models which differ in those share vectors."""
        if self.checkpoint.fingerprint is None:
            return None
        return harness.digest(
            {name: value for name, value in self.options if name not in ("C", "class_weight")},
            self.checkpoint.fingerprint,
            harness.source_digest(__file__),
            [version(library) for library in self.checkpoint.libraries],
        )
