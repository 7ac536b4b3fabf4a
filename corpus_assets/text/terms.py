"""Terms, the unit of matching: runs of letters, digits and marks, lower-cased; Han and kana one by one."""

import numpy as np
import xxhash
from numpy import uint64

from corpus_assets.text.hashing import mix64
from corpus_assets.text.jit import step
from corpus_assets.text.unicode import TERM, UNSPACED, ascii_table, decode, fold, kind_of

_ONE, _ALL = uint64(1), ~uint64(0)
_CODES = ascii_table(lambda c: xxhash.xxh3_64_intdigest(c.lower().encode()) * c.isalnum(), np.uint64)
_INSIDE = ascii_table(lambda c: int(_ALL) * c.isalnum(), np.uint64)


@step
def scan_terms(
    text: np.ndarray, hashes: np.ndarray, starts: np.ndarray | None, ends: np.ndarray | None
) -> int:
    """Write a hash of each term of one document, and return how many there are.

    `starts` and `ends` get each term's byte range; pass None for both and that code is not compiled.
    Every array needs room for `len(text) // 2 + 2` items.
    """
    at = count = running = was_inside = uint64(0)
    size = uint64(len(text))
    while at < size:
        here, byte = at, text[at]
        if byte < 0x80:
            code, inside, alone = _CODES[byte], _INSIDE[byte], False
            at += _ONE
        else:
            point, at = decode(text, at)
            code, inside, alone = _classify(point)
        # No branch asks whether a term ends here: the slot is always written, and kept only if one does.
        hashes[count] = running
        if ends is not None:
            ends[count] = here
        count += was_inside & ~inside & _ONE
        if starts is not None:
            starts[count] = starts[count] if was_inside & inside else here
        # Each character has a random 64-bit code, so a multiplier this cheap is enough to tell terms apart.
        running, was_inside = (running * uint64(9) + code) & inside, inside
        if alone:
            hashes[count] = code
            if ends is not None:
                ends[count] = at
            count += _ONE
    hashes[count] = running
    if ends is not None:
        ends[count] = size
    count += was_inside & _ONE
    for i in range(count):
        hashes[i] = mix64(hashes[i])
    return np.int64(count)  # type: ignore[return-value]


@step
def _classify(point: uint64) -> tuple[uint64, uint64, bool]:
    """A non-ASCII character's code, a mask of whether it extends a term, and whether it is one by itself."""
    kind, folded = kind_of(point), fold(point)
    code = _CODES[folded] if folded < 0x80 else mix64(folded)
    alone = kind & UNSPACED != 0
    return code, _ALL if kind & TERM and not alone else uint64(0), alone
