"""Open-addressing tables of 64-bit hashes: fixed sets to look words up in, and finding repeats."""

import numpy as np
from numpy import uint64

from corpus_assets.text.jit import kernel, step

_ONE = uint64(1)
_SPARSE_UP_TO = 2**17


def hash_set(keys: np.ndarray) -> np.ndarray:
    """A table for `contains`. It is read-only, as one mapped from a file is, so kernels compile once."""
    table = np.zeros(table_size(len(keys)), uint64)
    _fill(keys, table)
    table.flags.writeable = False
    return table


def table_size(keys: int) -> int:
    """A power of two: sparse while it fits the cache, so that a probe rarely takes a second turn."""
    return 1 << max(2 * keys, min(8 * keys, _SPARSE_UP_TO)).bit_length()


@kernel
def _fill(keys: np.ndarray, table: np.ndarray) -> None:
    last = uint64(len(table) - 1)
    for i in range(len(keys)):
        key = keys[i] | _ONE
        slot = key >> _ONE & last
        while table[slot] != 0 and table[slot] != key:
            slot = (slot + _ONE) & last
        table[slot] = key


@step
def contains(table: np.ndarray, key: uint64) -> bool:
    key, last = key | _ONE, uint64(len(table) - 1)  # never 0, which marks a free slot
    slot = key >> _ONE & last
    while min(table[slot], table[slot] ^ key) != 0:
        slot = (slot + _ONE) & last
    return table[slot] == key


def repeat_scratch(items: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`keys`, `table` and `firsts` for `find_firsts` on up to this many items."""
    return np.empty(items + 1, uint64), np.empty(table_size(items), np.uint32), np.empty(items + 1, np.uint32)


@step
def find_firsts(keys: np.ndarray, count: int, table: np.ndarray, firsts: np.ndarray) -> None:
    """For items 1 to `count` of `keys`, write the number of the first item with the same key."""
    size = min(64, len(table))
    while size < min(8 * count, len(table)):
        size *= 2
    for i in range(size):
        table[uint64(i)] = 0
    last = uint64(size - 1)
    for i in range(1, count + 1):
        # A free slot points at item 0, which is made to match: new and repeated keys take the same path.
        key = keys[0] = keys[uint64(i)]
        slot = key >> uint64(32) & last
        while keys[table[slot]] != key:
            slot = (slot + _ONE) & last
        found = table[slot]
        table[slot] = firsts[uint64(i)] = found if found else np.uint32(i)
