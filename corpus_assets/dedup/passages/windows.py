"""Windows of neighbouring lines, sentences or terms, and their 128-bit fingerprints."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows, mix64
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.lines import scan_lines
from corpus_assets.text.sentences import scan_sentences
from corpus_assets.text.terms import scan_terms
from corpus_assets.text.unicode import DIGIT, TERM, ascii_table, decode, fold, kind_of

# The columns of a window's span, in bytes. A window that starts before another's REACH joins its cut.
START, END, REACH = range(3)
# The columns of a stretch: some neighbouring windows of one document, counted from its first.
DOCUMENT, FIRST, STOP = range(3)

_LOWER = ascii_table(lambda character: ord(character.lower()))
_OPENS_TERM = ascii_table(str.isalnum)
_ZERO = uint64(ord("0"))
_LOW_PRIME, _HIGH_PRIME = uint64(0x9E3779B185EBCA87), uint64(0xC2B2AE3D27D4EB4F)


class Windows(NamedTuple):
    """In the order of the text."""

    low: np.ndarray  # the two halves of the fingerprint
    high: np.ndarray
    spans: np.ndarray

    @classmethod
    def room_for(cls, count: int) -> "Windows":
        return cls(np.empty(count, uint64), np.empty(count, uint64), np.empty((count, 3), np.int32))


class _Units(NamedTuple):
    """Scratch space for the units of one document."""

    low: np.ndarray
    high: np.ndarray
    spare: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def room_for(cls, texts: Texts) -> "_Units":
        count = texts.longest // 2 + 2
        return cls(*np.empty((3, count), uint64), *np.empty((2, count), np.int32))


def line_windows(texts: Texts, digits_as_zero: bool) -> Windows:
    return _prose_windows(texts, False, digits_as_zero, 1)


def sentence_windows(texts: Texts, width: int) -> Windows:
    return _prose_windows(texts, True, False, width)


def term_windows(texts: Texts, width: int, stretches: np.ndarray) -> Windows:
    """Only the windows in the given stretches."""
    windows = Windows.room_for(int((stretches[:, STOP] - stretches[:, FIRST]).sum()))
    _fingerprint_terms(*texts, width, stretches, _Units.room_for(texts), windows)
    return windows


def _prose_windows(texts: Texts, by_sentence: bool, digits_as_zero: bool, width: int) -> Windows:
    windows = Windows.room_for(len(texts.data) // 2 + len(texts.offsets))
    count = _fingerprint_prose(*texts, by_sentence, digits_as_zero, width, _Units.room_for(texts), windows)
    return Windows(*(column[:count] for column in windows))


@kernel
def _fingerprint_prose(
    data: np.ndarray,
    offsets: np.ndarray,
    by_sentence: bool,
    digits_as_zero: bool,
    width: int,
    units: _Units,
    windows: Windows,
) -> int:
    filled = np.int64(0)
    low, high, _, starts, ends = units
    for document in range(len(offsets) - 1):
        base = offsets[document]
        text = data[base : offsets[document + 1]]
        count = scan_sentences(text, starts, ends) if by_sentence else scan_lines(text, starts, ends)
        for i in range(count):
            low[i], high[i] = _hash_folded(text, starts[i], ends[i], digits_as_zero)
        if count >= width:
            filled = _append(units, base, np.int64(0), count - width + 1, width, windows, filled)
    return filled  # type: ignore[return-value]


@kernel
def _fingerprint_terms(
    data: np.ndarray, offsets: np.ndarray, width: int, stretches: np.ndarray, units: _Units, windows: Windows
) -> None:
    filled = count = np.int64(0)
    low, high, _, starts, ends = units
    spans = windows.spans
    for i in range(len(stretches)):
        document = stretches[i, DOCUMENT]
        first, stop = np.int64(stretches[i, FIRST]), np.int64(stretches[i, STOP])
        base = offsets[document]
        text = data[base : offsets[document + 1]]
        if i == 0 or document != stretches[i - 1, DOCUMENT]:
            # Asking for starts would triple the scan's time, and only those in stretches are needed.
            count = scan_terms(text, low, None, ends)
        for term in range(first, min(stop + width, count)):
            starts[uint64(term)] = _next_term(text, uint64(ends[uint64(term - 1)] if term else 0))
            high[uint64(term)] = mix64(low[uint64(term)])
        filled = _append(units, base, first, stop, width, windows, filled)
        # Terms that are cut one after the other make one cut, with all that stands between them.
        for window in range(first, min(stop, count - width)):
            spans[filled - stop + window, REACH] = base + starts[window + width] + 1


@step
def _next_term(text: np.ndarray, at: uint64) -> uint64:
    while not _OPENS_TERM[text[at]]:
        point, after = decode(text, at)
        if point >= 0x80 and kind_of(point) & TERM:
            break
        at = after
    return at


@step
def _append(units: _Units, base: int, first: int, stop: int, width: int, windows: Windows, at: int) -> int:
    """Add the windows from `first` to `stop` of the document at `base`, and return how many there now are."""
    low, high, spare, starts, ends = units
    hash_windows(high[first : stop + width - 1], width, windows.high[at:])
    # Some long regular patterns defeat every rolling hash, so this half rolls twice with a mix in between.
    inner = (width + 1) // 2
    count = hash_windows(low[first : stop + width - 1], inner, spare)
    hash_windows(spare[:count], width - inner + 1, windows.low[at:])
    spans = windows.spans
    for i in range(stop - first):
        row = uint64(at + i)
        spans[row, START] = base + starts[uint64(first + i)]
        spans[row, END] = spans[row, REACH] = base + ends[uint64(first + i + width - 1)]
    return at + stop - first


@step
def _hash_folded(text: np.ndarray, start: int, end: int, digits_as_zero: bool) -> tuple[uint64, uint64]:
    """Two unrelated hashes of a range in lower case."""
    low, high, at = _HIGH_PRIME, _LOW_PRIME, uint64(start)
    while at < uint64(end):
        if text[at] < 0x80:
            point, at = uint64(_LOWER[text[at]]), at + uint64(1)
        else:
            point, at = decode(text, at)
            point = fold(point)
        if digits_as_zero and kind_of(point) & DIGIT:
            point = _ZERO
        low = _rotate(low ^ (point * _HIGH_PRIME), uint64(31)) * _LOW_PRIME
        high = _rotate(high + point * _LOW_PRIME, uint64(27)) * _HIGH_PRIME
    return mix64(low), mix64(high)


@step
def _rotate(value: uint64, bits: uint64) -> uint64:
    return value << bits | value >> (uint64(64) - bits)
