"""The signals behind the basic rules and Gopher's quality rules, all but stop words."""

from functools import cache

import numpy as np
from numpy import uint64

from corpus_assets.filtering.line_shapes import count_line_shapes
from corpus_assets.filtering.pages import Columns, Pages, ratio
from corpus_assets.text.bits import BLOCK, bits_between, bits_with, count_bits, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.words import IN_WORD, LETTER, OPENS, SYMBOL, UPPER, token_starts

GOPHER_STOPWORDS = "the be to of and that have with"
_HASH, _DOT = b"#."
_COUNTS = (
    "symbols",
    "unspaced",
    "word_characters",
    "capitals",
    "alphabetic",
    "hashes",
    "ellipses",
    "stopwords",
)
_ONE, _TOP = uint64(1), uint64(BLOCK - 1)


def measure_quality(pages: Pages) -> Columns:
    counts, lines = pages.counters(*_COUNTS), count_line_shapes(pages)
    _count(*pages.texts, pages.flags, counts)
    _count_stopwords(pages.tokens.hashes, pages.tokens.offsets, _gopher_hashes(), counts)
    characters, words, tokens = pages.lengths["characters"], pages.word_counts, pages.token_counts
    # Thai and its like put spaces between phrases, whose length says nothing of their words'.
    has_words = 2 * counts["unspaced"] <= counts["word_characters"]
    return {
        "symbol_ratio": ratio(counts["symbols"], characters),
        "caps_ratio": ratio(counts["capitals"], words),
        "mean_word_length": np.where(has_words, ratio(counts["word_characters"], words), np.nan),
        "hash_ratio": ratio(counts["hashes"], tokens),
        "ellipsis_ratio": ratio(counts["ellipses"], tokens),
        "alphabetic_ratio": ratio(counts["alphabetic"], tokens),
        "gopher_stopwords": counts["stopwords"],
        "duplicate_line_ratio": ratio(lines["repeated_lines"], lines["lines"]),
        "duplicate_line_char_ratio": ratio(lines["repeated_line_characters"], characters),
        "duplicate_paragraph_ratio": ratio(lines["repeated_paragraphs"], lines["paragraphs"]),
        "duplicate_paragraph_char_ratio": ratio(lines["repeated_paragraph_characters"], characters),
        "ellipsis_ending": lines["last_ellipsis"],
        "lines_with_ellipsis_ratio": ratio(lines["ellipses"], lines["lines"]),
        "bullet_line_ratio": ratio(lines["bullets"], lines["lines"]),
        "short_punctuated_lines": lines["short_punctuated"],
        "bare_javascript_lines": lines["javascript"],
    }


@cache
def _gopher_hashes() -> np.ndarray:
    return Pages(Texts.of([GOPHER_STOPWORDS])).tokens.hashes


@kernel
def _count(data: np.ndarray, offsets: np.ndarray, all_flags: np.ndarray, all_counts: np.ndarray) -> None:
    for document in range(len(all_counts)):
        start, end = offsets[document], offsets[document + 1]
        _count_letters(all_flags[start:end], all_counts[document])
        _count_characters(data[start:end], all_flags[start:end], all_counts[document])


@step
def _count_letters(flags: np.ndarray, counts: np.record) -> None:
    """Follow all the words of a block at once: to their first letter, their second, and their end."""
    to_first = past_first = to_second = to_end = uint64(0)  # whether one is under way from the last block
    for at in range(0, len(flags) + 1, BLOCK):
        in_word, letters = bits_with(flags, at, IN_WORD), bits_with(flags, at, LETTER)
        alone, letters, upper = letters & ~in_word, letters & in_word, bits_with(flags, at, UPPER)
        first, to_first = _advance(token_starts(flags, at)[0] & in_word, in_word & ~letters, to_first)
        counts.alphabetic += count_bits(first & letters | alone)
        second, to_second = _advance((first & upper) << _ONE | past_first, in_word & ~letters, to_second)
        past_first = (first & upper) >> _TOP
        stop, to_end = _advance(second & upper, in_word & ~letters | upper, to_end)
        counts.capitals += count_bits(stop & ~in_word)


@step
def _advance(marks: uint64, passable: uint64, carry: uint64) -> tuple[uint64, uint64]:
    """Move each mark to the first place that is not passable. An addition does it, as the carry ripples."""
    moved = passable + ((marks | carry) & passable)
    return (moved | marks | carry) & ~passable, uint64(moved < passable)


@step
def _count_characters(text: np.ndarray, flags: np.ndarray, counts: np.record) -> None:
    passed = 0
    for at in range(0, len(text), BLOCK):
        opens, leads = bits_with(flags, at, OPENS), ~bits_between(text, at, 0x80, 0xBF, 0)
        counts.symbols += count_bits(bits_with(flags, at, SYMBOL))
        counts.word_characters += count_bits(bits_with(flags, at, IN_WORD | LETTER) & leads)
        counts.hashes += count_bits(bits_between(text, at, _HASH, _HASH, 0) & opens)
        if bits_between(text, at, 0xE0, 0xE2, 0):
            counts.unspaced += count_bits(_southeast_asian(text, at))
            wide = bits_between(text, at, 0xE2, 0xE2, 0) & bits_between(text, at + 1, 0x80, 0x80, 0)
            counts.ellipses += count_bits(wide & bits_between(text, at + 2, 0xA6, 0xA6, 0))  # …
        dots = ~uint64(0)
        for place in range(3):
            dots &= bits_between(text, at + place, _DOT, _DOT, 0)
        while dots:
            bit, dots = take_bit(dots)
            if at + bit >= passed:
                counts.ellipses += 1
                passed = at + bit + 3


@step
def _southeast_asian(text: np.ndarray, at: int) -> uint64:
    """Characters of Thai, Lao and Tibetan, of Myanmar, and of Khmer, by their first two bytes."""
    thai = bits_between(text, at, 0xE0, 0xE0, 0) & bits_between(text, at + 1, 0xB8, 0xBF, 0)
    others = bits_between(text, at + 1, 0x80, 0x81, 0) | bits_between(text, at + 1, 0x9E, 0x9F, 0)
    return thai | bits_between(text, at, 0xE1, 0xE1, 0) & others


@kernel
def _count_stopwords(hashes: np.ndarray, offsets: np.ndarray, stopwords: np.ndarray, counts: np.ndarray) -> None:
    for document in range(len(counts)):
        for word in range(len(stopwords)):
            for token in range(offsets[document], offsets[document + 1]):
                if hashes[uint64(token)] == stopwords[word]:
                    counts[document].stopwords += 1
                    break
