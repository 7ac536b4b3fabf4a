"""Lines: what stands between line breaks (LF, CR, CRLF, VT or FF), trimmed. Blank ones are passed over."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.text.bits import BLOCK, bits_between, count_bits, first_bits, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.unicode import SPACE, decode, kind_of

LF, CR = 10, 13


class Lines(NamedTuple):
    """Document i has the lines from `offsets[i]` to `offsets[i + 1]`."""

    starts: np.ndarray  # bytes, into the data of all the texts
    ends: np.ndarray
    offsets: np.ndarray


def split_lines(texts: Texts) -> Lines:
    starts, ends = np.empty((2, len(texts.data) // 2 + len(texts.offsets)), np.int64)
    offsets = np.zeros(len(texts.offsets), np.int64)
    _split_lines(*texts, starts, ends, offsets)
    return Lines(starts[: offsets[-1]], ends[: offsets[-1]], offsets)


@kernel
def _split_lines(
    data: np.ndarray, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray
) -> None:
    for document in range(len(offsets) - 1):
        base, first = offsets[document], firsts[document]
        last = first + scan_lines(data[base : offsets[document + 1]], starts[first:], ends[first:])
        for line in range(first, last):
            starts[line] += base
            ends[line] += base
        firsts[document + 1] = last


@step
def scan_lines(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> int:
    """Write the byte range of each line of one document, and return how many there are.

    Both arrays need room for `len(text) // 2 + 1` items.
    """
    count = at = np.int64(0)
    while at < len(text):
        stop = line_end(text, at, len(text))
        start, end = trim(text, at, stop)
        if start < end:
            starts[count], ends[count] = start, end
            count += 1
        at = stop + 1
    return count  # type: ignore[return-value]


@step
def line_end(text: np.ndarray, start: int, end: int) -> int:
    """Where the first line break is, or else `end`."""
    for at in range(start, end, BLOCK):
        breaks = bits_between(text, at, LF, CR, 0)
        if breaks:
            return min(at + take_bit(breaks)[0], end)
    return end


@step
def trim(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The range without the white space at either end."""
    while start < end:
        point, after = decode(text, uint64(start))
        if not kind_of(point) & SPACE:
            break
        start = np.int64(after)  # type: ignore[assignment]
    while start < end:
        point, before = last_character(text, end)
        if not kind_of(point) & SPACE:
            break
        end = before
    return start, end


@step
def last_character(text: np.ndarray, end: int) -> tuple[uint64, int]:
    """The code point that ends at a byte, and where it starts."""
    at = end - 1
    while text[uint64(at)] & 0xC0 == 0x80:
        at -= 1
    return decode(text, uint64(at))[0], at


@step
def count_breaks(text: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """How many line breaks there are, and how many of them are CRLF."""
    breaks = pairs = 0
    for at in range(start, end, BLOCK):
        breaks += count_bits(bits_between(text, at, LF, CR, 0) & first_bits(end - at))
        crlf = bits_between(text, at, CR, CR, 0) & bits_between(text, at + 1, LF, LF, 0)
        pairs += count_bits(crlf & first_bits(end - at - 1))
    return breaks - pairs, pairs
