"""The Hugging Face classifiers beside the usual ways to do their work, all on the CPU."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

import harness
from harness.suite.datasets import load_dataset
from harness.testing import build

from .timing import Case

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BASE = "distilbert/distilbert-base-uncased"
TOLERANCE = 1e-4
# The recipe that was published with the airline split.
RECIPE = {"batch_size": 16, "learning_rate": 2e-5, "weight_decay": 0.01, "max_length": 128}
Array = NDArray[Any]


def cases(quick: bool) -> Iterator[Case]:
    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    sst2 = load_dataset("sst2")
    sentences = sst2.splits["dev"].texts[: 8 if quick else None]
    documents = [" ".join(sentences[at : at + 2 + at % 30]) for at in range(0, len(sentences), 16)]
    yield from scoring(sst2, {"sst2 dev sentences": sentences, "long documents": documents})
    yield embedding(sst2, sentences)
    yield zero_shot(sst2, sentences[:200])
    yield fine_tuning(load_dataset("airline"), 16 if quick else 960)


def same_numbers(ours: Array, theirs: Array) -> str:
    gap = np.abs(ours - theirs).max()
    assert gap <= TOLERANCE, f"The answers differ by {gap:.1e}."
    return f"within {gap:.0e}"


def sorted_batches(tokenizer: Any, texts: list[str], compute: Any, size: int = 32) -> Array:
    """The loop that a careful user writes."""
    order = np.argsort([len(ids) for ids in tokenizer(texts, truncation=True)["input_ids"]])
    outputs = []
    with torch.inference_mode():
        for start in range(0, len(texts), size):
            batch = [texts[row] for row in order[start : start + size]]
            outputs.append(
                compute(tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))
            )
    return torch.cat(outputs).numpy()[np.argsort(order)]


def probabilities(model: Any, inputs: Any) -> torch.Tensor:
    return model(**inputs).logits.softmax(dim=1)


def scoring(dataset: harness.Dataset, inputs: dict[str, list[str]]) -> Iterator[Case]:
    """Every model is loaded and has answered once before the clock starts."""
    model: Any = build("transformer", dataset, model=SST2, device="cpu")
    pipeline = transformers.pipeline("text-classification", SST2, device="cpu")
    model.predict(["warm"])
    pipeline("warm")

    def ours(texts: list[str]) -> Array:
        return model.predict(texts).probabilities

    def with_pipeline(texts: list[str]) -> Array:
        answers = pipeline(texts, top_k=None, truncation=True)
        by_label = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
        return np.array([[scores[label] for label in model.labels] for scores in by_label])

    loop = partial(
        sorted_batches, pipeline.tokenizer, compute=partial(probabilities, pipeline.model)
    )
    for name, texts in inputs.items():
        peers: dict[str, Any] = {
            "transformers.pipeline": partial(with_pipeline, texts),
            "length-sorted batches of 32": partial(loop, texts),
        }
        title = f"transformer: DistilBERT on {len(texts):,} {name}"
        yield Case(title, partial(ours, texts), peers, same_numbers)


def embedding(dataset: harness.Dataset, texts: list[str]) -> Case:
    model: Any = build("embedding", dataset, device="cpu")
    plain = transformers.AutoModel.from_pretrained(model.options.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.options.model)

    def mean_pooled(inputs: Any) -> torch.Tensor:
        states = plain(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(dim=1))

    model.vectors(["warm"])
    sorted_batches(tokenizer, ["warm"], mean_pooled)
    return Case(
        f"embedding: MiniLM vectors of {len(texts):,} sentences, with no cache",
        lambda: model.vectors(texts)[0],
        {"length-sorted batches of 32": lambda: sorted_batches(tokenizer, texts, mean_pooled)},
        same_numbers,
    )


def zero_shot(dataset: harness.Dataset, texts: list[str]) -> Case:
    model: Any = build("zero_shot", dataset, device="cpu")
    pipeline = transformers.pipeline("zero-shot-classification", model.options.model, device="cpu")

    def with_pipeline(texts: list[str]) -> Array:
        answers = pipeline(texts, list(dataset.labels))
        by_label = [dict(zip(a["labels"], a["scores"], strict=True)) for a in answers]
        return np.array([[scores[label] for label in dataset.labels] for scores in by_label])

    model.predict(["warm"])
    with_pipeline(["warm", "up"])
    return Case(
        f"zero_shot: {len(texts):,} sentences, 2 labels",
        lambda: model.predict(texts).probabilities,
        {"transformers.pipeline": lambda: with_pipeline(texts)},
        same_numbers,
    )


def fine_tuning(dataset: harness.Dataset, rows: int) -> Case:
    """Each side loads the model and trains it. Scoring the results is not timed."""
    random = np.random.default_rng(0)
    train, dev = (
        split.take(random.permutation(len(split))[:count])
        for split, count in ((dataset.splits["train"], rows), (dataset.splits["dev"], rows // 2))
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)

    def ours(rows: harness.Split = train) -> Any:
        model = build("finetune", dataset, model=BASE, device="cpu", epochs=1, warmup=0, **RECIPE)
        model.fit(rows, None, 0)
        return model

    def compare(model: Any, plain: Any) -> str:
        answers = (
            model.predict(dev.texts).probabilities,
            sorted_batches(tokenizer, dev.texts, partial(probabilities, plain.eval())),
        )
        truth = [dataset.labels.index(label) for label in dev.labels or ()]
        first, second = (-np.log(found[range(len(dev)), truth]).mean() for found in answers)
        assert first < second + 0.15, f"Our dev loss is {first:.2f}, and theirs {second:.2f}."
        return f"dev loss {first:.2f} and {second:.2f}"

    ours(train.take([0, 1]))  # Or the side that runs first would pay for torch's lazy imports.
    recipe = partial(plain_fine_tune, tokenizer, train, dataset.labels)
    peers: dict[str, Any] = {
        "padded to 128": partial(recipe, "max_length"),
        "padded per batch": partial(recipe, "longest"),
    }
    return Case(f"finetune: DistilBERT, an epoch of {rows:,} airline tweets", ours, peers, compare)


def plain_fine_tune(
    tokenizer: Any, train: harness.Split, labels: tuple[str, ...], padding: str
) -> Any:
    """The steps of transformers' Trainer: fused AdamW, linear decay and clipping."""
    torch.manual_seed(0)
    auto = transformers.AutoModelForSequenceClassification
    model = auto.from_pretrained(BASE, num_labels=len(labels)).train()
    classes = torch.tensor([labels.index(label) for label in train.labels or ()])
    batches = torch.randperm(len(train)).split(int(RECIPE["batch_size"]))
    optimiser = torch.optim.AdamW(
        model.parameters(), RECIPE["learning_rate"], weight_decay=RECIPE["weight_decay"], fused=True
    )
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, 0, len(batches))
    settings = {"padding": padding, "truncation": True, "max_length": RECIPE["max_length"]}
    for batch in batches:
        inputs = tokenizer([train.texts[row] for row in batch], return_tensors="pt", **settings)
        model(**inputs, labels=classes[batch]).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return model
