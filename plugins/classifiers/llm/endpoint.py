"""One request through the `openai` client, and what its failure means. Keys stop here."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from .options import OPENAI_URL, LLMOptions

SHOWN_CHARACTERS = 500
_ABOUT_THE_ROW = re.compile(
    r"context.(length|size|window)|prompt is too long|content.(filter|policy|management)"
    r"|invalid_prompt",
    re.IGNORECASE,
)
_ABOUT_ACCESS = re.compile(
    r"model.*(not.found|not exist|not available)|(unknown|invalid|no such|not a valid).model"
    r"|pinned to|api.key|credit|quota|billing",
    re.IGNORECASE,
)


@dataclass
class Failed(Exception):
    """A request that brought no completion."""

    cause: str
    status: int | None = None
    """That of an HTTP error. None if the connection failed, or the body was no completion."""
    retry_after: float | None = None
    reached_server: bool = True
    timed_out: bool = False

    def __str__(self) -> str:
        status = f"HTTP {self.status}: " if self.status else ""
        return status + " ".join(self.cause.split())[:SHOWN_CHARACTERS]

    @property
    def may_be_billed(self) -> bool:
        return self.status is None and self.reached_server

    @property
    def is_transient(self) -> bool:
        if self.status is None:
            return True
        retried = self.status in (408, 409, 429) or (self.status >= 500 and self.status != 501)
        return retried and "insufficient_quota" not in self.cause

    @property
    def is_about_the_row(self) -> bool:
        return self.status in (400, 413, 422) and bool(_ABOUT_THE_ROW.search(self.cause))

    @property
    def may_be_about_a_parameter(self) -> bool:
        return self.status in (400, 422) and not _ABOUT_ACCESS.search(self.cause)


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


class Endpoint:
    def __init__(self, options: LLMOptions) -> None:
        self._key = options.api_key()
        own = os.environ if options.url == OPENAI_URL else dict[str, str]()
        organisation, project = own.get("OPENAI_ORG_ID"), own.get("OPENAI_PROJECT_ID")
        # The client would take keys, headers and an address from these, for any server.
        with _without_openai_variables():
            import openai

            self._client = openai.OpenAI(
                api_key=self._key or "unused",
                organization=organisation,
                project=project,
                base_url=options.url,
                max_retries=0,
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False, trust_env=not options.is_loopback
                ),
            )
        self._headers = {} if self._key else {"Authorization": openai.Omit()}

    def close(self) -> None:
        self._client.close()

    def complete(self, body: Mapping[str, Any], timeout: float) -> dict[str, Any]:
        """The completion, or raises `Failed`."""
        import openai

        try:
            # The typed method takes longer to check a request than a quick server to answer it.
            text = self._client.post(
                "/chat/completions",
                cast_to=bytes,
                content=json.dumps(body).encode(),
                options={"timeout": timeout, "headers": self._headers},
            ).decode("utf-8", "replace")
        except openai.APIStatusError as error:
            response = error.response
            cause = self._redacted(response.text)
            failed = Failed(cause, response.status_code, _retry_after(response.headers))
        except openai.APIConnectionError as error:
            kind = type(error.__cause__).__name__
            failed = Failed(
                self._redacted(f"{kind}: {error.__cause__}"),
                reached_server=not kind.startswith("Connect"),
                timed_out=isinstance(error, openai.APITimeoutError),
            )
        else:
            text = self._redacted(text)
            with suppress(ValueError, LookupError, TypeError):
                completion = json.loads(text)
                choice = completion["choices"][0]
                if isinstance(choice["message"], dict) and choice.get("finish_reason") != "error":
                    return completion
            failed = Failed(f"The reply is no chat completion: {text}")
        # Raised out here, so that its traceback holds none of the client's errors.
        raise failed

    def _redacted(self, text: str) -> str:
        """A server may echo the key. Placeholders such as "none" could be part of any reply."""
        if not self._key or len(self._key) < 8:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", r"\/"), "[key]")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a number or a date (RFC 9110)."""
    value = headers.get("retry-after", "")
    if re.fullmatch(r"\d{1,6}(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
