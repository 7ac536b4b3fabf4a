"""A hash table that numbers 64-bit keys from 1, in the order first seen. Row 0 means absent."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.store.arrays import frozen
from corpus_assets.text.hashing import mix64
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.prefetch import AHEAD, prefetch

_ONE = uint64(1)


class Index(NamedTuple):
    keys: np.ndarray  # uint64, by row
    slots: np.ndarray  # uint32 rows, two thirds of them empty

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
        distinct, slots = np.zeros(len(keys) + 1, np.uint64), np.zeros(3 * len(keys) + 1, np.uint32)
        rows = np.empty(len(keys), np.uint32)
        count = _insert(distinct, slots, keys, rows)
        return cls(frozen(distinct[: count + 1]), frozen(slots)), rows

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's row."""
        rows = np.empty(len(keys), np.uint32)
        _find(self.keys, self.slots, keys, rows)
        return rows


@kernel
def _insert(distinct: np.ndarray, slots: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> int:
    count = 0
    for i in range(len(keys)):
        _look_ahead(distinct, slots, keys, i)
        slot = _slot_of(distinct, slots, keys[i])
        if not slots[slot]:
            count += 1
            slots[slot], distinct[count] = count, keys[i]
        rows[i] = slots[slot]
    return count


@kernel
def _find(distinct: np.ndarray, slots: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(keys)):
        _look_ahead(distinct, slots, keys, i)
        rows[i] = slots[_slot_of(distinct, slots, keys[i])]


@step
def _slot_of(distinct: np.ndarray, slots: np.ndarray, key: uint64) -> uint64:
    """The slot that holds the key's row, or else the empty one where it belongs."""
    slot = _home(slots, key)
    while slots[slot] and distinct[slots[slot]] != key:
        slot = _next(slots, slot)
    return slot


@step
def _look_ahead(distinct: np.ndarray, slots: np.ndarray, keys: np.ndarray, i: int) -> None:
    """Fetch a later key's slot, and for a nearer one, whose slot has arrived, the keys it may be."""
    if i + 2 * AHEAD < len(keys):
        prefetch(slots, _home(slots, keys[uint64(i + 2 * AHEAD)]))
        slot = _home(slots, keys[uint64(i + AHEAD)])
        prefetch(distinct, slots[slot])
        prefetch(distinct, slots[_next(slots, slot)])


@step
def _home(slots: np.ndarray, key: uint64) -> uint64:
    return (mix64(key) >> uint64(33)) * uint64(len(slots)) >> uint64(31)


@step
def _next(slots: np.ndarray, slot: uint64) -> uint64:
    return slot + _ONE if slot + _ONE < uint64(len(slots)) else uint64(0)
