"""The signals behind the basic rules and Gopher's quality rules, all but stop words."""

from functools import cache

import numpy as np
from numpy import uint64

from corpus_assets.filtering.line_shapes import count_line_shapes
from corpus_assets.filtering.pages import Columns, Pages, ratio
from corpus_assets.text.bits import BLOCK, bits_between, count_bits, eight_bytes, first_bits
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.spans import count_flagged
from corpus_assets.text.words import IN_WORD, LETTER, SYMBOL, UPPER

GOPHER_STOPWORDS = "the be to of and that have with"
_HASH, _DOT, _ELLIPSIS = (int.from_bytes(mark.encode(), "little") for mark in "#.…")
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


def measure_quality(pages: Pages) -> Columns:
    counts, lines = pages.counters(*_COUNTS), count_line_shapes(pages)
    starts, ends, lengths, hashes, offsets = pages.tokens
    _count(*pages.texts, pages.flags, starts, ends, lengths, hashes, offsets, _gopher_hashes(), counts)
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
def _count(
    data: np.ndarray,
    offsets: np.ndarray,
    flags: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    hashes: np.ndarray,
    first_tokens: np.ndarray,
    stopwords: np.ndarray,
    all_counts: np.ndarray,
) -> None:
    for document in range(len(all_counts)):
        counts, first, last = all_counts[document], first_tokens[document], first_tokens[document + 1]
        counts.symbols = count_flagged(flags, offsets[document], offsets[document + 1], SYMBOL)
        counts.unspaced = _count_southeast_asian(data, offsets[document], offsets[document + 1])
        word_characters = capitals = alphabetic = hash_signs = ellipses = 0
        for token in range(first, last):
            start, end = np.int64(starts[uint64(token)]), np.int64(ends[uint64(token)])
            length, head = np.int64(lengths[uint64(token)]), np.int64(eight_bytes(data, start))
            letters = count_flagged(flags, start, end, LETTER)
            word_characters += length * (flags[uint64(start)] & (IN_WORD | LETTER) != 0)
            capitals += (letters >= 2) & (count_flagged(flags, start, end, UPPER) == letters)
            alphabetic += letters > 0
            hash_signs += head & 0xFF == _HASH
            ellipses += (head & 0xFF == _DOT) * (length // 3) + (head & 0xFFFFFF == _ELLIPSIS)
        counts.word_characters, counts.capitals, counts.alphabetic = word_characters, capitals, alphabetic
        counts.hashes, counts.ellipses = hash_signs, ellipses
        for word in range(len(stopwords)):
            for token in range(first, last):
                if hashes[uint64(token)] == stopwords[word]:
                    counts.stopwords += 1
                    break


@step
def _count_southeast_asian(data: np.ndarray, start: int, end: int) -> int:
    """Characters of Thai, Lao, Tibetan, Myanmar and Khmer, by their first two bytes."""
    count = 0
    for at in range(start, end, BLOCK):
        found = bits_between(data, at, 0xE0, 0xE0, 0) & bits_between(data, at + 1, 0xB8, 0xBF, 0)
        second = bits_between(data, at + 1, 0x80, 0x81, 0) | bits_between(data, at + 1, 0x9E, 0x9F, 0)
        count += count_bits((found | bits_between(data, at, 0xE1, 0xE1, 0) & second) & first_bits(end - at))
    return count
