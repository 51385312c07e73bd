"""How many requests are in flight, and when the next may go."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """Another request has failed for good, so this one is not sent."""


class Pace:
    """Additive increase and multiplicative decrease, as in TCP (Chiu and Jain 1989)."""

    def __init__(self, most: int) -> None:
        self.answered = 0
        self._most, self._allowed, self._in_flight = most, float(most), 0
        self._resume_at = 0.0
        self._changed = threading.Condition()
        self._stopped = threading.Event()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            while not self._stopped.is_set() and (self.pause or self._is_full()):
                self._changed.wait(self.pause or None)
            if self._stopped.is_set():
                raise Stopped
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def _is_full(self) -> bool:
        return self._in_flight + 1 > self._allowed

    @property
    def pause(self) -> float:
        """The seconds for which all requests still wait."""
        return max(0.0, self._resume_at - time.monotonic())

    def speed_up(self) -> None:
        with self._changed:
            self.answered += 1
            self._allowed = min(self._most, self._allowed + 1 / self._allowed)

    def slow_down(self, pause: float) -> None:
        with self._changed:
            # The requests that were in flight together count as one warning.
            if not self.pause:
                self._allowed = max(1.0, self._allowed / 2)
            self._resume_at = max(self._resume_at, time.monotonic() + pause)

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def stop(self) -> None:
        self._stopped.set()
        with self._changed:
            self._changed.notify_all()
