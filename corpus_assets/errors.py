"""The one error that users are shown without a traceback."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 20


class CorpusError(ValueError):
    """Something the user can put right. The message says what, and how."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to end a message with: the closest known name, or else what is known."""
    names = sorted(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]}?"
    more = f", and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
    return f"Known: {', '.join(names[:_MOST_LISTED]) or 'none'}{more}."


class Fault(CorpusError):
    """The machine failed, not the recipe or the input: a worker died, the disk is full, a file is corrupt."""
