"""Short byte patterns, searched 64 places at a time, and rewriting only the lines where one occurs."""

import re
from collections.abc import Callable

import numpy as np

from corpus_assets.text.bits import BLOCK, bits_between, first_bits, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.lines import CR, LF, line_end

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


@step
def search(text: np.ndarray, start: int, end: int, table: np.ndarray) -> int:
    """Where the first match of any of the patterns starts, or else `end`."""
    for at in range(start, end, BLOCK):
        found = np.uint64(0)
        for pattern in range(len(table)):
            length = np.int64(table[pattern, 0, _LENGTH])
            matches = first_bits(end - at - length + 1)
            for place in range(length):
                low, high = table[pattern, place, _LOW], table[pattern, place, _HIGH]
                matches &= bits_between(text, at + place, low, high, table[pattern, place, _IGNORED])
                # Three bytes nearly always settle it, and a branch that is always taken costs nothing.
                if (place >= 2) & (matches == 0):
                    break
            found |= matches
        if found:
            return at + take_bit(found)[0]
    return end


def lines_with(texts: Texts, table: np.ndarray) -> list[list[int]]:
    """The document, start and end of each line that holds a match."""
    found = np.empty((256, 3), np.int64)
    count = _lines_with(*texts, table, found)
    if count > len(found):
        found = np.empty((count, 3), np.int64)
        _lines_with(*texts, table, found)
    return found[:count].tolist()


@kernel
def _lines_with(data: np.ndarray, offsets: np.ndarray, table: np.ndarray, found: np.ndarray) -> int:
    count = 0
    for document in range(len(offsets) - 1):
        at, end = offsets[document], offsets[document + 1]
        while at < end:
            start = search(data, at, end, table)
            if start == end:
                break
            at = line_end(data, start, end)
            while start > offsets[document] and not LF <= data[start - 1] <= CR:
                start -= 1
            if count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = document, start, at
            count += 1
    return count


def rewrite_lines(
    texts: Texts, table: np.ndarray, rewrite: Callable[[str], tuple[str, int]]
) -> tuple[Texts, np.ndarray]:
    """Pass the lines that hold a match through `rewrite`, and add up the changes it counts by document."""
    data, pieces, copied = texts.data.data, [], texts.offsets[0]
    growth, changes = np.zeros((2, len(texts.offsets)), np.int64)
    for document, start, end in lines_with(texts, table):
        line, count = rewrite(str(data[start:end], "utf-8"))
        if count:
            pieces += [data[copied:start], encoded := line.encode()]
            growth[document + 1] += len(encoded) - (end - start)
            changes[document] += count
            copied = end
    if pieces:
        offsets = texts.offsets - texts.offsets[0] + np.cumsum(growth)
        offsets.flags.writeable = False
        texts = Texts(np.frombuffer(b"".join([*pieces, data[copied : texts.offsets[-1]]]), np.uint8), offsets)
    return texts, changes[:-1]
