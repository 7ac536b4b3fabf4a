"""Gopher's repeated n-grams, and repeated phrases."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.filtering.pages import Columns, Pages, ratio
from corpus_assets.text.bits import BLOCK, bits_between, bits_with, count_bits, first_bits
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.hashsets import find_firsts, repeat_scratch
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.words import IN_WORD, LETTER, VISIBLE

LAST_TOP, LONGEST = 4, 10
_ROLL = uint64(0x9E3779B97F4A7C15)


class _Spans(NamedTuple):
    """What it takes to find the length of some tokens."""

    data: np.ndarray
    flags: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


def measure_repetition(pages: Pages) -> Columns:
    tokens, most = pages.tokens, int(pages.token_counts.max(initial=0))
    found = np.zeros((LONGEST + 1, len(pages)), np.int64)
    places, copies = np.empty((2, most + 2), np.uint32)
    spans = _Spans(pages.texts.data, pages.flags, tokens.starts, tokens.ends)
    _measure(tokens.hashes, tokens.offsets, spans, *repeat_scratch(most + 1), places, copies, found)
    shares = ratio(found, pages.lengths["characters"])
    return {f"{'top' if n <= LAST_TOP else 'duplicate'}_{n}gram_ratio": shares[n] for n in range(2, LONGEST + 1)}


@kernel
def _measure(
    hashes: np.ndarray,
    offsets: np.ndarray,
    spans: _Spans,
    keys: np.ndarray,
    table: np.ndarray,
    firsts: np.ndarray,
    places: np.ndarray,
    copies: np.ndarray,
    found: np.ndarray,
) -> None:
    """Grow the n-grams a token at a time. Items 1 to `count` are those that may yet repeat, in order."""
    for document in range(len(offsets) - 1):
        first, tokens = offsets[document], offsets[document + 1] - offsets[document]
        count = max(tokens - 1, 0)
        for i in range(count):
            places[uint64(i + 1)], keys[uint64(i + 1)] = first + i, hashes[uint64(first + i)]
        for n in range(2, min(LONGEST, tokens) + 1):
            for i in range(1, count + 1):
                keys[uint64(i)] = keys[uint64(i)] * _ROLL + hashes[uint64(places[uint64(i)] + n - 1)]
            find_firsts(keys, count, table, firsts)
            if n > LAST_TOP:
                found[n, document] = _duplicated(spans, n, places, firsts, count, copies)
            for i in range(1, count + 1):
                copies[uint64(i)] = 0
            for i in range(1, count + 1):
                copies[firsts[uint64(i)]] += 1
            if n <= LAST_TOP:
                found[n, document] = _top(spans, n, first, places, copies, count)
            count = _keep_repeated(keys, places, firsts, copies, count)


@step
def _keep_repeated(keys: np.ndarray, places: np.ndarray, firsts: np.ndarray, copies: np.ndarray, count: int) -> int:
    """An n-gram can only repeat if both of the shorter ones in it do."""
    kept = uint64(1)
    for item in range(1, count):
        i, following = uint64(item), uint64(item + 1)
        repeats = (copies[firsts[i]] > 1) & (copies[firsts[following]] > 1) & (places[following] == places[i] + 1)
        keys[kept], places[kept] = keys[i], places[i]
        kept += uint64(repeats)
    return np.int64(kept) - 1  # type: ignore[return-value]


@step
def _top(spans: _Spans, n: int, place: int, places: np.ndarray, copies: np.ndarray, count: int) -> int:
    """The most frequent n-gram's count times its length with spaces. Of equals, the first seen."""
    most = 1
    for i in range(1, count + 1):
        if copies[uint64(i)] > most:
            most, place = np.int64(copies[i]), np.int64(places[i])  # type: ignore[assignment]
    return most * (_length(spans, place, n) + n - 1)


@step
def _duplicated(spans: _Spans, n: int, places: np.ndarray, firsts: np.ndarray, count: int, seen: np.ndarray) -> int:
    """Left to right: a repeat adds its length and is jumped over, so the n-grams inside it go unseen."""
    for i in range(1, count + 1):
        seen[uint64(i)] = 0
    characters = resume = 0
    for i in range(1, count + 1):
        place, first = np.int64(places[uint64(i)]), firsts[uint64(i)]
        if place >= resume:
            if seen[first]:
                characters += _length(spans, place, n)
                resume = place + n  # type: ignore[assignment]
            seen[first] = 1
    return characters


@step
def _length(spans: _Spans, place: int, n: int) -> int:
    """The characters of n tokens, without the space between them."""
    count, end = 0, np.int64(spans.ends[place + n - 1])
    for at in range(np.int64(spans.starts[place]), end, BLOCK):
        leads = ~bits_between(spans.data, at, 0x80, 0xBF, 0)
        count += count_bits(bits_with(spans.flags, at, VISIBLE) & leads & first_bits(end - at))
    return count


def count_repeated_phrases(pages: Pages, words: int) -> np.ndarray:
    is_word = pages.flags[pages.tokens.starts] & (IN_WORD | LETTER) != 0
    offsets = np.concatenate([[0], np.cumsum(pages.word_counts)])
    counts, scratch = np.zeros(len(pages), np.int64), repeat_scratch(int(pages.word_counts.max(initial=0)))
    _count_phrases(pages.tokens.hashes[is_word], offsets, words, *scratch, counts)
    return counts


@kernel
def _count_phrases(
    hashes: np.ndarray,
    offsets: np.ndarray,
    words: int,
    keys: np.ndarray,
    table: np.ndarray,
    firsts: np.ndarray,
    counts: np.ndarray,
) -> None:
    for document in range(len(counts)):
        count = hash_windows(hashes[offsets[document] : offsets[document + 1]], words, keys[1:])
        find_firsts(keys, count, table, firsts)
        for i in range(1, count + 1):
            counts[document] += firsts[i] != i
