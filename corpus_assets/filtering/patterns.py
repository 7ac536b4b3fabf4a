"""Short byte patterns, searched 64 places at a time, and rewriting only the lines where one occurs."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from corpus_assets.filtering.pages import Pages
from corpus_assets.text.bits import BLOCK, bits_between, first_bits, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step

_LENGTH, _LOW, _HIGH, _IGNORED = range(4)
_LONGEST, _CASE_BIT = 20, 0x20


def patterns(*sources: bytes) -> np.ndarray:
    """Alternatives, each a row of bytes and ranges such as `[0-9]`. Lower-case letters match either case."""
    table = np.zeros((len(sources), _LONGEST, 4), np.uint8)
    for pattern, source in zip(table, sources, strict=True):
        items = re.findall(rb"\[(.)-(.)]|(.)", source, re.DOTALL)
        for place, (low, high, byte) in enumerate(items):
            pattern[place] = len(items), ord(low or byte), ord(high or byte), _CASE_BIT * byte.islower()
    table.flags.writeable = False
    return table


def lines_with(pages: Pages, table: np.ndarray) -> np.ndarray:
    """The numbers of the lines that hold a match."""
    found = np.empty(len(pages.lines.starts), np.int64)
    matches = np.zeros(len(pages.texts.data) // BLOCK + 1, np.uint64)
    return found[: _lines_with(pages.texts.data, pages.lines.starts, pages.lines.ends, table, matches, found)]


@kernel
def _lines_with(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
    matches: np.ndarray,
    found: np.ndarray,
) -> int:
    for pattern in range(len(table)):
        _mark(data, table[pattern], matches)
    count = line = 0
    for block in range(len(matches)):
        mask = matches[block]
        while mask:
            bit, mask = take_bit(mask)
            while line < len(ends) and ends[line] <= block * BLOCK + bit:
                line += 1
            if line < len(ends) and starts[line] <= block * BLOCK + bit:
                found[count] = line
                count, line = count + 1, line + 1
    return count


@step
def _mark(data: np.ndarray, pattern: np.ndarray, matches: np.ndarray) -> None:
    """Three of the pattern's bytes, kept in registers, rule out nearly every block."""
    last = np.int64(pattern[0, _LENGTH]) - 1
    middle = last // 2
    head, centre, tail = _item(pattern, np.int64(0)), _item(pattern, middle), _item(pattern, last)
    for block in range(len(matches)):
        at = block * BLOCK
        mask = bits_between(data, at, head[0], head[1], head[2])
        mask &= bits_between(data, at + middle, centre[0], centre[1], centre[2])
        mask &= bits_between(data, at + last, tail[0], tail[1], tail[2])
        if mask:
            matches[block] |= _match(data, at, mask, pattern)


@step
def _item(pattern: np.ndarray, place: int) -> tuple[int, int, int]:
    return pattern[place, _LOW], pattern[place, _HIGH], pattern[place, _IGNORED]


@step
def _match(text: np.ndarray, at: int, candidates: np.uint64, pattern: np.ndarray) -> np.uint64:
    for place in range(pattern[0, _LENGTH]):
        low, high, ignored = _item(pattern, np.int64(place))
        candidates &= bits_between(text, at + place, low, high, ignored)
        if not candidates:
            break
    return candidates


@step
def holds(text: np.ndarray, start: int, end: int, table: np.ndarray) -> bool:
    """Whether any of the patterns matches within a range."""
    for pattern in range(len(table)):
        for at in range(start, end, BLOCK):
            if _match(text, at, first_bits(end - at - table[pattern, 0, _LENGTH] + 1), table[pattern]):
                return True
    return False


def matching_lines(pages: Pages, table: np.ndarray) -> Iterator[tuple[int, int, int, str]]:
    """The document, start, end and text of each line that holds a match."""
    if len(numbers := lines_with(pages, table)):
        documents = np.searchsorted(pages.lines.offsets, numbers, "right") - 1
        spans = np.stack([documents, pages.lines.starts[numbers], pages.lines.ends[numbers]], axis=1)
        for document, start, end in spans.tolist():
            yield document, start, end, str(pages.texts.data.data[start:end], "utf-8")


def rewrite_lines(
    pages: Pages, table: np.ndarray, rewrite: Callable[[str], tuple[str, int]]
) -> tuple[Pages, np.ndarray]:
    """Pass the lines that hold a match through `rewrite`, and add up the changes it counts by document."""
    data, copied = pages.texts.data.data, 0
    pieces: list[memoryview | bytes] = []
    growth, changes = np.zeros((2, len(pages) + 1), np.int64)
    for document, start, end, line in matching_lines(pages, table):
        line, count = rewrite(line)
        if count:
            pieces += [data[copied:start], encoded := line.encode()]
            growth[document + 1] += len(encoded) - (end - start)
            changes[document] += count
            copied = end
    if pieces:
        offsets = pages.texts.offsets + np.cumsum(growth)
        offsets.flags.writeable = False
        pages = Pages(Texts(np.frombuffer(b"".join([*pieces, data[copied:]]), np.uint8), offsets))
    return pages, changes[:-1]
