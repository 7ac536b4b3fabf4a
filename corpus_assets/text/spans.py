"""Counting, hashing and copying the bytes from `start` to `end` of a text, without making a slice."""

import numpy as np
from numpy import uint64

from corpus_assets.text.bits import (
    BLOCK,
    bits_between,
    bits_with,
    count_bits,
    first_bits,
    folded_product,
    sixteen_bytes,
)
from corpus_assets.text.jit import step

SALTS = uint64(0xA0761D6478BD642F), uint64(0xE7037ED1A0B428DB), uint64(0x8EBC6AF09C88C6E3)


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
def absorb(value: uint64, low: uint64, high: uint64) -> uint64:
    """A running hash after sixteen more bytes."""
    return folded_product(low ^ SALTS[0], high ^ SALTS[1] ^ value)


@step
def absorb_span(value: uint64, text: np.ndarray, start: int, end: int, lower_case: bool) -> uint64:
    """Sixteen bytes at a time, so that nearly every word takes one turn and no branch is mispredicted."""
    while True:
        low, high = sixteen_bytes(text, start, end, lower_case)
        value = absorb(value, low, high)
        start += 16
        if start >= end:
            return value


@step
def hash_span(text: np.ndarray, start: int, end: int) -> uint64:
    return folded_product(absorb_span(uint64(end - start) * SALTS[2], text, start, end, False), SALTS[2])


@step
def copy_span(text: np.ndarray, start: int, end: int, out: np.ndarray, at: int) -> int:
    """Append to `out`, which is filled up to `at`, and return its new end."""
    for i in range(end - start):
        out[uint64(at + i)] = text[uint64(start + i)]
    return at + end - start
