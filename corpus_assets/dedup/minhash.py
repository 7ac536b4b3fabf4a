"""From text to shingles, and from shingles to MinHash signatures that equal datasketch's."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.terms import scan_terms

NO_SHINGLE = uint32(2**32 - 1)


class ShingleSets(NamedTuple):
    """Document i's distinct shingle hashes are `hashes[starts[i]:ends[i]]`. None of them is 0."""

    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def take(self, documents: np.ndarray) -> "ShingleSets":
        return ShingleSets(self.hashes, self.starts[documents], self.ends[documents])


@cache
def permutations(slots: int) -> np.ndarray:
    """The multipliers and addends of `datasketch.MinHash(slots)`, as two rows."""
    from datasketch import MinHash

    return MinHash(slots, scheme="affine32").permutations


def sign(texts: Texts, shingle_size: int, permutations: np.ndarray) -> np.ndarray:
    """A row of slots for each document. One that is shorter than a shingle has NO_SHINGLE in all of them."""
    signatures = np.full((len(texts.sizes), permutations.shape[1]), NO_SHINGLE)
    room = texts.longest // 2 + 8
    scratch = np.empty(room, uint64), np.empty(room, uint64), np.empty(room, uint32)
    _sign(texts, shingle_size, permutations[0].copy(), permutations[1].copy(), *scratch, signatures)
    return signatures


def has_shingles(signatures: np.ndarray) -> np.ndarray:
    return (signatures[:, :2] != NO_SHINGLE).any(axis=1)


def shingle_sets(texts: Texts, shingle_size: int) -> ShingleSets:
    room = texts.longest // 2 + 2
    # Pages that are never written to cost no memory.
    hashes = np.empty(int(texts.sizes.sum()) // 2 + len(texts.offsets) + 1, uint64)
    offsets = np.zeros(len(texts.offsets), np.int64)
    _shingle_sets(texts, shingle_size, np.empty(room, uint64), set_table(room), hashes, offsets)
    return ShingleSets(hashes[: offsets[-1]], offsets[:-1].copy(), offsets[1:].copy())


def set_table(most_items: int) -> np.ndarray:
    """Room for `empty_set` to hold this many items."""
    return np.empty(8 * most_items + 8, uint64)


@step
def empty_set(table: np.ndarray, items: int) -> uint64:
    """Clear enough of a table that it stays at most a quarter full, and return the mask for its slots."""
    size = 8
    while size < 4 * items:
        size *= 2
    for slot in range(size):
        table[slot] = 0
    return uint64(size - 1)


@step
def slot_for(table: np.ndarray, mask: uint64, shingle: uint64) -> uint64:
    """Where a shingle is in the table, or else the empty slot where it belongs."""
    slot = (shingle >> uint64(1)) & mask
    # One test for both ways to stop, since which of them applies cannot be predicted.
    while min(table[slot], table[slot] ^ shingle) != 0:
        slot = (slot + uint64(1)) & mask
    return slot


@step
def _shingle(texts: Texts, document: int, size: int, terms: np.ndarray, shingles: np.ndarray) -> int:
    text = texts.data[texts.offsets[document] : texts.offsets[document + 1]]
    return hash_windows(terms[: scan_terms(text, terms, None, None)], size, shingles)


@kernel
def _shingle_sets(
    texts: Texts, size: int, terms: np.ndarray, table: np.ndarray, hashes: np.ndarray, offsets: np.ndarray
) -> None:
    for document in range(len(offsets) - 1):
        shingles = hashes[offsets[document] :]
        count = _shingle(texts, document, size, terms, shingles)
        mask, distinct = empty_set(table, count), uint64(0)
        for i in range(count):
            shingle = shingles[i] | uint64(1)
            slot = slot_for(table, mask, shingle)
            shingles[distinct] = shingle
            distinct += uint64(table[slot] == 0)
            table[slot] = shingle
        offsets[document + 1] = offsets[document] + np.int64(distinct)


@kernel
def _sign(
    texts: Texts,
    size: int,
    multipliers: np.ndarray,
    addends: np.ndarray,
    terms: np.ndarray,
    shingles: np.ndarray,
    mixed: np.ndarray,
    signatures: np.ndarray,
) -> None:
    for document in range(len(signatures)):
        count = _shingle(texts, document, size, terms, shingles)
        for i in range(count):
            mixed[i] = _fmix32(uint32(shingles[i] >> uint64(32)))
        # Shingles go four at a time, and repeating one does not move a minimum.
        mixed[count] = mixed[count + 1] = mixed[count + 2] = mixed[0]
        signature = signatures[document]
        for i in range(0, count, 4):
            _lower(signature, multipliers, addends, mixed[i], mixed[i + 1], mixed[i + 2], mixed[i + 3])


@step
def _lower(signature: np.ndarray, a: np.ndarray, b: np.ndarray, w: uint32, x: uint32, y: uint32, z: uint32) -> None:
    for k in range(len(signature)):
        first = min(uint32(a[k] * w + b[k]), uint32(a[k] * x + b[k]))
        second = min(uint32(a[k] * y + b[k]), uint32(a[k] * z + b[k]))
        signature[k] = min(signature[k], min(first, second))


@step
def _fmix32(value: uint32) -> uint32:
    """MurmurHash3's finalizer, which datasketch applies before it permutes."""
    value = uint32(uint32(value ^ value >> uint32(16)) * uint32(0x85EBCA6B))
    value = uint32(uint32(value ^ value >> uint32(13)) * uint32(0xC2B2AE35))
    return uint32(value ^ value >> uint32(16))
