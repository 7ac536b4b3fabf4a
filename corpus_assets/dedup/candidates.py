"""Which pairs are worth an exact check, and the families of documents that such pairs connect.

A pair is a candidate when it shares an LSH band and its sketches agree well enough. Both tests look at the
pair alone, so the outcome does not depend on what else is in the corpus or on how the work is split.
"""

import math
from itertools import accumulate

import numpy as np
from numpy import uint64

from corpus_assets.recipes.dedup import SLOTS, Banding
from corpus_assets.text.bits import count_bits
from corpus_assets.text.hashing import mix64
from corpus_assets.text.jit import kernel, step

_SKETCH_MISS_RATE = 0.0002
# A larger bucket is taken as one family without comparing its pairs.
_LARGEST_COMPARED_BUCKET = 512


def bands_and_sketches(signatures: np.ndarray, banding: Banding, scope: int) -> tuple[np.ndarray, np.ndarray]:
    """Each document's band keys, which match only within a scope, and two bits from each of 64 slots."""
    keys, sketches = (
        np.empty((len(signatures), banding.bands), uint64),
        np.zeros((len(signatures), 2), uint64),
    )
    _summarize(signatures, banding.rows, scope, keys, sketches)
    return keys, sketches


def most_disagreements(threshold: float) -> int:
    """In how many slots sketches may differ, so that next to no pair at the threshold is turned away."""
    differ = 0.75 * (1 - threshold)  # two bits agree by chance one time in four
    chances = (math.comb(SLOTS, k) * differ**k * (1 - differ) ** (SLOTS - k) for k in range(SLOTS + 1))
    return next(k for k, covered in enumerate(accumulate(chances)) if covered >= 1 - _SKETCH_MISS_RATE)


def bucket_links(keys: np.ndarray, documents: np.ndarray, sketches: np.ndarray, threshold: float) -> np.ndarray:
    """Pairs of documents that connect every candidate pair, from rows of (band key, document, sketch)."""
    # NumPy sorts plain numbers several times faster than it sorts by a key, so each carries its own place.
    place_bits = uint64(len(keys).bit_length())
    ordered = np.sort(keys >> place_bits << place_bits | np.arange(len(keys), dtype=uint64))
    same = (ordered[1:] ^ ordered[:-1]) >> place_bits == 0
    shared = np.append(same, False) | np.append(False, same)
    places = np.sort(ordered[shared[: len(keys)]] & ((uint64(1) << place_bits) - uint64(1))).astype(np.int64)
    places = places[np.argsort(keys[places])]
    parents = np.arange(len(places))
    _join_buckets(keys[places], sketches[places], most_disagreements(threshold), parents)
    linked = np.flatnonzero(parents != np.arange(len(places)))
    return np.column_stack([documents[places[linked]], documents[places[parents[linked]]]])


@kernel
def join_families(families: np.ndarray, links: np.ndarray) -> None:
    """Merge the linked documents' families. Start with -1 for every document, and end with `name_families`."""
    for i in range(len(links)):
        for document in (links[i, 0], links[i, 1]):
            if families[document] < 0:
                families[document] = document
        unite(families, links[i, 0], links[i, 1])


@kernel
def name_families(families: np.ndarray) -> None:
    """Point each member of a family at its first one."""
    for document in range(len(families)):
        if families[document] >= 0:
            families[document] = families[families[document]]


@step
def root_of(parents: np.ndarray, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@step
def unite(parents: np.ndarray, one: int, other: int) -> None:
    """Merge two sets. The root of a set is always its first item."""
    one, other = root_of(parents, one), root_of(parents, other)
    parents[max(one, other)] = min(one, other)


@step
def disagreements(sketches: np.ndarray, one: int, other: int) -> int:
    low, high = sketches[one, 0] ^ sketches[other, 0], sketches[one, 1] ^ sketches[other, 1]
    return count_bits(low | high)


@kernel
def _summarize(signatures: np.ndarray, rows: int, scope: int, keys: np.ndarray, sketches: np.ndarray) -> None:
    for document in range(len(signatures)):
        for band in range(keys.shape[1]):
            key = mix64(uint64(scope * keys.shape[1] + band + 1))
            for slot in range(band * rows, (band + 1) * rows):
                key = mix64(key ^ uint64(signatures[document, slot]))
            keys[document, band] = key
        for slot in range(SLOTS):
            # An affine map's lowest bits are alike in every slot that the same shingle wins, so mix first.
            bits = mix64(uint64(signatures[document, slot]))
            sketches[document, 0] |= (bits & uint64(1)) << uint64(slot)
            sketches[document, 1] |= (bits >> uint64(63)) << uint64(slot)


@kernel
def _join_buckets(keys: np.ndarray, sketches: np.ndarray, most_disagreements: int, parents: np.ndarray) -> None:
    start = 0
    for end in range(1, len(keys) + 1):
        if end < len(keys) and keys[end] == keys[start]:
            continue
        for one in range(start + 1, end):
            if end - start > _LARGEST_COMPARED_BUCKET:
                parents[one] = start
                continue
            for other in range(start, one):
                if parents[one] != parents[other] and disagreements(sketches, one, other) <= most_disagreements:
                    unite(parents, one, other)
        start = end
