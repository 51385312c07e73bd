"""`local_llm` beside lm-eval (the `benchmarks` extra), on the same tokens and on the CPU.

Both sides compute every label's whole likelihood, which is more than `predict` needs. No end token
is added, so that lm-eval can score labels of one token in a single pass.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import transformers
from lm_eval.models.huggingface import HFLM
from numpy.typing import NDArray

from harness.suite.datasets import load_dataset
from harness.testing import build
from harness_plugins.classifiers.local_llm.tree import LabelTree

from .timing import Case

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHOTS = 8
TOLERANCE = 1e-3


def cases(quick: bool) -> Iterator[Case]:
    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    yield likelihoods("sst2", rows=2 if quick else 64)
    yield likelihoods("banking77", rows=1 if quick else 2, labels=3 if quick else None)


def likelihoods(corpus: str, rows: int, labels: int | None = None) -> Case:
    """Both models are loaded and warm before the clock starts. Our shared prefix is timed."""
    dataset = load_dataset(corpus)
    model: Any = build("local_llm", dataset, model=MODEL, shots=SHOTS, device="cpu")
    model.fit(dataset.splits["train"], None, 0)
    texts = dataset.splits["dev"].texts[:rows]
    answers = [answer[:-1] for answer in model.answers[:labels]]
    # lm-eval runs the unmodified model, so it is also the reference for the likelihoods.
    peer = HFLM(MODEL, device="cpu", dtype="float32", batch_size=16)
    requests = [
        (("", ""), row.ids.tolist(), list(answer))
        for row in model.rows(texts)
        for answer in answers
    ]
    tokens: Counter[str] = Counter()
    for side, network in (("ours", model.scorer.model), ("theirs", peer.model)):
        network(model.scorer.tensor([[1, 2]]))
        network.get_input_embeddings().register_forward_pre_hook(
            lambda _, inputs, side=side: tokens.update({side: inputs[0].numel()})
        )

    def ours() -> NDArray[Any]:
        tree = LabelTree(answers)
        return tree.log_likelihoods(model.edges(model.rows(texts), tree))

    def theirs() -> NDArray[Any]:
        # The public `loglikelihood` takes strings, and would tokenise them in its own way.
        scored = peer._loglikelihood_tokens(requests, disable_tqdm=True)
        return np.reshape([likelihood for likelihood, _ in scored], (rows, -1))

    def compare(first: NDArray[Any], second: NDArray[Any]) -> str:
        gap = np.abs(first - second).max()
        assert gap <= TOLERANCE, f"The log-likelihoods differ by {gap:.1e}."
        return f"within {gap:.0e}; {tokens['ours']:,} and {tokens['theirs']:,} tokens computed"

    name = f"local_llm: SmolLM2-135M, {SHOTS} examples, {rows} {corpus} rows, {len(answers)} labels"
    return Case(name, ours, {"lm-eval, batches of 16": theirs}, compare)
