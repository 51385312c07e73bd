"""The options of `llm`, and which key goes to which endpoint."""

import os
import re
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

import harness

from ..prompting import PromptOptions

OPENAI_URL = "https://api.openai.com/v1"
Parameter = Literal["logprobs", "response_format", "temperature", "max_tokens"]
# They would change what is asked, or its cost, behind the estimate's back.
RESERVED = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")


class Price(harness.Options):
    input: float = Field(ge=0, allow_inf_nan=False, description="Dollars a million tokens sent.")
    output: float = Field(ge=0, allow_inf_nan=False, description="Dollars a million generated.")


class LLMOptions(PromptOptions):
    model: str = Field(min_length=1, description="The model's name on the server.")
    base_url: str | None = Field(
        None, description="The endpoint, such as `http://localhost:8080/v1`. Default: OpenAI's."
    )
    api_key_env: str | None = Field(
        None,
        description="The name of the environment variable that holds the key. Default: "
        "`OPENAI_API_KEY` for OpenAI's endpoint, and no key for any other.",
    )
    price: Price | None = Field(
        None,
        description="Dollars a million tokens, as `{ input = 0.15, output = 0.60 }`. Default: "
        "from the table of `genai-prices`, or free on this machine.",
    )
    concurrency: int = Field(8, ge=1, le=1000, description="The most requests in flight at once.")
    temperature: float = Field(0.0, ge=0, description="The sampling temperature.")
    max_tokens: int = Field(
        1024,
        ge=1,
        description="The limit on a reply, with any reasoning. One cut off is no answer.",
    )
    request_timeout: float = Field(
        60.0,
        gt=0,
        description="Seconds of silence before a request is retried, with twice as long.",
    )
    retries: int = Field(8, ge=0, description="How often a request that failed is sent again.")
    omit: list[Parameter] = Field(
        [], description="Parameters not to send. Those that the server refuses need not be listed."
    )
    extra_body: dict[str, Any] = Field(
        {}, description='Further parameters of each request, as `{ reasoning_effort = "low" }`.'
    )

    # These messages never repeat the value, which may be a key.
    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("expected an address such as http://localhost:8080/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "it is stored with the results, so it may hold no password or query. Put the key "
                "in an environment variable, and name that in `api_key_env`."
            )
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str | None) -> str | None:
        if name is None or name in os.environ or re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            return name
        raise ValueError('expected the name of an environment variable, as "MY_KEY", not the key.')

    @field_validator("extra_body")
    @classmethod
    def _check_extra_body(cls, body: dict[str, Any]) -> dict[str, Any]:
        if reserved := [name for name in RESERVED if name in body]:
            raise ValueError(f"{reserved[0]!r} cannot be set here. Remove it.")
        return body

    @property
    def url(self) -> str:
        return self.base_url or OPENAI_URL

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback or ip_address(host).is_unspecified
        except ValueError:
            return host == "localhost"

    def require_unambiguous_endpoint(self) -> None:
        """Beside `OPENAI_BASE_URL`, the user may mean either server, and the key be for either."""
        ambient = os.environ.get("OPENAI_BASE_URL", "").rstrip("/")
        if self.base_url is None and ambient not in ("", OPENAI_URL):
            raise harness.UserError(
                "OPENAI_BASE_URL is set, but only the suite chooses the endpoint. Set `base_url` "
                f'to that address, or to "{OPENAI_URL}".'
            )

    def api_key(self) -> str | None:
        name = self.api_key_env or ("OPENAI_API_KEY" if self.url == OPENAI_URL else None)
        if name is None:
            return None
        key = os.environ.get(name, "").strip()
        if not key:
            raise harness.UserError(f"The environment variable {name} is not set. Export the key.")
        if not re.fullmatch(r"[!-~]+", key):
            raise harness.UserError(f"{name} holds a space or a character that no key has.")
        return key
