"""The one path by which texts go through a model, to be scored, learnt from or explained."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import harness

from .devices import choose_device, fall_back, free_memory, is_out_of_memory
from .loading import quiet, token_limit
from .options import ModelOptions
from .packing import can_pack, pack_model, packed_inputs
from .tokens import Reader, Row, batches

# Tokens in a batch. A CPU is at its full rate while the activations still fit its caches.
MAX_BATCH_TOKENS = {"cpu": 1024, "mps": 4096, "cuda": 8192}
T = TypeVar("T")


class Network:
    """Gives a classifier's logits or, with `pooling`, an encoder's vectors."""

    def __init__(
        self, model: Any, tokenizer: Any, options: ModelOptions, pooling: nn.Module | None = None
    ) -> None:
        self.model, self.pooling = model, pooling
        self.modules = nn.ModuleList([model, pooling or nn.Identity()]).eval().requires_grad_(False)
        self.device, self.notes = choose_device(options.device)
        try:
            self.modules.to(self.device)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            gpu = self.device
            self.device, self.notes = fall_back(options.device, "the model does not fit its memory")
            self.modules.to(self.device)
            free_memory(gpu)
        limit = token_limit(model, tokenizer, options.max_length)
        self.reader = Reader(
            tokenizer, limit, getattr(model.config.get_text_config(), "vocab_size", None)
        )
        self.budget = MAX_BATCH_TOKENS[self.device.type]
        self._latest: Sequence[Row] = ()
        self.packed = can_pack(model)
        if self.packed:
            pack_model(model, first_token_only=pooling is None)

    def within_memory(self, work: Callable[[], T]) -> T:
        """`work()`, started again with batches half the size whenever the GPU runs out."""
        while True:
            self._latest = ()
            try:
                return work()
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Only out here has the traceback let go of the failed batch's tensors.
            free_memory(self.device)
            if len(self._latest) <= 1:
                raise harness.UserError(
                    "The GPU ran out of memory on a single text. Lower `max_length`, use a smaller "
                    'model, or set device = "cpu".'
                )
            self.budget = min(self.budget, sum(map(len, self._latest))) // 2

    @quiet()
    def run(self, rows: Sequence[Row]) -> NDArray[Any]:
        """The outputs in the order of `rows`. Equal rows are computed once."""
        distinct = list({row.key: row for row in rows}.values())

        def compute() -> NDArray[Any]:
            found = list(self.batches(distinct))
            outputs = [self.forward([distinct[at] for at in batch]) for batch in found]
            place = {distinct[at].key: place for place, at in enumerate(chain(*found))}
            return torch.cat(outputs).cpu().numpy()[[place[row.key] for row in rows]]

        with torch.inference_mode():
            return self.within_memory(compute)

    @property
    def pads(self) -> bool:
        """Padding changes some architectures' answers, and a CPU scores quickly without it."""
        return (
            not self.packed
            and (self.device.type != "cpu" or self.model.training)
            and "attention_mask" in self.reader.tokenizer.model_input_names
        )

    def batches(self, rows: Sequence[Row]) -> Iterator[list[int]]:
        config, padded = self.model.config, self.pads

        def kind(at: int, row: Row) -> Hashable:
            if self.packed:
                return None
            if getattr(config, "pad_token_id", None) is None:
                return at  # Such a model takes one text at a time.
            # BART and T5 want as many end tokens in each row, and a text can spell one out.
            ends = (row.ids == config.eos_token_id).sum() if config.is_encoder_decoder else 0
            return ends, 0 if padded else len(row)

        kinds = [kind(at, row) for at, row in enumerate(rows)]
        return batches([len(row) for row in rows], kinds, self.budget, padded)

    def forward(self, rows: Sequence[Row]) -> Tensor:
        self._latest = rows
        inputs = packed_inputs(self.model, rows) if self.packed else self._padded_inputs(rows)
        output = self.model(**inputs, return_dict=True)
        if self.pooling is None:
            return output.logits.float()
        return self.pooling(self.by_text(output.last_hidden_state.float(), rows))

    def by_text(self, values: Tensor, rows: Sequence[Row]) -> Sequence[Tensor]:
        """A batch's values for each token, without the padding and divided among its texts."""
        if self.packed:
            return values.squeeze(0).split([len(row) for row in rows])
        return [text[place] for text, place in zip(values, self._places(rows), strict=True)]

    def parameters(self) -> int:
        return sum(int(weights.count_nonzero()) for weights in self.modules.parameters())

    def _places(self, rows: Sequence[Row]) -> list[slice]:
        width = max(map(len, rows))
        # XLNet classifies from the last position, so it is padded on the left.
        if getattr(self.model.config, "summary_type", None) == "last":
            return [slice(width - len(row), width) for row in rows]
        return [slice(len(row)) for row in rows]

    def _padded_inputs(self, rows: Sequence[Row]) -> dict[str, Any]:
        ids, mask, types = np.zeros((3, len(rows), max(map(len, rows))), np.int64)
        ids += getattr(self.model.config, "pad_token_id", None) or 0
        for at, (row, place) in enumerate(zip(rows, self._places(rows), strict=True)):
            ids[at, place], mask[at, place] = row.ids, 1
            types[at, place] = 0 if row.types is None else row.types
        arrays = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        taken = self.reader.tokenizer.model_input_names
        return {
            name: torch.from_numpy(array).to(self.device)
            for name, array in arrays.items()
            if name in taken
        }
