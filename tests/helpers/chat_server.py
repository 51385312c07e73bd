"""An OpenAI-compatible chat endpoint on 127.0.0.1, whose behaviour a test scripts."""

import json
import math
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 50, 5
DROP = object()
"""As a reply: the connection is closed without one."""


@dataclass
class Request:
    body: dict
    headers: dict
    number: int
    received: float = field(default_factory=time.monotonic)

    @property
    def text(self):
        """The row's text, under the default prompt."""
        return self.body["messages"][-1]["content"].split("Text: ", 1)[1].removesuffix("\nLabel:")


@dataclass
class Status:
    code: int
    message: str = "error"
    headers: dict = field(default_factory=dict)


def token(text, top=None):
    """`top` maps the alternatives to their probabilities. Default: the token is certain."""
    top = top or {text: 1.0}
    listed = [{"token": t, "logprob": math.log(p) if p else -9999} for t, p in top.items()]
    chosen = next((each["logprob"] for each in listed if each["token"] == text), -9999)
    return {"token": text, "logprob": chosen, "top_logprobs": listed}


def completion(content, finish="stop", tokens=None, output_tokens=OUTPUT_TOKENS, **message):
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
        "logprobs": tokens and {"content": tokens},
    }
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": output_tokens}
    return {"choices": [choice], "usage": usage}


def label_of(text):
    return "good" if text.count("up") > text.count("down") else "bad"


def by_cues(request):
    return label_of(request.text)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            request = Request(json.loads(body), headers, len(server.requests))
            server.requests.append(request)
        reply = server.answer(request)
        if reply is DROP:
            self.close_connection = True
        elif isinstance(reply, Status):
            self._send(reply.code, {"error": {"message": reply.message}}, reply.headers)
        else:
            self._send(200, completion(reply) if isinstance(reply, str) else reply, {})

    def _send(self, code, body, headers):
        content = json.dumps(body).encode()
        self.send_response(code)
        own = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (own | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class ChatServer(ThreadingHTTPServer):
    """`answer` takes a `Request` and gives a text, a completion, a `Status` or `DROP`."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.lock = answer, [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def table(self, **options):
        return {"plugin": "llm", "model": "toy", "base_url": self.url, **options}

    def taken(self):
        """The requests since the last call."""
        with self.lock:
            requests, self.requests = self.requests, []
        return requests


@contextmanager
def chat_server(answer=by_cues):
    with ChatServer(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
