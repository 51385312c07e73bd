"""Servers that are busy, broken or particular."""

import time
from email.utils import formatdate

import pytest

from harness import UserError
from tests.helpers.chat_server import DROP, Status, by_cues, chat_server, label_of

TEXTS = [f"{'up' if number % 3 else 'down'} {number}" for number in range(24)]
LABELS = list(map(label_of, TEXTS))
OPTIONAL = {"logprobs", "response_format", "temperature", "max_tokens"}


def test_failures_of_transport_are_retried_and_never_scored(llm, server):
    faults = {0: Status(503), 3: DROP, 5: Status(500), 7: {"error": "upstream"}, 9: Status(429)}

    def answer(request):
        if request.number == 11:
            time.sleep(1.5)
            return "a stalled reply"
        return faults.get(request.number) or by_cues(request)

    server.answer = answer
    output = llm(request_timeout=0.5).predict(TEXTS)
    assert output.labels == LABELS and len(server.requests) >= len(TEXTS) + len(faults) + 1


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_out(llm, server, as_date):
    def answer(request):
        value = formatdate(time.time() + 1.4, usegmt=True) if as_date else "0.4"
        return by_cues(request) if request.number else Status(429, headers={"Retry-After": value})

    server.answer = answer
    assert llm().predict(TEXTS).labels == LABELS
    assert server.requests[1].received - server.requests[0].received >= 0.35


def test_a_rate_limit_lowers_the_concurrency(llm, server):
    served = []

    def two_at_once(request):
        with server.lock:
            if len(served) == 2:
                return Status(429)
            served.append(request.number)
        time.sleep(0.02)
        served.remove(request.number)
        return by_cues(request)

    server.answer = two_at_once
    texts = [f"up {number}" for number in range(60)]
    assert llm(concurrency=16).predict(texts).labels == ["good"] * 60
    assert len(server.requests) < 2 * len(texts)


def test_a_server_that_stays_down_fails_the_classifier(llm, server):
    server.answer = lambda request: Status(503, "overloaded")
    with pytest.raises(UserError, match=r"no answer in 3 attempts.*503.*overloaded"):
        llm(retries=2).predict(TEXTS)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "status",
    [
        Status(401, "Incorrect API key"),
        Status(404, "No such route"),
        Status(400, "The model `toy` does not exist"),
        Status(429, "insufficient_quota"),
        Status(402, "Out of funds"),
    ],
    ids=lambda status: str(status.code),
)
def test_what_cannot_succeed_stops_after_one_request(llm, server, status):
    server.answer = lambda request: status
    with pytest.raises(UserError, match=f"{status.code}.*{status.message}"):
        llm().predict(TEXTS)
    assert len(server.requests) == 1


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("refused", [{name} for name in sorted(OPTIONAL)] + [OPTIONAL])
def test_only_the_refused_parameters_are_given_up(llm, server, refused, named):
    def answer(request):
        if found := sorted(refused & request.body.keys()):
            return Status(400, f"Unsupported parameter: {found[0]}" if named else "Bad request")
        return by_cues(request)

    server.answer = answer
    assert llm().predict(TEXTS).labels == LABELS
    last = server.requests[-1].body
    assert OPTIONAL & last.keys() == OPTIONAL - refused
    assert ("max_completion_tokens" in last) == (named and "max_tokens" in refused)
    assert all(request.text == TEXTS[0] for request in server.requests[: -len(TEXTS)])


def test_a_redirect_is_not_followed(llm, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret-of-mine")
    with chat_server() as other:
        moved = Status(307, headers={"Location": f"{other.url}/chat/completions"})
        server.answer = lambda request: moved
        with pytest.raises(UserError, match="Redirects are not followed"):
            llm(api_key_env="MY_KEY").predict(TEXTS)
        assert not other.requests
