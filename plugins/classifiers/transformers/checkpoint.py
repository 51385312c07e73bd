"""A model and its tokenizer, and the refusal of what would score wrongly. No torch is needed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

from .files import read_card, read_modules
from .options import LIBRARIES

# Embedding tables are often rounded up by a few rows that no token uses.
SPARE_ROWS = 0.01
NO_HEAD = (
    "has no trained classification head, so its scores would be random. To train one, use "
    'plugin = "finetune" (or "embedding") with this model.'
)


@dataclass(frozen=True)
class Checkpoint:
    name: str | Path
    top: Path
    """The folder that was saved, of which the weights may be a part."""
    folder: Path
    """Where the weights are; under an adapter, those of its base model."""
    config: dict[str, Any]
    tokenizer: Path
    borrowed: str | Path | None = None
    """Whose tokenizer it is, if the checkpoint's own folders had none or the suite chose one."""
    fingerprint: str | None = ""
    """The Hub commits. Folders are covered by the options that name them."""
    adapter: Path | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        if names := self.config.get("id2label"):
            return tuple(str(names[number]) for number in sorted(names, key=int))
        return tuple(f"LABEL_{number}" for number in range(self.config.get("num_labels", 2)))

    @property
    def has_head(self) -> bool:
        kinds = self.config.get("architectures") or []
        return any("SequenceClassification" in kind for kind in kinds)

    @property
    def lacks_head(self) -> bool:
        """By the name of one of transformers' classes. Another name says nothing of a head."""
        family = re.split("[-_]", self.config.get("model_type", ""))[0]
        pattern = re.compile(rf"(?i:{re.escape(family)})\w*(Model|For[A-Z]\w+)")
        kinds = self.config.get("architectures") or []
        return not self.has_head and any(map(pattern.fullmatch, kinds))

    @property
    def is_setfit(self) -> bool:
        files = any((self.top / name).exists() for name in ("model_head.pkl", "config_setfit.json"))
        tag = re.search(r"^(library_name:|-) setfit$", read_card(self.top), re.MULTILINE)
        return files or bool(tag)

    @property
    def libraries(self) -> tuple[str, ...]:
        return (*LIBRARIES, "peft") if self.adapter else LIBRARIES

    @property
    def hub_name(self) -> str | None:
        return self.name if isinstance(self.name, str) else None

    @property
    def notes(self) -> list[str]:
        if self.borrowed is None or isinstance(self.borrowed, Path):
            return []
        return [f"It reads with the tokenizer of {self.borrowed}."]

    def require_classifier(self) -> None:
        if self.is_setfit:
            raise harness.UserError(
                f"{self.name} is a SetFit model. Its head is a pickle (model_head.pkl), which "
                "could run code and is never loaded. If you trust it, wrap it with the `python` "
                'plugin; or fit a new head on its encoder with plugin = "embedding".'
            )
        if self.lacks_head:
            kind = self.config["architectures"][0]
            raise harness.UserError(f"{self.name} is a {kind}: it {NO_HEAD}")
        if later := read_modules(self.top)[1:]:
            raise harness.UserError(
                f"{self.name} has a {later[0][0]} module after its transformer, which would go "
                'unused. Use plugin = "embedding", or wrap it with the `python` plugin.'
            )
        problem = self.config.get("problem_type")
        if problem == "multi_label_classification":
            raise harness.UserError(
                f"{self.name} gives several labels to a text, and multi-label is not supported. "
                "To pick one label by a rule of your own, wrap it with the `python` plugin."
            )
        if problem == "regression" or len(self.labels) < 2:
            raise harness.UserError(
                f"{self.name} gives a score, not a probability for each class. To turn the score "
                "into labels, wrap it with the `python` plugin."
            )

    def require_vocabulary(self, ordinary: int, tokens: int) -> None:
        """Special tokens after the `ordinary` ones may lack a row, as Gemma 3's for images does."""
        rows = self.config.get("text_config", self.config).get("vocab_size")
        min_share = 1 - SPARE_ROWS if self.borrowed else 0.5
        if rows and (tokens < rows * min_share or ordinary > rows):
            raise harness.UserError(
                f"The tokenizer of {self.borrowed or self.name} has {tokens:,} tokens, but "
                f"{self.name} has a vocabulary of {rows:,}. Set `tokenizer` to the name or folder "
                "of the one that it was trained with."
            )
