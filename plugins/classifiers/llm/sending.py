"""Sends requests side by side, within the budget, and stores each reply as it arrives."""

import json
import random
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import harness

from ..prompting import Message
from .endpoint import Endpoint, Failed
from .options import LLMOptions
from .pacing import Pace, Stopped
from .parameters import Parameters
from .parsing import Parser
from .prices import Tokens, pricing
from .replies import BYTES_PER_TOKEN, Reply, prompt_tokens, read_completion, text_tokens

FIRST_BACKOFF, LONGEST_BACKOFF = 0.5, 60.0
# A server that has never been reached is more likely absent than busy.
RETRIES_TO_CONNECT = 2
_ADVICE = {
    3: "Redirects are not followed: set `base_url` to the final address.",
    401: "Check the key, and that `api_key_env` names its variable.",
    404: "Check `model`, and `base_url`, which usually ends in /v1.",
}

Requests = Mapping[str, list[Message]]


class Sender:
    def __init__(self, options: LLMOptions, context: harness.Context, parse: Parser) -> None:
        self.options, self.context, self.parse = options, context, parse
        self.price = pricing(options)
        self._parameters = Parameters(options, context.labels)
        self._schema_tokens = text_tokens(json.dumps(self._parameters.body()))
        self._label_tokens = max(text_tokens(f'{{"label": "{name}"}}') for name in context.labels)
        self._accepted = False
        """The server has answered a request, so its parameters are settled."""
        self._surprise = 0.0
        """The most by which a request's dollars have passed their estimate."""
        self._jitter = random.Random()

    def estimate(self, messages: list[Message]) -> float:
        """The dollars of a request that is answered with a label, without reasoning."""
        return self.price(Tokens(prompt_tokens(messages), self._label_tokens), time.time())

    def _at_most(self, messages: list[Message]) -> float:
        """A token is at least a byte, and the server may add the schema to the prompt."""
        sent = BYTES_PER_TOKEN * (prompt_tokens(messages) + self._schema_tokens)
        return self.price(Tokens(sent, self.options.max_tokens), time.time())

    def send(self, requests: Requests) -> dict[str, Reply]:
        """The replies by key. After an error, the requests in flight are still awaited."""
        endpoint, pace = Endpoint(self.options), Pace(self.options.concurrency)
        waiting, replies = list(requests)[::-1], dict[str, Reply]()

        def work(wanted: Callable[[], bool]) -> None:
            try:
                while wanted() and (key := _next(waiting)):
                    replies[key] = self._ask(endpoint, pace, key, requests[key])
            except Stopped:
                pass
            except BaseException:
                pace.stop()
                raise

        def run(threads: int, wanted: Callable[[], bool]) -> None:
            workers = [pool.submit(work, wanted) for _ in range(threads)]
            while wait(workers, timeout=1).not_done:
                paused = f", waiting {pace.pause:.0f} s for the server" if pace.pause else ""
                self.context.progress(f"{len(replies):,} of {len(requests):,} requests{paused}")
            for worker in workers:
                worker.result()

        with ThreadPoolExecutor(self.options.concurrency) as pool:
            try:
                # One goes alone, so that a bad key or model costs a single request.
                run(1, lambda: not self._accepted)
                run(min(self.options.concurrency, len(waiting)), lambda: True)
            finally:
                pace.stop()
        endpoint.close()
        return replies

    def _ask(self, endpoint: Endpoint, pace: Pace, key: str, messages: list[Message]) -> Reply:
        failures, answered, timeout = 0, pace.answered, self.options.request_timeout
        while True:
            with pace.turn():
                outcome = self._attempt(endpoint, key, messages, timeout)
                if isinstance(outcome, Reply):
                    pace.speed_up()
                    return outcome
                if not outcome.is_transient:
                    if reply := self._rejected(outcome):
                        return reply
                    continue
                busy = outcome.status in (429, 503)
                # Waiting one's turn at a rate limit is no failure while others are answered.
                failures = 1 if busy and pace.answered > answered else failures + 1
                answered = pace.answered
                self._require_retries_left(outcome, failures)
                delay = min(FIRST_BACKOFF * 2 ** min(failures - 1, 10), LONGEST_BACKOFF)
                delay = outcome.retry_after or delay * self._jitter.uniform(0.5, 1)
                pace.slow_down(delay if busy else 0.0)
            timeout *= 2 if outcome.timed_out else 1
            pace.sleep(delay)

    def _attempt(
        self, endpoint: Endpoint, key: str, messages: list[Message], timeout: float
    ) -> Reply | Failed:
        account, estimate = self.context.account, self.estimate(messages)
        body: dict[str, Any] = self._parameters.body() | {"messages": messages}
        with account.charge(estimate + self._surprise, self._at_most(messages)) as settle:
            started = time.perf_counter()
            try:
                completion = endpoint.complete(body, timeout)
            except Failed as failed:
                if not failed.may_be_billed:
                    settle(None)
                return failed
            reply = read_completion(completion, messages, time.perf_counter() - started, self.parse)
            dollars = self.price(reply.tokens, reply.received)
            settle(dollars)
            account.store(key, reply.to_json())
            self._accepted, self._surprise = True, max(self._surprise, dollars - estimate)
        return reply

    def _rejected(self, failed: Failed) -> Reply | None:
        """No answer if the row is at fault, None to retry with other parameters, or an error."""
        # OpenAI refuses log probabilities for some models with a 403.
        negotiating = not self._accepted and failed.status in (400, 403, 422, 501)
        if negotiating and self._parameters.give_up_named(failed.cause):
            return None
        if failed.is_about_the_row:
            return Reply.rejection(str(failed))
        if negotiating and failed.may_be_about_a_parameter and self._parameters.guess():
            return None
        status = failed.status or 0
        advice = _ADVICE.get(status) or _ADVICE.get(status // 100, "")
        raise harness.UserError(f"{self.options.url} answered {failed} {advice}".strip())

    def _require_retries_left(self, failed: Failed, failures: int) -> None:
        retries = self.options.retries
        if not failed.reached_server and not self._accepted:
            retries = min(retries, RETRIES_TO_CONNECT)
        if failures > retries:
            raise harness.UserError(
                f"{self.options.url} gave no answer in {failures} attempts ({failed}). Check the "
                "server and run again: the answers so far are stored, unless --no-cache was given."
            )


def _next(waiting: list[str]) -> str | None:
    try:
        return waiting.pop()
    except IndexError:
        return None
