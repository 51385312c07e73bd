"""`finetune`: an encoder and a new head, trained together."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

import harness

from .checkpoint import Checkpoint
from .files import read_json
from .loading import load_tokenizer, load_with_new_head, quiet
from .locating import locate
from .network import Network
from .options import FinetuneOptions
from .pretrained import SequenceClassifier
from .training import Examples, Training

RECORD = "training.json"


class Finetune(SequenceClassifier[FinetuneOptions]):
    record: dict[str, Any]
    """The facts that only the fit knows."""

    def fit(self, train: harness.Split, dev: harness.Split | None, seed: int) -> None:
        self.checkpoint = locate(self.options, self.context.fingerprint)
        tokenizer = load_tokenizer(self.checkpoint, self.options)
        torch.manual_seed(seed)
        model = load_with_new_head(self.checkpoint, self.options, list(self.labels))
        if getattr(model.config, "pad_token_id", None) is None:  # As in GPT-2.
            rows = model.get_input_embeddings().num_embeddings
            if tokenizer.pad_token is None or tokenizer.pad_token_id >= rows:
                tokenizer.pad_token = tokenizer.eos_token
            model.config.pad_token_id = tokenizer.pad_token_id
        self.network = Network(model, tokenizer, self.options)
        training = Training(self.network, self.options, self.context, self._examples(train))
        training.run(self._examples(dev) if dev and dev.labels else None, seed)
        self.record = {
            "base_model": self.checkpoint.hub_name,
            "history": training.history,
            "best_epoch": training.best_epoch,
            "notes": self.checkpoint.notes + self.network.notes,
        }

    def facts(self) -> harness.Facts:
        return replace(super().facts(), **self.record)

    def save(self, folder: Path) -> None:
        reader = self.network.reader
        # Whoever loads the checkpoint then truncates texts where the training did.
        reader.tokenizer.model_max_length = reader.limit
        if reader.tokenizer.is_fast:  # Or tokenizer.json would keep the last call's settings.
            side = reader.tokenizer.truncation_side
            reader.tokenizer.backend_tokenizer.enable_truncation(reader.limit, direction=side)
        with quiet():
            self.network.model.save_pretrained(folder)
            reader.tokenizer.save_pretrained(folder)
        (folder / RECORD).write_text(json.dumps(self.record, indent=2))

    def load(self, folder: Path) -> None:
        config = read_json(folder / "config.json")
        self.checkpoint = Checkpoint(folder, folder, folder, config, folder)
        self.record = read_json(folder / RECORD)

    def _examples(self, split: harness.Split) -> Examples:
        assert split.labels is not None
        number = {label: at for at, label in enumerate(self.labels)}
        classes = np.array([number[label] for label in split.labels], np.int64)
        return Examples(self.network.reader.rows(split.texts), classes)
