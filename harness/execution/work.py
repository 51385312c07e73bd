"""Does one job, saving each step as it ends, so that an interrupted job can go on."""

import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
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
from ..support.cache import files_of_entry
from ..support.digests import digest
from ..support.errors import UserError
from .job import Job, Shard
from .records import FitRecord, ShardRecord, TextsRecord
from .seeding import seed_generators
from .user_code import as_imported_here, require_declared_imports
from .weights import notable_weights

T = TypeVar("T")
Model = Classifier[Any]


def execute(job: Job, threads: int, send: Callable[..., None], stop_when_saved: bool) -> None:
    """With `stop_when_saved`, the shards of a model that can be loaded elsewhere are left.

    After each step, `send` is given "advance" and the cache entries that hold its result.
    """
    recipe, say = job.recipe, partial(send, "say")
    if job.only_preprocess:
        send("advance", [])
        _do_shards(job, job.key, send, lambda shard: TextsRecord(_preprocessed(shard, job)))
        return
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
    with ExitStack() as locked:
        # Of two runs that want one fit, the second waits and then uses it.
        locked.enter_context(job.cache.lock(job.key))
        fit, reusable = _load_or_fit(model, job, context)
        send("advance", [job.record_entry(fit)] if job.fit else job.fit_entries(fit))
        if reusable:
            locked.close()
        if not (reusable and stop_when_saved):
            _do_shards(job, fit, send, lambda shard: _answer(model, job, shard, context))


def _do_shards(
    job: Job, fit: str, send: Callable[..., None], do: Callable[[Shard], ShardRecord | TextsRecord]
) -> None:
    for shard in job.shards:
        if not job.cache.get(*shard.entry(fit)):
            send("say", f"{'preprocessing' if job.only_preprocess else 'predicting'} {shard.split}")
            record = do(shard)
            require_declared_imports(job)
            with job.cache.put(*shard.entry(fit)) as folder:
                record.write(folder)
        send("advance", [shard.entry(fit)])


def _timed(context: Context, work: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter() + context.seconds_saved
    result = work()
    return result, time.perf_counter() + context.seconds_saved - started


def _load_or_fit(model: Model, job: Job, context: Context) -> tuple[str, bool]:
    """Returns the fit's name, and whether another process could answer further shards with it."""
    if fit := job.usable_fit():
        if fit != job.key:
            model.load(job.cache.path("models", fit))
        elif fit not in job.fits():
            _record(model, job, fit, context, 0.0)
        return fit, True
    if fit := job.finished_fit():
        return fit, False
    assert job.train is not None and context.workspace is not None
    context.workspace.mkdir(parents=True, exist_ok=True)
    context.progress("fitting")
    seed_generators(job.seed)
    train, dev = _prepared(job.train, job), job.dev and _prepared(job.dev, job)
    _, seconds = _timed(context, lambda: model.fit(train, dev, job.seed))
    require_declared_imports(job)
    fit = f"{time.time_ns():x}{uuid.uuid4().hex[:16]}"
    with job.cache.put("models", fit) as folder:
        model.save(folder)
        saved = bool(files_of_entry(folder))
    _record(model, job, fit, context, seconds)
    shutil.rmtree(context.workspace, ignore_errors=True)
    return fit, saved


def _record(model: Model, job: Job, fit: str, context: Context, seconds: float) -> None:
    record = FitRecord(
        facts=model.facts(),
        labels=[str(label) for label in model.labels],
        weights=notable_weights(model.weights(), model.labels, context.positive),
        seconds=seconds,
        threads=context.threads,
    )
    with job.cache.put(*job.record_entry(fit)) as folder:
        record.write(folder)


def _prepared(split: Split, job: Job) -> Split:
    """Preprocessed, and without the columns kept for slices, which may give the label away."""
    return replace(split, texts=preprocess(split.texts, job.recipe.preprocess), columns={})


def _preprocessed(shard: Shard, job: Job) -> list[str]:
    # Seeded by its texts, so that its draws are its own whichever shards came before it.
    seed_generators(int(digest(job.seed, shard.texts)[:8], 16))
    return preprocess(shard.texts, job.recipe.preprocess)


def _answer(model: Model, job: Job, shard: Shard, context: Context) -> ShardRecord:
    texts = _preprocessed(shard, job)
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
