"""Counting the lines and paragraphs of a document by their shape, and their repeats."""

import numpy as np
from numpy import uint64

from corpus_assets.filtering.pages import Pages
from corpus_assets.text.bits import BLOCK, bits_with, count_bits, eight_bytes, first_bits
from corpus_assets.text.hashing import mix64
from corpus_assets.text.hashsets import find_firsts, repeat_scratch
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.lines import count_breaks, last_character
from corpus_assets.text.sentences import is_end_mark
from corpus_assets.text.spans import count_characters, hash_span
from corpus_assets.text.unicode import decode
from corpus_assets.text.words import VISIBLE

SHORT_LINE = 30
_DOT, _ELLIPSIS, _BULLET, _DASH = (ord(character) for character in ".…•-")
_JAVASCRI, _VASCRIPT, _CASE_BITS = (uint64(int.from_bytes(b, "little")) for b in (b"javascri", b"vascript", b" " * 8))
_COUNTS = (
    *(
        "lines",
        "bullets",
        "ellipses",
        "last_ellipsis",
        "punctuated",
        "short",
        "short_punctuated",
        "javascript",
    ),
    *("repeated_lines", "repeated_line_characters"),
    *("paragraphs", "repeated_paragraphs", "repeated_paragraph_characters"),
)


def count_line_shapes(pages: Pages) -> np.ndarray:
    counts, most = pages.counters(*_COUNTS), int(np.diff(pages.lines.offsets).max(initial=0))
    lengths = np.empty(most + 1, np.int64)
    _count(pages.texts.data, pages.flags, *pages.lines, *repeat_scratch(most), lengths, counts)
    return counts


@kernel
def _count(
    data: np.ndarray,
    flags: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    keys: np.ndarray,
    table: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    all_counts: np.ndarray,
) -> None:
    for document in range(len(all_counts)):
        counts, before = all_counts[document], offsets[document] - 1
        counts.lines = offsets[document + 1] - offsets[document]
        for line in range(1, counts.lines + 1):
            start, end = starts[before + line], ends[before + line]
            keys[line], lengths[line] = hash_span(data, start, end), count_characters(data, start, end)
            counts.short += lengths[line] <= SHORT_LINE
            _count_shape(data, flags, start, end, counts)
        repeats = _repeats(keys, lengths, counts.lines, table, firsts)
        counts.repeated_lines, counts.repeated_line_characters = repeats

        # Fold the lines into paragraphs, in place.
        last = 0
        for line in range(1, counts.lines + 1):
            gap_start, gap_end = ends[max(before + line - 1, 0)], starts[before + line]
            if line == 1 or (gap_end - gap_start > 1 and count_breaks(data, gap_start, gap_end)[0] > 1):
                last += 1
                keys[last], lengths[last] = keys[line], lengths[line]
            else:
                keys[last] = mix64(keys[last]) + keys[line]
                lengths[last] += 1 + lengths[line]
        counts.paragraphs = last
        repeats = _repeats(keys, lengths, counts.paragraphs, table, firsts)
        counts.repeated_paragraphs, counts.repeated_paragraph_characters = repeats


@step
def _count_shape(data: np.ndarray, flags: np.ndarray, start: int, end: int, counts: np.record) -> None:
    first, last = decode(data, uint64(start))[0], last_character(data, end)[0]
    counts.bullets += (first == _BULLET) | (first == _DASH)
    counts.last_ellipsis = (last == _ELLIPSIS) | ends_in_dots(data, start, end)
    counts.ellipses += counts.last_ellipsis
    if is_end_mark(last):
        counts.punctuated += 1
        counts.short_punctuated += not _has_words(flags, start, end, np.int64(3))
    elif end - start == 10:
        head, tail = eight_bytes(data, start) | _CASE_BITS, eight_bytes(data, start + 2) | _CASE_BITS
        counts.javascript += (head == _JAVASCRI) & (tail == _VASCRIPT)


@step
def _has_words(flags: np.ndarray, start: int, end: int, wanted: int) -> bool:
    """Whether a trimmed line has this many words between white space."""
    for at in range(start + 1, end, BLOCK):
        if wanted <= 1:
            break
        opening = bits_with(flags, at, VISIBLE) & ~bits_with(flags, at - 1, VISIBLE)
        wanted -= count_bits(opening & first_bits(end - at))
    return wanted <= 1


@step
def ends_in_dots(text: np.ndarray, start: int, end: int) -> bool:
    return end - start >= 3 and text[end - 2] == _DOT and text[end - 1] == _DOT and text[end - 3] == _DOT


@step
def _repeats(
    keys: np.ndarray, lengths: np.ndarray, count: int, table: np.ndarray, firsts: np.ndarray
) -> tuple[int, int]:
    """How many items are later copies, and their characters."""
    find_firsts(keys, count, table, firsts)
    items = characters = 0
    for i in range(1, count + 1):
        items += firsts[i] != i
        characters += (firsts[i] != i) * lengths[i]
    return items, characters
