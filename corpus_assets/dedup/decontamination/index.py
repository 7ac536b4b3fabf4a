"""The n-grams of the evaluation items, sorted by fingerprint, with a filter that rules out most text."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.dedup.decontamination.items import Items
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows, mix64
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.terms import room_for_terms, scan_terms
from corpus_assets.text.unicode import DIGIT, decode, kind_of

SHORTEST_FIELD, MOST_ITEMS = 8, 10
# What is listed of an n-gram. Its opening is a hash of as many terms as the shortest entry can have.
_OPENING, _LOW, _HIGH, _FIELD, _LENGTH = range(5)
_MULTIPLIER = uint64(0xC2B2AE3D27D4EB4F)


class Index(NamedTuple):
    """One entry for each n-gram of each field. A field shorter than an n-gram is one entry."""

    low: np.ndarray  # the two halves of the fingerprint, in ascending order
    high: np.ndarray
    fields: np.ndarray
    field_sizes: np.ndarray  # how many entries each field has
    has_length: np.ndarray  # whether any entry has 0, 1, ... n terms
    openings: np.ndarray  # a Bloom filter of the entries' first terms


def build_index(items: Items, ngram_size: int) -> Index:
    texts = Texts.of(items.texts)
    grams = np.empty((5, len(texts.data) // 2 + len(texts.offsets)), uint64)
    count = _list_grams(*texts, ngram_size, *np.empty((5, room_for_terms(texts.longest)), uint64), grams)
    counted = _counted(grams[:, :count], items)
    openings = np.zeros(1 << (len(counted) // 2).bit_length(), uint64)
    _fill_filter(grams[_OPENING][counted], openings)
    fields, lengths = (grams[column][counted].astype(np.int32) for column in (_FIELD, _LENGTH))
    return Index(
        low=grams[_LOW][counted],
        high=grams[_HIGH][counted],
        fields=fields,
        field_sizes=np.bincount(fields, minlength=len(items.texts)),
        has_length=np.bincount(lengths, minlength=ngram_size + 1) > 0,
        openings=openings,
    )


def _counted(grams: np.ndarray, items: Items) -> np.ndarray:
    """The n-grams that count, in order of fingerprint: once for each field, and none of a template."""

    def changes(values: np.ndarray) -> np.ndarray:
        return np.append(True, values[1:] != values[:-1])[: len(values)]

    # An n-gram's copies must stay in order of set, item and field. Two vectorized sorts beat a stable one.
    order = np.argsort(grams[_LOW])
    order = np.sort(np.cumsum(changes(grams[_LOW][order])) << 32 | order) & (2**32 - 1)
    field = grams[_FIELD][order]
    item = np.array(items.item_of_field, np.int32)[field]
    eval_set = np.array(items.set_of_item, np.int32)[item]
    opens = changes(grams[_LOW][order]) | changes(grams[_HIGH][order]) | changes(eval_set)
    group = np.cumsum(opens)
    items_in_group = np.bincount(group[opens | changes(item)])
    return order[(opens | changes(field)) & (items_in_group[group] <= MOST_ITEMS)]


@step
def extend(low: uint64, high: uint64, term: uint64) -> tuple[uint64, uint64]:
    """The 128-bit fingerprint of some terms and one more. That of none is 0 and 0."""
    return mix64(low + term), mix64(high * _MULTIPLIER ^ term) + low


@step
def filter_bits(openings: np.ndarray, opening: uint64) -> tuple[uint64, uint64]:
    """The filter's word for a hash, and four bits in it: a test costs one read from memory."""
    bits = uint64(0)
    for shift in range(40, 64, 6):
        bits |= uint64(1) << (opening >> uint64(shift) & uint64(63))
    return opening & uint64(len(openings) - 1), bits


@kernel
def _fill_filter(hashes: np.ndarray, openings: np.ndarray) -> None:
    for i in range(len(hashes)):
        word, bits = filter_bits(openings, hashes[i])
        openings[word] |= bits


@kernel
def _list_grams(
    data: np.ndarray,
    offsets: np.ndarray,
    ngram_size: int,
    terms: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    openings: np.ndarray,
    is_number: np.ndarray,
    grams: np.ndarray,
) -> int:
    filled, shortest = 0, min(SHORTEST_FIELD, ngram_size)
    for field in range(len(offsets) - 1):
        text = data[offsets[field] : offsets[field + 1]]
        count = scan_terms(text, terms, starts, ends)
        if not hash_windows(terms[:count], shortest, openings):
            continue
        for term in range(count):
            is_number[term] = _all_digits(text, starts[term], ends[term])
        length = min(count, ngram_size)
        for first in range(count - length + 1):
            low, high, digits_alone = uint64(0), uint64(0), True
            for term in range(first, first + length):
                low, high = extend(low, high, terms[term])
                digits_alone &= is_number[term] != 0
            if not digits_alone:
                grams[_OPENING, filled], grams[_LOW, filled], grams[_HIGH, filled] = openings[first], low, high
                grams[_FIELD, filled], grams[_LENGTH, filled] = field, length
                filled += 1
    return filled


@step
def _all_digits(text: np.ndarray, at: uint64, end: uint64) -> bool:
    while at < end:
        point, at = decode(text, at)
        if not kind_of(point) & DIGIT:
            return False
    return True
