"""The classifier: from texts to requests, and from stored or new replies to predictions."""

import json
from collections.abc import Iterable

import numpy as np

import harness

from ..prompting import Message, Prompted
from .options import LLMOptions
from .parameters import Parameters
from .parsing import Parser
from .probabilities import FirstTokens
from .replies import Reply
from .sending import Requests, Sender


class LLM(Prompted[LLMOptions]):
    def __init__(self, options: LLMOptions, context: harness.Context) -> None:
        super().__init__(options, context)
        self.parse, self.probabilities = Parser(self.labels), FirstTokens(self.labels)
        self.sender = Sender(options, context, self.parse)
        # The request as it is first tried, so that its key is known before the server is asked.
        wanted = json.dumps(Parameters(options, self.labels).body(), sort_keys=True)
        self._destination = harness.digest(options.url, wanted)

    def quote(self, texts: list[str]) -> dict[str, float]:
        requests = dict(map(self._request, texts))
        stored = self._stored(requests)
        return {key: self.sender.estimate(m) for key, m in requests.items() if key not in stored}

    def predict(self, texts: list[str]) -> harness.Output:
        asked = [self._request(text) for text in texts]
        requests = dict(asked)
        with self.context.account.exclusive(self._destination):
            replies = self._replies(requests)
            if replies and all(reply.is_rejection for reply in replies.values()):
                self._require_usable_prompt()
        return self._output([replies[key] for key, _ in asked])

    def facts(self) -> harness.Facts:
        return harness.Facts(
            description=f"{self.options.model}, prompted at {self.options.url}.",
            base_model=self.options.model,
            device="remote",
            prompt=self.prompter.shown(),
            labels_seen=self.prompter.labels_seen,
        )

    def _request(self, text: str) -> tuple[str, list[Message]]:
        messages = self.prompter.messages(text)
        return harness.digest(self._destination, json.dumps(messages, sort_keys=True)), messages

    def _replies(self, requests: Requests) -> dict[str, Reply]:
        replies = self._stored(requests)
        if new := {key: messages for key, messages in requests.items() if key not in replies}:
            replies |= self.sender.send(new)
        return replies

    def _require_usable_prompt(self) -> None:
        """If the prompt is rejected even with no text in it, the rows are not at fault."""
        (reply,) = self._replies(dict([self._request("")])).values()
        if reply.is_rejection:
            raise harness.UserError(
                f"{self.options.url} rejects the prompt even without a text ({reply.text}). Lower "
                "`max_tokens` or `shots`, change the prompt, or raise the server's context length."
            )

    def _stored(self, keys: Iterable[str]) -> dict[str, Reply]:
        recall = self.context.account.recall
        return {key: Reply.from_json(stored) for key in keys if (stored := recall(key))}

    def _output(self, replies: list[Reply]) -> harness.Output:
        parsed = [self.parse(reply.text) if reply.complete else None for reply in replies]
        rows = [
            self.probabilities(reply.alternatives, answer.label) if answer else None
            for reply, answer in zip(replies, parsed, strict=True)
        ]
        return harness.Output(
            labels=[answer.label if answer else None for answer in parsed],
            probabilities=None if None in rows else np.array(rows),
            replies=[reply.text for reply in replies],
            usage=harness.Usage(
                dollars=np.array([self.sender.price(r.tokens, r.received) for r in replies]),
                seconds=np.array([reply.seconds for reply in replies]),
                input_tokens=np.array([reply.tokens.input for reply in replies]),
                output_tokens=np.array([reply.tokens.output for reply in replies]),
            ),
        )
