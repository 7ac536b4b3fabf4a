"""Sentences. One ends with its line, or at end marks and any closing quotes and brackets after them.

After `. ! ?` white space must follow. An ellipsis, an initial and a usual abbreviation end nothing.
"""

import numpy as np
from numpy import uint64

from corpus_assets.text.bits import BLOCK, bits_between, eight_bytes, first_bits, take_bit
from corpus_assets.text.jit import step
from corpus_assets.text.lines import line_end, trim
from corpus_assets.text.unicode import SPACE, ascii_table, decode, kind_of

END_MARKS = ".!?։؟۔।॥။።។‼‽⁇⁈⁉。！．？｡"
CLOSERS = "\"')]}»’”›」』）】"
ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Mt Jr Inc Ltd Co Corp Gen Gov Rep Rev Sen vs Jan Feb Aug Sept Oct Nov Dec"

_DOT = ord(".")
_END, _CLOSER = 1, 2
_ROLES = np.zeros(2**16, np.uint8)
_ROLES[[ord(mark) for mark in END_MARKS]] = _END
_ROLES[[ord(mark) for mark in CLOSERS]] = _CLOSER
_PACKED = np.array([int.from_bytes(word.encode(), "little") for word in ABBREVIATIONS.split()], uint64)
_IN_WORD = ascii_table(str.isalnum) | (np.arange(256) >= 128)


@step
def scan_sentences(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> int:
    """Write the trimmed byte range of each sentence of one document, and return how many there are.

    Both arrays need room for `len(text) // 2 + 1` items.
    """
    count = at = np.int64(0)
    while at < len(text):
        stop = line_end(text, at, len(text))
        start, end = trim(text, at, stop)
        while start < end:
            starts[count], ends[count] = start, sentence_end(text, start, end)
            start = trim(text, np.int64(ends[count]), end)[0]
            count += 1
        at = stop + 1
    return count  # type: ignore[return-value]


@step
def is_end_mark(point: uint64) -> bool:
    return _role(point) == _END


@step
def _role(point: uint64) -> int:
    return _ROLES[min(point, uint64(len(_ROLES) - 1))]


@step
def sentence_end(text: np.ndarray, start: int, end: int) -> int:
    """Where the sentence that starts at `start` ends, in a line that ends at `end`."""
    passed = start
    for block in range(start, end, BLOCK):
        marks = bits_between(text, block, _DOT, _DOT, 0) | bits_between(text, block, 0xD6, 0xEF, 0)
        marks |= bits_between(text, block, 33, 33, 0) | bits_between(text, block, 63, 63, 0)  # ! and ?
        marks &= first_bits(end - block)
        while marks:
            bit, marks = take_bit(marks)
            at = block + bit
            if at < passed or not is_end_mark(decode(text, uint64(at))[0]):
                continue
            passed = at
            while passed < end:
                point, after = decode(text, uint64(passed))
                if not _role(point):
                    break
                passed = np.int64(after)  # type: ignore[assignment]
            if passed == end or text[at] >= 0x80:
                return passed
            if kind_of(point) & SPACE and not (text[at] == _DOT and _dot_goes_on(text, start, at)):
                return passed
    return end


@step
def _dot_goes_on(text: np.ndarray, start: int, dot: int) -> bool:
    """Whether a dot opens an ellipsis, or follows an initial, a form like `e.g` or an abbreviation."""
    if text[dot + 1] == _DOT:
        return True
    first = dot
    while first > max(start, dot - 5) and _IN_WORD[text[first - 1]]:
        first -= 1
    if dot - first == 1:
        return 65 <= text[first] <= 90 or (text[first] >= 97 and first > start and text[first - 1] == _DOT)
    word, found = eight_bytes(text, first) & first_bits(8 * (dot - first)), False
    for i in range(len(_PACKED)):
        found |= word == _PACKED[i]
    return found
