"""What keeps a paid classifier's money safe: its stored answers, and its budget for one run."""

import math
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..support.cache import REQUESTS, Cache
from ..support.digests import digest
from ..support.errors import UserError
from ..wording import dollars


class Totals(NamedTuple):
    spent: float = 0.0
    requests: int = 0
    """Those that were settled as answered."""
    in_flight: int = 0
    stopped: bool = False


@dataclass(frozen=True)
class Ledger:
    """One classifier's spending in one run, in a SQLite file that all its processes share."""

    file: Path | None = None
    budget: float = math.inf
    dataset: str = ""
    """The one whose requests are entered. The budget is for all datasets together."""

    def connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self.file or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
        )
        database.executescript(
            """
            PRAGMA synchronous = OFF;
            PRAGMA journal_mode = WAL;
            CREATE TABLE IF NOT EXISTS ledger AS
            SELECT 0.0 AS spent, 0.0 AS held, 0 AS requests, 0 AS in_flight, 0 AS stopped;
            CREATE TABLE IF NOT EXISTS payments (dataset TEXT, dollars REAL);
            """
        )
        return database

    def totals(self) -> Totals:
        with closing(self.connect()) as database:
            query = "SELECT spent, requests, in_flight, stopped FROM ledger"
            return Totals(*database.execute(query).fetchone())

    def spent_on_dataset(self) -> float:
        with closing(self.connect()) as database:
            query = "SELECT total(dollars) FROM payments WHERE dataset = ?"
            return database.execute(query, (self.dataset,)).fetchone()[0]

    def stop(self) -> None:
        """No further request is allowed."""
        with closing(self.connect()) as database:
            database.execute("UPDATE ledger SET stopped = 1")


class Account:
    """A paid classifier's stored answers and budget. Its methods may be called from any thread.

    Args:
        cache: Where answers are stored. Without one, none are.
        ledger: The run's record of spending. Default: one of its own, with no limit.
    """

    def __init__(self, cache: Cache | None = None, ledger: Ledger | None = None) -> None:
        self._cache, self._ledger = cache, ledger or Ledger()
        self._settled = threading.Condition()
        self._in_flight = 0

    def recall(self, key: str) -> bytes | None:
        """The answer that was stored for a request, or None.

        Args:
            key: A `harness.digest` of the whole request.
        """
        if self._cache is None or not (file := _file(self._cache, key)).exists():
            return None
        checksum, _, answer = file.read_bytes().partition(b"\n")
        return answer if checksum == digest(answer).encode() else None

    def store(self, key: str, answer: bytes) -> None:
        """Keep an answer for all later runs. Call it as soon as the answer arrives.

        Args:
            key: A `harness.digest` of the whole request.
            answer: What `recall` is to return.
        """
        if self._cache is not None:
            file = _file(self._cache, key)
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{uuid.uuid4().hex}")
            draft.write_bytes(digest(answer).encode() + b"\n" + answer)
            draft.replace(file)

    def exclusive(self, key: str) -> AbstractContextManager[None]:
        """A lock among runs that share a cache, so that two do not pay for the same request.

        Args:
            key: A `harness.digest` of what the requests go to.
        """
        return nullcontext() if self._cache is None else self._cache.lock(key)

    @contextmanager
    def charge(self, expected: float, at_most: float) -> Iterator[Callable[[float | None], None]]:
        """Reserve money for the one request that the block sends, or raise `UserError`.

        The block gets a function to call with the dollars that the answer cost, or with None if
        the request was turned away unpaid. If it is not called, the request may have been billed,
        so `expected` stays counted against the budget.

        Args:
            expected: The dollars that the request is likely to cost.
            at_most: The most that it can cost. Where the budget lacks room for that, requests go
                one at a time.
        """
        reserved = self._reserve(expected, max(expected, at_most))
        settled: list[float | None] = []
        try:
            yield settled.append
        finally:
            paid = settled[-1] if settled else None
            released = reserved if settled else reserved - expected
            with self._settled:
                if paid:
                    self._connection.execute(
                        "INSERT INTO payments VALUES (?, ?)", (self._ledger.dataset, paid)
                    )
                self._update(
                    "spent = spent + ?, held = held - ?, requests = requests + ?, "
                    "in_flight = in_flight - 1",
                    (paid or 0.0, released, paid is not None),
                )
                self._in_flight -= 1
                self._settled.notify_all()

    def _reserve(self, expected: float, at_most: float) -> float:
        with self._settled:
            while not self._update(
                "held = held + ?, in_flight = in_flight + 1 "
                "WHERE NOT stopped AND round(spent + held + ?, 12) <= ?",
                (at_most, at_most if self._in_flight else expected, self._ledger.budget),
            ):
                if not self._in_flight:
                    self._update("stopped = 1", ())
                    raise self._over_budget()
                self._settled.wait()
            self._in_flight += 1
        return at_most

    def _over_budget(self) -> UserError:
        reached = f"It reached its budget of {dollars(self._ledger.budget)} a run."
        return UserError(
            f"{reached} Run again, or raise `budget`, to go on. Answers in the cache are not paid "
            "for twice, but --no-cache keeps none."
        )

    def _update(self, change: str, values: tuple[float, ...]) -> bool:
        return self._connection.execute(f"UPDATE ledger SET {change}", values).rowcount > 0

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        return self._ledger.connect()


def _file(cache: Cache, key: str) -> Path:
    name = digest(key)
    return cache.root / REQUESTS / name[:2] / name
