"""The errors that users can fix, and helpers for their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

SHOWN_CHOICES = 20


class UserError(Exception):
    """A bad suite, file or command: shown as one message, with exit status 2."""


class UnknownLabel(UserError):
    """A prediction that is no label. A classifier with `unknown = "wrong"` may have those."""


class ClassifierFailed(Exception):
    """A classifier raised, crashed or timed out where no report could show it: exit status 3."""


@contextmanager
def under(key: str) -> Iterator[None]:
    """Prefix the message of any `UserError` with a suite's key."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{key}: {error}") from error.__cause__


@contextmanager
def calling_plugin(name: str) -> Iterator[None]:
    """Turn any exception from a plugin's code into a `UserError` that names the plugin."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"The plugin {name!r} failed: {error!r}") from error


def listing(names: Iterable[str]) -> str:
    """Names for a message, as `'a', 'b', 'c'`.

    Args:
        names: The names. Beyond the first 20, only their number is given.
    """
    quoted = [repr(name) for name in names]
    rest = len(quoted) - SHOWN_CHOICES
    shown = ", ".join(quoted[:SHOWN_CHOICES])
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, or else lists the choices.

    Args:
        name: What the user wrote.
        choices: The valid names.
    """
    by_folded = {choice.casefold(): choice for choice in choices}
    if match := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[match[0]]!r}?"
    return f"Choose from {listing(by_folded.values())}." if by_folded else "There are none."


def require_known(names: Iterable[str | None] | None, known: Iterable[str], problem: str) -> None:
    """Raise `problem` with the first of `names` that is not `known`. None is skipped."""
    choices = list(dict.fromkeys(known))
    for name in names or ():
        if name is not None and name not in choices:
            raise UserError(f"{problem} {name!r}. {nearest(name, choices)}")


def missing_file(path: Path) -> str:
    """A message for a path that does not exist, with the closest name in its folder."""
    if path.parent.is_dir() and (siblings := sorted(file.name for file in path.parent.iterdir())):
        return f"{path} does not exist. {nearest(path.name, siblings)}"
    return f"{path} does not exist."
