"""Keys, endpoints and prices. What concerns other hosts is tested without building a client."""

import traceback

import pytest

import harness
from harness import UserError
from harness.contract.options import validate
from harness_plugins.classifiers import llm as plugin
from harness_plugins.classifiers.llm.options import LLMOptions
from harness_plugins.classifiers.llm.prices import Tokens, pricing
from tests.helpers.chat_server import Status

SECRET = "sk-0123456789-secret"


def options(**values):
    return validate(LLMOptions, {"model": "gpt-4o-mini"} | values)


def test_no_openai_variable_reaches_another_server(llm, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Token: {SECRET}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/elsewhere")
    llm().predict(["a"])
    llm(api_key_env="OPENAI_API_KEY").predict(["a"])
    untied, tied = (request.headers for request in server.requests)
    assert "authorization" not in untied and SECRET not in str(untied)
    assert tied.pop("authorization") == f"Bearer {SECRET}" and SECRET not in str(tied)


def test_the_default_key_is_for_the_default_endpoint_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET + "\n")
    assert options().api_key() == SECRET
    assert options(base_url="https://api.openai.com.example/v1").api_key() is None
    assert options(base_url="http://api.openai.com/v1").api_key() is None
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(UserError, match="OPENAI_API_KEY is not set"):
        options().api_key()


def test_the_environment_does_not_choose_the_endpoint(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(UserError, match="only the suite chooses"):
        plugin.traits(options(), harness.Dataset({}, ("bad", "good")))


@pytest.mark.parametrize(
    "values",
    [
        {"api_key_env": SECRET},
        {"api_key_env": "gsk_secret"},
        {"api_key": SECRET},
        {"base_url": f"http://me:{SECRET}@localhost/v1"},
        {"base_url": f"http://localhost/v1?key={SECRET}"},
    ],
)
def test_a_key_in_the_suite_is_refused_and_not_repeated(values):
    with pytest.raises(UserError) as refusal:
        options(**values)
    assert "secret" not in str(refusal.value)


def test_an_echoed_key_is_hidden(llm, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", SECRET)
    server.answer = lambda request: request.headers["authorization"]
    assert llm(api_key_env="MY_KEY").predict(["a"]).replies == ["Bearer [key]"]
    server.answer = lambda request: Status(401, request.headers["authorization"])
    with pytest.raises(UserError) as refusal:
        llm(api_key_env="MY_KEY").predict(["a"])
    assert SECRET not in "".join(traceback.format_exception(refusal.value))


def test_prices_come_from_the_suite_the_table_or_nowhere():
    million, when = Tokens(1_000_000, 1_000_000), 1_750_000_000
    assert pricing(options())(million, when) == pytest.approx(0.15 + 0.60)
    assert pricing(options(price={"input": 1, "output": 2}))(million, when) == 3
    for host in ("localhost", "127.0.0.1", "[::1]"):
        assert pricing(options(base_url=f"http://{host}:1/v1"))(million, when) == 0
    for unknown in ({"model": "unheard-of"}, {"base_url": "https://localhost.example/v1"}):
        with pytest.raises(UserError, match="No price is known"):
            pricing(options(**unknown))
