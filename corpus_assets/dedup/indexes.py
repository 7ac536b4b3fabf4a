"""Two ways for a document to find the earlier ones that it may match: by LSH bucket, and by rare shingle."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.dedup.minhash import ShingleSets

_COUNT_SHIFT = uint64(40)
_MOST_COUNTERS = 2**24


class Index(NamedTuple):
    """Lists of documents, filled in corpus order as the search goes.

    Document i searches the lists `searches[search_starts[i]:search_starts[i + 1]]`, and is then added to
    those in `joins`, likewise. List k is `members[starts[k]:ends[k]]`.
    """

    searches: np.ndarray
    search_starts: np.ndarray
    joins: np.ndarray
    join_starts: np.ndarray
    members: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    run_ends: np.ndarray  # for each entry, a later one such that all between them are in its cluster


def by_bucket(band_keys: np.ndarray, families: np.ndarray) -> Index:
    """Each document searches and joins its buckets, smallest first, as those hold its closest matches."""
    keys = band_keys + families.astype(uint64)[:, None]
    _, buckets, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    buckets = np.take_along_axis(buckets, np.argsort(sizes[buckets], axis=1, kind="stable"), axis=1)
    shared = sizes[buckets] > 1
    lists, counts = buckets[shared], shared.sum(axis=1)
    return _index(lists, counts, lists, counts, len(sizes))


def by_rare_shingle(sets: ShingleSets, threshold: float) -> Index:
    """Prefix filtering, which misses no pair at the threshold and leaves a template's own shingles out.

    With every set sorted rarest first, two that reach t must share a shingle within the first 1 - t of the
    larger (its prefix) and the first (1 - t) / (1 + t) of the smaller (its head).
    """
    shingles = [sets.hashes[start:end] for start, end in zip(sets.starts, sets.ends, strict=True)]
    mask = min(1 << (2 * sum(map(len, shingles))).bit_length(), _MOST_COUNTERS) - 1
    # Any order is correct as long as it is the same for all, so counts that collide do no harm.
    counts = np.zeros(mask + 1, np.uint32)
    for hashes in shingles:
        counts[hashes >> uint64(1) & uint64(mask)] += 1
    searches, joins = [], []
    for hashes in shingles:
        rarity = counts[hashes >> uint64(1) & uint64(mask)].astype(uint64)
        ordered = np.sort(rarity << _COUNT_SHIFT | hashes >> (uint64(64) - _COUNT_SHIFT)) << uint64(1)
        unique = np.count_nonzero(rarity == 1)
        head_end = _prefix_length(len(hashes), 2 * threshold / (1 + threshold))
        head = ordered[unique:head_end]
        tail = ordered[max(unique, head_end) : _prefix_length(len(hashes), threshold)]
        # The low bit tells a shingle's two lists apart: of those with it in their head, and in the rest.
        searches.append(np.concatenate([head, tail, head | uint64(1)]))
        joins.append(np.concatenate([head, tail | uint64(1)]))
    names, joined = np.unique(np.concatenate(joins), return_inverse=True)
    wanted = np.concatenate(searches)
    places = np.searchsorted(names, wanted)
    # A list that nobody joins is the empty one at the end.
    places[np.append(names, uint64(0))[places] != wanted] = len(names)
    return _index(places, list(map(len, searches)), joined, list(map(len, joins)), len(names) + 1)


def _prefix_length(size: int, shared: float) -> int:
    return size - math.ceil(size * shared - 1e-9) + 1


def _index(
    searches: np.ndarray,
    search_counts: Sequence[int],
    joins: np.ndarray,
    join_counts: Sequence[int],
    lists: int,
) -> Index:
    def starts_of(counts: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.cumulative_sum(np.asarray(counts, np.int64), include_initial=True)

    starts = starts_of(np.bincount(joins, minlength=lists))
    return Index(
        searches=searches,
        search_starts=starts_of(search_counts),
        joins=joins,
        join_starts=starts_of(join_counts),
        members=np.empty(len(joins), np.int64),
        starts=starts,
        ends=starts.copy(),
        run_ends=np.arange(1, len(joins) + 1),
    )
