"""The windows of lines or sentences, which match in any case."""

import numpy as np
from numpy import uint8, uint64

from corpus_assets.dedup.passages.windows import END, REACH, START, Units, Windows, fingerprint_windows
from corpus_assets.text.bits import BLOCK, bits_between, first_bits, folded_product, sixteen_bytes, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.lines import scan_lines
from corpus_assets.text.sentences import scan_sentences
from corpus_assets.text.spans import SALTS, absorb
from corpus_assets.text.unicode import DIGIT, decode, encode, fold, kind_of

_ZERO = uint64(ord("0"))


def line_windows(texts: Texts, digits_as_zero: bool) -> Windows:
    return _prose_windows(texts, False, digits_as_zero, 1)


def sentence_windows(texts: Texts, width: int) -> Windows:
    return _prose_windows(texts, True, False, width)


def _prose_windows(texts: Texts, by_sentence: bool, digits_as_zero: bool, width: int) -> Windows:
    windows = Windows.room_for(len(texts.data) // 2 + len(texts.offsets))
    # A character's lower case may be a byte longer than it.
    keys = np.empty((2, 2 * texts.longest), uint8)
    count = _fingerprint_prose(*texts, by_sentence, digits_as_zero, width, *keys, Units.room_for(texts), windows)
    return Windows(*(column[:count] for column in windows))


@kernel
def _fingerprint_prose(
    data: np.ndarray,
    offsets: np.ndarray,
    by_sentence: bool,
    digits_as_zero: bool,
    width: int,
    ascii_folded: np.ndarray,
    rewritten: np.ndarray,
    units: Units,
    windows: Windows,
) -> int:
    filled, starts, ends, spans = uint64(0), units.starts, units.ends, windows.spans
    for document in range(len(offsets) - 1):
        base = offsets[document]
        text = data[base : offsets[document + 1]]
        count = scan_sentences(text, starts, ends) if by_sentence else scan_lines(text, starts, ends)
        _fold_ascii(text, digits_as_zero, ascii_folded)
        for i in range(count):
            key, start, end = ascii_folded, np.int64(starts[i]), np.int64(ends[i])
            if _needs_more_folding(text, start, end, digits_as_zero):
                key, start, end = rewritten, np.int64(0), _fold_all(text, start, end, digits_as_zero, rewritten)
            units.low[i], units.high[i] = _hash_twice(key, start, end)
        fingerprint_windows(units, count, width)
        for i in range(count - width + 1):
            windows.low[filled], windows.high[filled] = units.low[i], units.high[i]
            spans[filled, START] = base + starts[i]
            spans[filled, END] = spans[filled, REACH] = base + ends[uint64(i + width - 1)]
            filled += uint64(1)
    return np.int64(filled)  # type: ignore[return-value]


@step
def _fold_ascii(text: np.ndarray, digits_as_zero: bool, out: np.ndarray) -> None:
    """Arithmetic and no table, so that the loop is vectorized."""
    for i in range(len(text)):
        is_upper, is_zero = uint8(text[i] - 65) < 26, (uint8(text[i] - 48) < 10) & digits_as_zero
        out[i] = uint8(_ZERO) if is_zero else uint8(text[i] + 32 * is_upper)


@step
def _needs_more_folding(text: np.ndarray, start: int, end: int, digits_as_zero: bool) -> bool:
    for block in range(start, end, BLOCK):
        leads = bits_between(text, block, 0xC0, 0xFF, 0) & first_bits(end - block)
        while leads:
            bit, leads = take_bit(leads)
            point = decode(text, uint64(block + bit))[0]
            if _folded(point, digits_as_zero) != point:
                return True
    return False


@step
def _fold_all(text: np.ndarray, start: int, end: int, digits_as_zero: bool, out: np.ndarray) -> int:
    """Write the folded range as UTF-8, and return its size."""
    at, size = uint64(start), uint64(0)
    while at < uint64(end):
        point, at = decode(text, at)
        encoded = encode(_folded(point, digits_as_zero))
        while True:
            out[size] = encoded & uint64(0xFF)
            encoded, size = encoded >> uint64(8), size + uint64(1)
            if not encoded:
                break
    return np.int64(size)  # type: ignore[return-value]


@step
def _folded(point: uint64, digits_as_zero: bool) -> uint64:
    return _ZERO if digits_as_zero and kind_of(point) & DIGIT else fold(point)


@step
def _hash_twice(text: np.ndarray, start: int, end: int) -> tuple[uint64, uint64]:
    """Two unrelated hashes of a range. No salt is valid UTF-8, so no text cancels one."""
    low, high = uint64(end - start) * SALTS[2], uint64(end - start) * SALTS[1]
    for at in range(start, end, 16):
        first, second = sixteen_bytes(text, at, end, False)
        low = absorb(low, first, second)
        high = folded_product(second ^ SALTS[2], first ^ SALTS[0] ^ high)
    return low, high
