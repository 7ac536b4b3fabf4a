"""From text to shingles, and from shingles to MinHash signatures that equal datasketch's."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy import uint32, uint64

from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.hashsets import find_firsts, repeat_scratch
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.spans import copy_span
from corpus_assets.text.terms import room_for_terms, scan_terms

NO_SHINGLE = uint32(2**32 - 1)
_AT_ONCE = 16  # shingles that meet the slots together


class ShingleSets(NamedTuple):
    """Document i's distinct shingle hashes are `hashes[starts[i]:ends[i]]`."""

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


def sign(texts: Texts, shingle_size: int, permutations: np.ndarray, originals: np.ndarray | None = None) -> np.ndarray:
    """A row of slots for each document. One that is shorter than a shingle has NO_SHINGLE in all of them.

    `originals` has the first exact copy of each document, so that the others need no signing.
    """
    originals = np.arange(len(texts.sizes)) if originals is None else originals
    signatures = np.full((len(texts.sizes), permutations.shape[1]), NO_SHINGLE)
    room = room_for_terms(texts.longest)
    scratch = np.empty(room, uint64), np.empty(room, uint64), np.empty(room + _AT_ONCE, uint32)
    _sign(texts, originals, shingle_size, permutations[0].copy(), permutations[1].copy(), *scratch, signatures)
    return signatures


def has_shingles(signatures: np.ndarray) -> np.ndarray:
    return (signatures[:, :2] != NO_SHINGLE).any(axis=1)


def shingle_sets(texts: Texts, shingle_size: int) -> ShingleSets:
    room = room_for_terms(texts.longest)
    # Pages that are never written to cost no memory.
    hashes = np.empty(room_for_terms(int(texts.sizes.sum()), len(texts.sizes)), uint64)
    offsets = np.zeros(len(texts.offsets), np.int64)
    _shingle_sets(texts, shingle_size, np.empty(room, uint64), *repeat_scratch(room), hashes, offsets)
    return ShingleSets(hashes[: offsets[-1]], offsets[:-1].copy(), offsets[1:].copy())


@step
def _shingle(texts: Texts, document: int, size: int, terms: np.ndarray, shingles: np.ndarray) -> int:
    text = texts.data[texts.offsets[document] : texts.offsets[document + 1]]
    return hash_windows(terms[: scan_terms(text, terms, None, None)], size, shingles)


@kernel
def _shingle_sets(
    texts: Texts,
    size: int,
    terms: np.ndarray,
    keys: np.ndarray,
    table: np.ndarray,
    firsts: np.ndarray,
    hashes: np.ndarray,
    offsets: np.ndarray,
) -> None:
    filled = uint64(0)
    for document in range(len(offsets) - 1):
        count = _shingle(texts, document, size, terms, keys[1:])
        find_firsts(keys, count, table, firsts)
        for i in range(1, count + 1):
            hashes[filled] = keys[uint64(i)]
            filled += uint64(firsts[uint64(i)] == i)
        offsets[document + 1] = filled


@kernel
def _sign(
    texts: Texts,
    originals: np.ndarray,
    size: int,
    multipliers: np.ndarray,
    addends: np.ndarray,
    terms: np.ndarray,
    shingles: np.ndarray,
    mixed: np.ndarray,
    signatures: np.ndarray,
) -> None:
    for document in range(len(signatures)):
        signature = signatures[document]
        if originals[document] != document:
            copy_span(signatures[originals[document]], 0, len(signature), signature, 0)
            continue
        count = _shingle(texts, document, size, terms, shingles)
        for i in range(count):
            mixed[i] = _fmix32(uint32(shingles[i] >> uint64(32)))
        # Repeating a shingle does not move a minimum.
        for i in range(_AT_ONCE):
            mixed[uint64(count + i)] = mixed[0]
        for i in range(0, count, _AT_ONCE):
            _lower(signature, multipliers, addends, to_fixed_tuple(mixed[i:], _AT_ONCE))


@step
def _lower(signature: np.ndarray, a: np.ndarray, b: np.ndarray, shingles: tuple[uint32, ...]) -> None:
    for k in range(len(signature)):
        least = signature[k]
        for shingle in shingles:
            least = min(least, uint32(a[k] * shingle + b[k]))
        signature[k] = least


@step
def _fmix32(value: uint32) -> uint32:
    """MurmurHash3's finalizer, which datasketch applies before it permutes."""
    value = uint32(uint32(value ^ value >> uint32(16)) * uint32(0x85EBCA6B))
    value = uint32(uint32(value ^ value >> uint32(13)) * uint32(0xC2B2AE35))
    return uint32(value ^ value >> uint32(16))
