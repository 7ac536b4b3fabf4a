"""Terms, the unit of matching: runs of letters, digits and marks, lower-cased; Han and kana one by one."""

import numpy as np
from numpy import uint64

from corpus_assets.text.bits import BLOCK, bits_between, count_bits, folded_product, take_bit
from corpus_assets.text.jit import step
from corpus_assets.text.spans import SALTS, sixteen_bytes
from corpus_assets.text.unicode import TERM, UNSPACED, decode, fold, kind_of

_ONE, _LAST = uint64(1), uint64(BLOCK - 1)
_CASE_BITS, _HIGH_BITS = uint64(0x2020202020202020), uint64(0x8080808080808080)


@step
def scan_terms(text: np.ndarray, hashes: np.ndarray, starts: np.ndarray | None, ends: np.ndarray | None) -> int:
    """Write a hash of each term of one document, and return how many there are.

    `starts` and `ends` get each term's byte range; pass None for both and that code is not compiled.
    Every array needs room for `len(text) // 2 + 2` items.
    """
    # A term's two bounds wait in the place that its hash then takes.
    bounds = hashes.view(np.uint32)
    count = _find_terms(text, bounds)
    for i in range(count):
        start, end = np.int64(bounds[uint64(2 * i)]), np.int64(bounds[uint64(2 * i + 1)])
        if starts is not None:
            starts[i] = start
        if ends is not None:
            ends[i] = end
        hashes[i] = _hash_term(text, start, end)
    return count


@step
def _find_terms(text: np.ndarray, bounds: np.ndarray) -> int:
    opened = closed = 0
    was_inside = inside_next = edges_next = uint64(0)
    for block in range(0, len(text) + 1, BLOCK):
        ascii_inside = bits_between(text, block, 0x61, 0x7A, 0x20) | bits_between(text, block, 0x30, 0x39, 0)
        inside, edges, inside_next, edges_next = _add_wide_characters(
            text, block, ascii_inside | inside_next, edges_next
        )
        before, was_inside = inside << _ONE | was_inside, inside >> _LAST
        opens, closes = inside & (~before | edges), before & (~inside | edges)
        start_slot, end_slot = 2 * opened, 2 * closed + 1
        opened, closed = opened + count_bits(opens), closed + count_bits(closes)
        # One loop for both, as its exit is mispredicted. A write that counts for nothing is overwritten later.
        while opens | closes:
            (start, opens), (end, closes) = take_bit(opens), take_bit(closes)
            bounds[uint64(start_slot)], bounds[uint64(end_slot)] = block + start, block + end
            start_slot, end_slot = start_slot + 2, end_slot + 2
    return closed


@step
def _add_wide_characters(text: np.ndarray, block: int, inside: uint64, edges: uint64) -> tuple[uint64, ...]:
    """The block's bytes in terms, its edges where one term gives way to the next, and what spills over of each."""
    run = ends = place = uint64(0)
    leads = bits_between(text, block, 0xC0, 0xFF, 0)
    while leads:
        bit, leads = take_bit(leads)
        point, after = decode(text, block + bit)
        kind, beyond, place = kind_of(point), _ONE << (after - uint64(block + bit)), uint64(bit)
        run, ends = (beyond - _ONE) * uint64(kind & TERM != 0), (beyond | _ONE) * uint64(kind & UNSPACED != 0)
        inside, edges = inside | run << place, edges | ends << place
    return inside, edges, run >> _ONE >> (_LAST - place), ends >> _ONE >> (_LAST - place)


@step
def _hash_term(text: np.ndarray, start: int, end: int) -> uint64:
    # Most terms are short and ASCII, where one bit makes a letter lower case and is set in every digit.
    low, high = sixteen_bytes(text, start, end, _CASE_BITS)
    if end - start > 16 or (low | high) & _HIGH_BITS:
        low, high = _fold_term(text, uint64(start), uint64(end))
    return folded_product(folded_product(low ^ SALTS[0], high ^ SALTS[1]), SALTS[2])


@step
def _fold_term(text: np.ndarray, start: uint64, end: uint64) -> tuple[uint64, uint64]:
    """Two numbers that stand for any term: its bytes if it folds to short ASCII, as İ does, else a hash."""
    at, value, widest, count = start, uint64(0), uint64(0), 0
    while at < end:
        point, at = decode(text, at)
        point = fold(point)
        value, widest, count = value * SALTS[1] + point, widest | point, count + 1
    if widest >= 0x80 or count > 16:
        return value, _HIGH_BITS
    low = high = uint64(0)
    for place in range(count):
        point, start = decode(text, start)
        byte = fold(point) << uint64(8 * (place % 8))
        low, high = (low | byte, high) if place < 8 else (low, high | byte)
    return low, high
