"""Counting, hashing and copying the bytes from `start` to `end` of a text, without making a slice."""

import numpy as np
from numpy import uint64

from corpus_assets.text.bits import (
    BLOCK,
    bits_between,
    bits_with,
    count_bits,
    eight_bytes,
    first_bits,
    folded_product,
)
from corpus_assets.text.jit import step

SALTS = uint64(0xA0761D6478BD642F), uint64(0xE7037ED1A0B428DB), uint64(0x8EBC6AF09C88C6E3)
# Of 16 bytes read as two numbers, the masks that keep the first 0 to 16.
_LOW, _HIGH = (np.array([(256**size - 1) >> shift & 2**64 - 1 for size in range(17)], uint64) for shift in (0, 64))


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
def sixteen_bytes(text: np.ndarray, start: int, end: int, set_bits: uint64) -> tuple[uint64, uint64]:
    """The span's first bytes as two numbers, with some bits set, and zeros past its end."""
    size = uint64(min(end - start, 16))
    return (eight_bytes(text, start) | set_bits) & _LOW[size], (eight_bytes(text, start + 8) | set_bits) & _HIGH[size]


@step
def hash_span(text: np.ndarray, start: int, end: int) -> uint64:
    """Sixteen bytes at a time, so that nearly every word takes one turn and no branch is mispredicted."""
    value = uint64(end - start) * SALTS[2]
    while True:
        low, high = sixteen_bytes(text, start, end, uint64(0))
        value = folded_product(low ^ SALTS[0], high ^ SALTS[1] ^ value)
        start += 16
        if start >= end:
            return folded_product(value, SALTS[2])


@step
def copy_span(text: np.ndarray, start: int, end: int, out: np.ndarray, at: int) -> int:
    """Append to `out`, which is filled up to `at`, and return its new end."""
    for i in range(end - start):
        out[uint64(at + i)] = text[uint64(start + i)]
    return at + end - start
