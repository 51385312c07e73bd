"""The error that users can mend, and the wording that helps them to."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

SHOWN_CHOICES = 20


class UserError(Exception):
    """A bad suite, file or command: shown as one message, with exit status 2."""


class ClassifierFailed(Exception):
    """A classifier raised, crashed or timed out where no report could show it: exit status 3."""


@contextmanager
def under(key: str) -> Iterator[None]:
    """Puts the suite's key in front of an error's message."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {error}") from error.__cause__


def listing(names: Iterable[str]) -> str:
    """`'a', 'b', 'c'`, cut short where there are many."""
    quoted = [repr(name) for name in names]
    rest = len(quoted) - SHOWN_CHOICES
    return ", ".join(quoted[:SHOWN_CHOICES]) + (f" and {rest:,} more" if rest > 0 else "")


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest of `choices`, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if match := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[match[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}." if by_folded else "There are none."


def require_known(names: Iterable[str | None] | None, known: Iterable[str], problem: str) -> None:
    """Raise `problem` with the first of `names` that is not `known`. None names nothing."""
    choices = list(dict.fromkeys(known))
    for name in names or ():
        if name is not None and name not in choices:
            raise UserError(f"{problem} {name!r}. {nearest(name, choices)}")


def missing_file(path: Path) -> str:
    siblings = sorted(other.name for other in path.parent.iterdir()) if path.parent.is_dir() else []
    return f"{path} does not exist. {nearest(path.name, siblings) * bool(siblings)}".strip()
