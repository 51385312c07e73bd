"""Does one job, saving each step as it ends, so that an interrupted job can go on."""

import json
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..contract.account import Account
from ..contract.classifier import Classifier, Explanation
from ..contract.context import Context
from ..contract.dataset import Split
from ..contract.labels import as_output
from ..contract.predicted import NO_ANSWER, Predicted
from ..contract.preprocessing import preprocess
from ..results.classifier import EXPLANATIONS, Explanations
from ..support.cache import files_of_entry
from ..support.digests import digest
from ..support.errors import UserError
from .job import Job, Shard
from .records import FitRecord, ShardRecord, TextsRecord
from .reuse import Answered, Memory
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
        account=Account(job.requests and replace(job.cache, root=job.requests.root), job.ledger),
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
        if job.quote_to:
            _quote(model, job, fit, job.quote_to)
        elif not (reusable and stop_when_saved):
            # A fit that cannot be loaded again will never be asked again.
            memory = Memory(job, fit) if job.incremental and reusable else None
            answer = partial(_answer, model, job, context=context, memory=memory)
            _do_shards(job, fit, send, answer, memory)


def _do_shards(
    job: Job,
    fit: str,
    send: Callable[..., None],
    do: Callable[[Shard], ShardRecord | TextsRecord],
    memory: Memory | None = None,
) -> None:
    for shard in job.shards:
        if not job.cache.get(*shard.entry(fit)):
            send("say", f"{'preprocessing' if job.only_preprocess else 'predicting'} {shard.split}")
            record = do(shard)
            require_declared_imports(job)
            with job.cache.put(*shard.entry(fit)) as folder:
                record.write(folder)
        send("advance", [shard.entry(fit), *(memory.new_entries() if memory else ())])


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


def _quote(model: Model, job: Job, fit: str, file: Path) -> None:
    requests: dict[str, float] = {}
    for shard in job.missing_shards(fit):
        if (quote := model.quote(_preprocessed(shard, job))) is None:
            return
        requests |= {str(key): float(dollars) for key, dollars in quote.items()}
    file.write_text(json.dumps(requests))


def _answer(
    model: Model, job: Job, shard: Shard, context: Context, memory: Memory | None
) -> ShardRecord:
    def ask(texts: list[str]) -> Answered:
        answer, seconds = _timed(context, lambda: model.predict(list(texts)))
        with _blaming_plugin(job, shard):
            return _checked(answer, len(texts), seconds, model, job)

    texts = _preprocessed(shard, job)
    if shard.ids is None:
        answered = memory.answers(texts, ask) if memory else ask(texts)
    elif (stored := model.lookup(shard.split, shard.ids)) is None:
        return ShardRecord(None)
    else:
        with _blaming_plugin(job, shard):
            answered = _checked(stored, len(shard.ids), 0.0, model, job)
        answered = answered if shard.picked is None else answered.take(shard.picked)
    with _blaming_plugin(job, shard):
        explanations = _explain(model, shard, texts, answered.predicted, memory)
    return ShardRecord(
        answered.predicted,
        int(answered.truncated.sum()),
        float(answered.seconds.sum()),
        EXPLANATIONS.dump_json(explanations),
        {row: reply for row, reply in enumerate(answered.replies) if reply is not None},
        answered.usage,
    )


@contextmanager
def _blaming_plugin(job: Job, shard: Shard) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        plugin = job.recipe.plugin.name
        raise UserError(f"The plugin {plugin!r}, on {shard.split}: {error}") from None


def _checked(answer: Any, rows: int, seconds: float, model: Model, job: Job) -> Answered:
    output = as_output(answer)
    predicted = job.recipe.labels.align(output, rows, model.labels)
    replies = np.full(rows, None, object)
    for row in np.flatnonzero(predicted.codes == NO_ANSWER).tolist():
        # A label that matches none is itself the reply.
        given = output.labels if output.replies is None else output.replies
        if given is not None and given[row] is not None:
            replies[row] = str(given[row])
    return Answered(
        predicted.codes,
        np.zeros(rows, bool) if output.truncated is None else np.asarray(output.truncated, bool),
        np.full(rows, seconds / rows),
        replies,
        predicted.probabilities,
        np.column_stack(astuple(output.usage)).astype(float) if output.usage else None,
    )


def _explain(
    model: Model, shard: Shard, texts: list[str], predicted: Predicted, memory: Memory | None
) -> Explanations:
    def ask(texts: list[str]) -> list[dict[str, Any]] | None:
        if (given := model.explain(texts)) is None:
            return None
        if len(given) != len(texts) or any(len(e.tokens) != len(e.scores) for e in given):
            raise UserError(
                "It must give an explanation for each text, with a score for each token."
            )
        return [vars(_rounded(explanation)) for explanation in given]

    order = np.arange(len(texts)) if shard.order is None else shard.order
    if shard.truth is not None:
        order = order[predicted.codes[order] != shard.truth[order]]
    if not (rows := order[: shard.explain].tolist()):
        return {}
    chosen = [texts[row] for row in rows]
    found = memory.explanations(chosen, ask) if memory else ask(chosen)
    return {row: Explanation(**each) for row, each in zip(rows, found or (), strict=False)}


def _rounded(explanation: Explanation) -> Explanation:
    def short(values: Sequence[float]) -> list[float]:
        if not np.isfinite(values).all():
            raise UserError("Its explanation holds NaN or infinite values.")
        return [float(f"{value:.3g}") for value in values]

    trace = {name: short(values) for name, values in explanation.trace.items()}
    tokens = [str(token) for token in explanation.tokens]
    return Explanation(explanation.method, tokens, short(explanation.scores), trace)
