"""Counting, hashing and copying the bytes from `start` to `end` of a text, without making a slice."""

import numpy as np
from numpy import uint64

from corpus_assets.text.bits import BLOCK, bits_between, bits_with, count_bits, eight_bytes, first_bits
from corpus_assets.text.hashing import mix64
from corpus_assets.text.jit import step

_ROLL = uint64(0x9E3779B97F4A7C15)


@step
def count_characters(text: np.ndarray, start: int, end: int) -> int:
    count = end - start
    for at in range(start, end, BLOCK):
        count -= count_bits(bits_between(text, at, 0x80, 0xBF, 0) & first_bits(end - at))
    return count


@step
def count_flagged(flags: np.ndarray, start: int, end: int, flag: np.uint8) -> int:
    count = 0
    for at in range(start, end, BLOCK):
        count += count_bits(bits_with(flags, at, flag) & first_bits(end - at))
    return count


@step
def hash_span(text: np.ndarray, start: int, end: int) -> uint64:
    """Sixteen bytes at a time, so that nearly every word takes one turn and no branch is mispredicted."""
    value = uint64(end - start)
    while True:
        low = eight_bytes(text, start) & first_bits(8 * (end - start))
        high = eight_bytes(text, start + 8) & first_bits(8 * (end - start - 8))
        value = value * _ROLL + mix64(low + mix64(high))
        start += 16
        if start >= end:
            return value


@step
def copy_span(text: np.ndarray, start: int, end: int, out: np.ndarray, at: int) -> int:
    """Append to `out`, which is filled up to `at`, and return its new end."""
    for i in range(end - start):
        out[uint64(at + i)] = text[uint64(start + i)]
    return at + end - start
