"""Does one job, saving each step as it ends, so that an interrupted job can go on."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..contract.classifier import Classifier, Explanation
from ..contract.context import Context
from ..contract.dataset import Split
from ..contract.labels import as_output
from ..contract.predicted import Predicted
from ..contract.preprocessing import preprocess
from ..results.classifier import EXPLANATIONS, Explanations
from ..support.digests import digest, files_in
from ..support.errors import UserError
from .job import Job, Shard
from .records import FitRecord, ShardRecord
from .seeding import seed_generators
from .user_code import as_imported_here
from .weights import notable_weights

T = TypeVar("T")
Model = Classifier[Any]


def execute(job: Job, threads: int, send: Callable[..., None], stop_when_saved: bool) -> None:
    """With `stop_when_saved`, the shards of a model that can be loaded elsewhere are left."""
    recipe, say, advance = job.recipe, partial(send, "say"), partial(send, "advance")
    context = Context(
        recipe.labels.corpus,
        recipe.positive,
        threads,
        job.cache.path("unfinished", job.key),
        say,
        job.cache,
        aliases=recipe.aliases,
        fingerprint=recipe.traits.fingerprint,
    )
    seed_generators(job.seed)
    model = as_imported_here(recipe.plugin).build(recipe.options, context)
    # Of two runs that want one fit, the second waits and then loads it.
    with job.cache.lock(job.key):
        saved = _load_or_fit(model, job, context)
    advance()
    if saved and stop_when_saved:
        return
    for shard in job.shards:
        if not job.cache.get("predictions", shard.key):
            say(f"predicting {shard.split}")
            record = _answer(model, job, shard, context)
            with job.cache.put("predictions", shard.key) as folder:
                record.write(folder)
        advance()


def _timed(context: Context, work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter() + context.seconds_saved
    result = work()
    return result, time.perf_counter() + context.seconds_saved - started


def _load_or_fit(model: Model, job: Job, context: Context) -> bool:
    """Returns whether the cache now holds the fitted model."""
    cache, recorded = job.cache, job.cache.get("fits", job.key)
    if recorded and (folder := cache.get("models", job.key)) and files_in(folder):
        model.load(folder)
        return True
    seconds, saved = 0.0, False
    if job.train is not None:
        assert context.workspace is not None
        context.workspace.mkdir(parents=True, exist_ok=True)
        context.progress("fitting")
        train, dev = _prepared(job.train, job), job.dev and _prepared(job.dev, job)
        seed_generators(job.seed)
        _, seconds = _timed(context, lambda: model.fit(train, dev, job.seed))
        with cache.put("models", job.key) as folder:
            model.save(folder)
            saved = bool(files_in(folder))
    if not recorded:
        record = FitRecord(
            facts=model.facts(),
            labels=[str(label) for label in model.labels],
            weights=notable_weights(model.weights(), model.labels, context.positive),
            seconds=seconds,
            threads=context.threads,
        )
        with cache.put("fits", job.key) as folder:
            record.write(folder)
    shutil.rmtree(cache.path("unfinished", job.key), ignore_errors=True)
    return saved


def _prepared(split: Split, job: Job) -> Split:
    """Preprocessed, and without the columns kept for slices, which may give the label away."""
    return replace(split, texts=preprocess(split.texts, job.recipe.preprocess), columns={})


def _answer(model: Model, job: Job, shard: Shard, context: Context) -> ShardRecord:
    # By its texts, so that its draws are its own whichever shards came before it.
    seed_generators(int(digest(job.seed, shard.texts)[:8], 16))
    texts = preprocess(shard.texts, job.recipe.preprocess)
    answer: Any
    if shard.ids is not None:
        answer, seconds = model.lookup(shard.split, shard.ids), 0.0
        if answer is None:
            return ShardRecord(None)
    else:
        answer, seconds = _timed(context, lambda: model.predict(list(texts)))
    try:
        output = as_output(answer)
        predicted = job.recipe.labels.align(output, len(texts), model.labels)
        explanations = _explain(model, shard, texts, predicted)
    except UserError as error:
        plugin = job.recipe.plugin.name
        raise UserError(f"The plugin {plugin!r}, on {shard.split}: {error}") from None
    truncated = 0 if output.truncated is None else int(np.count_nonzero(output.truncated))
    return ShardRecord(predicted, truncated, seconds, EXPLANATIONS.dump_json(explanations))


def _explain(model: Model, shard: Shard, texts: list[str], predicted: Predicted) -> Explanations:
    order = np.arange(len(texts)) if shard.order is None else shard.order
    if shard.truth is not None:
        order = order[predicted.codes[order] != shard.truth[order]]
    rows = order[: shard.explain].tolist()
    explanations = model.explain([texts[row] for row in rows]) if rows else None
    if explanations is None:
        return {}
    if len(explanations) != len(rows) or any(len(e.tokens) != len(e.scores) for e in explanations):
        raise UserError("It must give an explanation for each text, with a score for each token.")
    return dict(zip(rows, map(_rounded, explanations), strict=True))


def _rounded(explanation: Explanation) -> Explanation:
    def short(values: Sequence[float]) -> list[float]:
        if not np.isfinite(values).all():
            raise UserError("Its explanation holds NaN or infinite values.")
        return [float(f"{value:.3g}") for value in values]

    trace = {name: short(values) for name, values in explanation.trace.items()}
    tokens = [str(token) for token in explanation.tokens]
    return Explanation(explanation.method, tokens, short(explanation.scores), trace)
