"""What every reader yields, and the two ways in which reading can go wrong."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

MAX_RECORD_BYTES = 64 * 2**20
MAX_NESTING = 254  # orjson's limit
MAX_VALUES = 4_000_000  # in one record: parsed, each takes some 100 bytes
CHUNK_BYTES = 2**20


class Damaged(Exception):
    """The file as a whole cannot be read. The message gives the cause, and leaves the name to the caller."""


@dataclass(frozen=True)
class Unreadable:
    """One bad record. Its neighbours are read."""

    cause: str


Record = dict[str, Any] | Unreadable

TOO_LARGE = Unreadable(f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB")
TOO_MANY_VALUES = Unreadable(f"the record has more than the limit of {MAX_VALUES:,} values")
TOO_DEEP = Unreadable(f"the record is nested deeper than the limit of {MAX_NESTING} levels")


def undecodable(encoding: str | None = None) -> Unreadable:
    return Unreadable(
        f"the text is not {(encoding or 'utf-8').upper()} (name its encoding with --encoding, such as cp1252 or utf-16)"
    )


def has_too_many_values(record: bytes, separator: bytes, quoted: bytes) -> bool:
    """Counts the separators outside of strings, which the pattern `quoted` matches."""
    if record.count(separator) < MAX_VALUES:
        return False
    bare, strings = re.subn(quoted, b"", record, count=MAX_VALUES)
    return max(strings, bare.count(separator)) >= MAX_VALUES


def parsed(items: Iterable[Any], parse: Callable[[Any], Record]) -> Iterator[Record]:
    return (item if type(item) is Unreadable else parse(item) for item in items)


def whole_records(blocks: Iterable[list[bytes]]) -> Iterator[tuple[list[Any], int]]:
    """Rejoin the records that straddle blocks, each of which comes cut at the ends of records.

    Yields the records that end in a block, with their size. One past the limit is counted, not kept.
    """
    started: list[bytes] = []
    size = 0

    def finish() -> bytes | Unreadable:
        return b"".join(started) if size <= MAX_RECORD_BYTES else TOO_LARGE

    for first, *rest in blocks:
        size += len(first)
        started.append(first)
        if size > MAX_RECORD_BYTES:
            started.clear()
        if rest:
            last = rest.pop()
            records, total = [finish(), *rest], min(size, MAX_RECORD_BYTES) + sum(map(len, rest))
            started, size = [last], len(last)
            yield records, total
    if size:
        yield [finish()], min(size, MAX_RECORD_BYTES)
