"""The exact Jaccard similarity of two shingle sets, and a quick proof that it is too low."""

import numpy as np
from numpy import uint64

from corpus_assets.dedup.minhash import ShingleSets
from corpus_assets.text.bits import count_bits
from corpus_assets.text.hashsets import find_firsts, repeat_scratch
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.spans import copy_span

_PARITY_WORDS = 32


def jaccard(sets: ShingleSets) -> float:
    """The exact similarity of two documents."""
    return _jaccard(sets, scratch_for(sets))


def scratch_for(sets: ShingleSets) -> tuple[np.ndarray, ...]:
    return repeat_scratch(2 * int((sets.ends - sets.starts).max(initial=0)))


def parities_of(sets: ShingleSets) -> np.ndarray:
    """A row of bits for each document, in which each of its shingles has flipped one."""
    parities = np.zeros((len(sets.starts), _PARITY_WORDS), uint64)
    _flip(sets, parities)
    return parities


@step
def similarity_at_most(sets: ShingleSets, parities: np.ndarray, one: int, other: int) -> float:
    """Shared shingles flip the same bits, so each bit that differs is owed to one that is not shared."""
    unshared = 0
    for word in range(_PARITY_WORDS):
        unshared += count_bits(parities[one, word] ^ parities[other, word])
    both = sets.ends[one] - sets.starts[one] + sets.ends[other] - sets.starts[other]
    return (both - unshared) / max(both + unshared, 1)


@step
def exact_similarity(sets: ShingleSets, one: int, other: int, scratch: tuple[np.ndarray, ...]) -> float:
    keys, table, firsts = scratch
    end = copy_span(sets.hashes, sets.starts[one], sets.ends[one], keys, 1)
    end = copy_span(sets.hashes, sets.starts[other], sets.ends[other], keys, end)
    find_firsts(keys, end - 1, table, firsts)
    shared = 0
    for i in range(1, end):
        shared += firsts[uint64(i)] != i
    return shared / max(end - 1 - shared, 1)


@kernel
def _flip(sets: ShingleSets, parities: np.ndarray) -> None:
    for document in range(len(parities)):
        for shingle in sets.hashes[sets.starts[document] : sets.ends[document]]:
            parities[document, shingle % uint64(_PARITY_WORDS)] ^= uint64(1) << (shingle >> uint64(58))


@kernel
def _jaccard(sets: ShingleSets, scratch: tuple[np.ndarray, ...]) -> float:
    return exact_similarity(sets, 0, 1, scratch)
