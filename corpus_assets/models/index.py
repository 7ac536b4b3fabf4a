"""A hash table that numbers 64-bit keys from 1, in the order first seen. Row 0 means absent."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.models.arrays import frozen
from corpus_assets.text.hashing import mix64
from corpus_assets.text.jit import kernel, step

_ONE = uint64(1)


class Index(NamedTuple):
    keys: np.ndarray  # uint64, by row
    slots: np.ndarray  # uint32 rows, half of them empty

    @classmethod
    def of(cls, keys: np.ndarray) -> tuple["Index", np.ndarray]:
        """An index of the distinct keys, and each key's row in it."""
        index, rows = cls._with_room_for(keys)
        if len(index.keys) <= len(keys):
            # Some keys were repeats, so a smaller table will do.
            distinct = index.keys[1:].copy()
            del index
            index, _ = cls._with_room_for(distinct)
        return index, rows

    @classmethod
    def _with_room_for(cls, keys: np.ndarray) -> tuple["Index", np.ndarray]:
        distinct, slots = np.zeros(len(keys) + 1, np.uint64), np.zeros(2 * len(keys) + 1, np.uint32)
        rows = np.empty(len(keys), np.uint32)
        count = _insert(distinct, slots, keys, rows)
        return cls(frozen(distinct[: count + 1]), frozen(slots)), rows

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's row."""
        rows = np.empty(len(keys), np.uint32)
        _find(self.keys, self.slots, keys, rows, np.arange(len(keys), dtype=np.uint32))
        return rows


@step
def _slot(key: uint64, probe: uint64, size: uint64) -> uint64:
    slot = ((mix64(key) >> uint64(33)) * size >> uint64(31)) + probe
    return slot if slot < size else slot - size


@kernel
def _insert(distinct: np.ndarray, slots: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> uint64:
    count, size = uint64(0), uint64(len(slots))
    for i in range(len(keys)):
        probe = uint64(0)
        slot = _slot(keys[i], probe, size)
        while slots[slot] and distinct[slots[slot]] != keys[i]:
            probe += _ONE
            slot = _slot(keys[i], probe, size)
        if not slots[slot]:
            count += _ONE
            slots[slot], distinct[count] = count, keys[i]
        rows[i] = slots[slot]
    return count


@kernel
def _find(
    distinct: np.ndarray, slots: np.ndarray, keys: np.ndarray, rows: np.ndarray, pending: np.ndarray
) -> None:
    # All keys take their first probe, then the unsettled ones their second, and so on. No branch depends
    # on what was read, so the processor waits for many cache misses at once.
    count, probe, size = uint64(len(keys)), uint64(0), uint64(len(slots))
    while count:
        for i in pending[:count]:
            rows[i] = slots[_slot(keys[i], probe, size)]
        unsettled = uint64(0)
        for i in pending[:count]:
            pending[unsettled] = i
            unsettled += uint64((rows[i] != 0) & (distinct[rows[i]] != keys[i]))
        count, probe = unsettled, probe + _ONE
