"""The classifier: a prompt for each text, and a probability for each label after it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from ..prompting import Prompted
from ..transformers.loading import load_language_model, load_tokenizer
from ..transformers.locating import locate
from ..transformers.tokens import Row
from .decoder import Decoder, shared_length
from .encoder_decoder import EncoderDecoder
from .encoding import PromptEncoder
from .options import LocalOptions
from .scoring import Scorer
from .tree import LabelTree, Tokens, distinguishing


class LocalLLM(Prompted[LocalOptions]):
    def __init__(self, options: LocalOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.checkpoint = locate(options, context.fingerprint)

    @cached_property
    def scorer(self) -> Scorer:
        tokenizer = load_tokenizer(self.checkpoint, self.options)
        model = load_language_model(self.checkpoint, self.options)
        kind = EncoderDecoder if model.config.is_encoder_decoder else Decoder
        return kind(model, tokenizer, self.options)

    @cached_property
    def encoder(self) -> PromptEncoder:
        encoder_decoder = isinstance(self.scorer, EncoderDecoder)
        return PromptEncoder(self.scorer.reader.tokenizer, self.prompter, encoder_decoder)

    @cached_property
    def answers(self) -> list[Tokens]:
        return self.encoder.answers(self.labels)

    @cached_property
    def tree(self) -> LabelTree:
        # Once a label is the only one left, its other tokens cannot change its probability.
        return LabelTree(distinguishing(self.answers))

    @cached_property
    def limit(self) -> int:
        """The tokens that a prompt may take. A decoder needs room for the labels too."""
        limit = self.scorer.reader.limit
        if not getattr(self.scorer.model.config.get_text_config(), "max_position_embeddings", None):
            limit = self.options.max_length or limit
        return limit if self.encoder.encoder_decoder else limit - int(self.tree.depths.max())

    def rows(self, texts: list[str]) -> list[Row]:
        return [self.encoder.row(text, self.limit) for text in texts]

    def edges(self, rows: list[Row], tree: LabelTree) -> NDArray[Any]:
        if isinstance(self.scorer, Decoder):
            first, second = (row.ids for row in self.rows(["a", "z"]))
            self.scorer.share(first[: shared_length(first, second)])
        return self.scorer.edges(rows, tree)

    def predict(self, texts: list[str]) -> harness.Output:
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        order = [places[text] for text in texts]
        rows = self.rows(list(places))
        return harness.Output(
            probabilities=self.tree.probabilities(self.edges(rows, self.tree))[order],
            truncated=np.array([row.truncated for row in rows])[order],
        )

    def facts(self) -> harness.Facts:
        return harness.Facts(
            description=f"A prompted {type(self.scorer.model).__name__} that reads up to "
            f"{self.limit:,} tokens, scored by each label's likelihood.",
            parameters=self.scorer.parameters(),
            labels_seen=self.prompter.labels_seen,
            base_model=self.checkpoint.hub_name,
            device=self.scorer.device.type,
            notes=self.checkpoint.notes + self.scorer.notes,
            prompt=self.encoder.render(self.prompter.template()),
        )
