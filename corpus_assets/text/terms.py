"""Terms, the unit of matching: runs of letters, digits and marks, lower-cased; Han and kana one by one."""

import numpy as np
from numpy import uint32, uint64

from corpus_assets.text.bits import BLOCK, bits_between, count_bits, first_bits, folded_product, take_bit
from corpus_assets.text.jit import step
from corpus_assets.text.spans import SALTS, absorb, absorb_span
from corpus_assets.text.unicode import TERM, UNSPACED, decode, encode, fold, kind_of

_ONE, _LAST = uint64(1), uint64(BLOCK - 1)
_USUAL_TERMS = 14  # few blocks have more
_WIDE_CAPITAL = uint32(2**31)  # set in the start of a term that has one


def room_for_terms(size: int, documents: int = 1) -> int:
    """How long an array `scan_terms` needs for documents of `size` bytes in all."""
    return size // 2 + documents + _USUAL_TERMS + 1


@step
def scan_terms(text: np.ndarray, hashes: np.ndarray, starts: np.ndarray | None, ends: np.ndarray | None) -> int:
    """Write a hash of each term of one document, and return how many there are.

    `starts` and `ends` get each term's byte range; pass None for both and that code is not compiled.
    """
    # A term's two bounds wait in the place that its hash then takes.
    bounds = hashes.view(uint32)
    count = _find_terms(text, bounds)
    for i in range(count):
        start, end = np.int64(bounds[uint64(2 * i)]), np.int64(bounds[uint64(2 * i + 1)])
        if start >= _WIDE_CAPITAL:
            start -= _WIDE_CAPITAL
            value = _absorb_folded(text, uint64(start), uint64(end))
        else:
            value = absorb_span(uint64(0), text, start, end, True)
        if starts is not None:
            starts[i] = start
        if ends is not None:
            ends[i] = end
        hashes[i] = folded_product(value, SALTS[2])
    return count


@step
def _find_terms(text: np.ndarray, bounds: np.ndarray) -> int:
    opened = closed = 0
    was_inside = inside_next = edges_next = uint64(0)
    for block in range(0, len(text) + 1, BLOCK):
        ascii_inside = bits_between(text, block, 0x61, 0x7A, 0x20) | bits_between(text, block, 0x30, 0x39, 0)
        inside, edges, capitals, inside_next, edges_next = _add_wide_characters(
            text, block, ascii_inside | inside_next, edges_next
        )
        before, was_inside = inside << _ONE | was_inside, inside >> _LAST
        opens, closes = inside & (~before | edges), before & (~inside | edges)
        _write_bounds(block, opens, closes, 2 * opened, 2 * closed + 1, bounds)
        capitals &= inside
        while capitals:
            bit, capitals = take_bit(capitals)
            bounds[uint64(2 * (opened + count_bits(opens & first_bits(bit + 1)) - 1))] |= _WIDE_CAPITAL
        opened, closed = opened + count_bits(opens), closed + count_bits(closes)
    return closed


@step
def _write_bounds(block: int, opens: uint64, closes: uint64, start_at: int, end_at: int, bounds: np.ndarray) -> None:
    # A fixed number of turns, as a loop's exit is mispredicted. A write that counts for nothing is overwritten.
    while opens | closes:
        for _ in range(_USUAL_TERMS):
            (start, opens), (end, closes) = take_bit(opens), take_bit(closes)
            bounds[uint64(start_at)], bounds[uint64(end_at)] = block + start, block + end
            start_at, end_at = start_at + 2, end_at + 2


@step
def _add_wide_characters(text: np.ndarray, block: int, inside: uint64, edges: uint64) -> tuple[uint64, ...]:
    """The block's bytes in terms, the edges between terms, its wide capitals, and what spills over of the first two."""
    run = ends = place = capitals = uint64(0)
    leads = bits_between(text, block, 0xC0, 0xFF, 0)
    while leads:
        bit, leads = take_bit(leads)
        point, after = decode(text, block + bit)
        kind, beyond, place = kind_of(point), _ONE << (after - uint64(block + bit)), uint64(bit)
        run, ends = (beyond - _ONE) * uint64(kind & TERM != 0), (beyond | _ONE) * uint64(kind & UNSPACED != 0)
        inside, edges = inside | run << place, edges | ends << place
        capitals |= uint64(fold(point) != point) << place
    return inside, edges, capitals, run >> _ONE >> (_LAST - place), ends >> _ONE >> (_LAST - place)


@step
def _absorb_folded(text: np.ndarray, at: uint64, end: uint64) -> uint64:
    """What `absorb_span` gives for the term in lower case, which may have another length, as İ has."""
    value = low = high = filled = uint64(0)
    while at < end:
        point, at = decode(text, at)
        encoded = encode(fold(point))
        while encoded:
            if filled == 16:
                value, low, high, filled = absorb(value, low, high), uint64(0), uint64(0), uint64(0)
            byte = (encoded & uint64(0xFF)) << (filled << uint64(3) & _LAST)
            low, high = (low | byte, high) if filled < 8 else (low, high | byte)
            encoded, filled = encoded >> uint64(8), filled + _ONE
    return absorb(value, low, high)
