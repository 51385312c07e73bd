"""`llm` against a loopback server with 100 ms of latency. The target is 250 rows a second."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai

import harness
from harness.contract.account import Ledger
from harness.support.cache import Cache
from harness_plugins.classifiers.llm.model import LLM
from harness_plugins.classifiers.llm.options import LLMOptions, Price
from tests.helpers.chat_server import ChatServer, Request, by_cues
from tests.helpers.projects import generated_rows

from .timing import Case, timed

LATENCY, CONCURRENCY, LABELS = 0.1, 32, ("bad", "good")


def slowly(request: Request) -> str:
    time.sleep(LATENCY)
    return by_cues(request)


def cases(quick: bool) -> Iterator[Case]:
    texts = [text for text, _ in generated_rows(64 if quick else 2_000, 0)]
    server = ChatServer(slowly)
    # In a process of its own, so that it does not share the clients' interpreter lock.
    process = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
    process.start()
    options = LLMOptions(
        model="toy", base_url=server.url, concurrency=CONCURRENCY, price=Price(input=1, output=1)
    )
    prompter = LLM(options, harness.Context(LABELS)).prompter

    def ours() -> tuple[float, list]:
        """As in a run: each request is charged to a ledger, and each answer is stored."""
        with tempfile.TemporaryDirectory() as name:
            account = harness.Account(Cache(Path(name)), Ledger(Path(name, "ledger"), 5.0))
            model = LLM(options, harness.Context(LABELS, account=account))
            return timed(lambda: model.predict(texts).labels)

    def plain_loop() -> list:
        client = openai.OpenAI(base_url=server.url, api_key="unused")

        def ask(text: str) -> str | None:
            reply = client.chat.completions.create(model="toy", messages=prompter.messages(text))
            return reply.choices[0].message.content

        with ThreadPoolExecutor(CONCURRENCY) as pool:
            return list(pool.map(ask, texts))

    def compare(ours: tuple[float, list], theirs: list) -> str:
        assert ours[1] == theirs
        ceiling = CONCURRENCY / LATENCY
        return f"the same; {len(texts) / ours[0]:.0f} rows a second, of at most {ceiling:.0f}"

    name = f"{len(texts):,} requests, {CONCURRENCY} at once"
    yield Case(name, ours, {"a thread pool over the `openai` client": plain_loop}, compare)
    process.kill()
