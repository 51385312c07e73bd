"""`zero_shot`: the label whose hypothesis the text most entails (Yin, Hay and Roth, 2019)."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

import harness

from .attribution import by_word, token_scores
from .hypotheses import entailment_column, hypotheses
from .locating import locate
from .options import ZeroShotOptions
from .pretrained import SequenceClassifier, softmax

# Pairs held in memory at once, however many labels there are.
MAX_PAIRS = 8192


class ZeroShot(SequenceClassifier[ZeroShotOptions]):
    def __init__(self, options: ZeroShotOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.checkpoint = locate(options, context.fingerprint)
        self.column = entailment_column(options, self.checkpoint)
        self.hypotheses = hypotheses(options, self.labels)
        # Explanations follow predictions, which took a pass for every label.
        self._latest: dict[str, tuple[NDArray[Any], bool]] = {}

    def predict(self, texts: list[str]) -> harness.Output:
        self._latest = self._entailments(texts)
        logits, truncated = map(np.array, zip(*map(self._latest.__getitem__, texts), strict=True))
        return harness.Output(probabilities=softmax(logits), truncated=truncated)

    def explain(self, texts: list[str]) -> list[harness.Explanation] | None:
        if not self.network.reader.tokenizer.is_fast:
            return None
        known = self._latest | self._entailments([t for t in texts if t not in self._latest])
        top_two = [label for t in texts for label in np.argsort(-known[t][0], kind="stable")[:2]]
        rows = self.network.reader.rows(
            [text for text in texts for _ in range(2)],
            [self.hypotheses[label] for label in top_two],
            spans=True,
        )

        def margin(logits: Tensor, positions: list[int]) -> Tensor:
            return logits[:, self.column] * logits.new_tensor([(-1) ** at for at in positions])

        passes = list(zip(rows, token_scores(self.network, rows, margin), strict=True))
        return [by_word(text, passes[2 * at : 2 * at + 2]) for at, text in enumerate(texts)]

    def facts(self) -> harness.Facts:
        facts = super().facts()
        asked = (
            f' It is asked which hypothesis follows from the text, such as "{self.hypotheses[0]}"'
        )
        return replace(facts, description=facts.description + asked, labels_seen=0)

    def _entailments(self, texts: list[str]) -> dict[str, tuple[NDArray[Any], bool]]:
        """For each text, the logit of each hypothesis and whether the text was truncated."""
        self._require_room()
        distinct, count = list(dict.fromkeys(texts)), len(self.hypotheses)
        step, found = max(1, MAX_PAIRS // count), {}
        for start in range(0, len(distinct), step):
            part = distinct[start : start + step]
            premises = [text for text in part for _ in range(count)]
            rows = self.network.reader.rows(premises, self.hypotheses * len(part))
            logits = self.network.run(rows)[:, self.column].reshape(-1, count)
            truncated = np.array([row.truncated for row in rows]).reshape(-1, count)
            for at, text in enumerate(part):
                found[text] = logits[at], bool(truncated[at].any())
        return found

    def _require_room(self) -> None:
        reader = self.network.reader
        room = reader.limit - reader.tokenizer.num_special_tokens_to_add(pair=True)
        pieces = reader.tokenizer(self.hypotheses, add_special_tokens=False, verbose=False)
        for hypothesis, ids in zip(self.hypotheses, pieces["input_ids"], strict=True):
            if len(ids) >= room:
                raise harness.UserError(
                    f"The hypothesis {hypothesis!r:.80} leaves none of the {reader.limit} tokens "
                    "for the text. Shorten it, or raise `max_length`."
                )
