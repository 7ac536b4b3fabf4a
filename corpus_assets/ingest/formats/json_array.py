"""Finding the records of a JSON array without parsing it, so that an array of any size streams."""

from collections.abc import Iterable, Iterator

import numpy as np

from corpus_assets.ingest.formats.cuts import cut_around
from corpus_assets.ingest.records import Damaged
from corpus_assets.text.jit import kernel

QUOTE, BACKSLASH, COMMA, NEWLINE, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT = b'"\\,\n[]{}'
# The scanner's state between blocks.
DEPTH, IN_ARRAY, IN_STRING, ESCAPED, BROKEN = range(5)


def cut_at_values(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    state = np.zeros(5, np.int64)
    for block in blocks:
        cuts = np.empty((len(block), 2), np.int32)
        count = _find_cuts(np.frombuffer(block, np.uint8), state, cuts)
        if state[BROKEN]:
            raise Damaged("its JSON has a quote or bracket without a partner, so records cannot be told apart")
        yield cut_around(block, cuts[:count])
    if state.any():
        raise Damaged("its JSON stops before the closing bracket, so the file is cut off")


@kernel
def _find_cuts(block: np.ndarray, state: np.ndarray, cuts: np.ndarray) -> int:
    """Note where each record ends and the next begins: around the outer array's brackets and commas."""
    count = 0
    for at in range(len(block)):
        byte, end = block[at], -1
        if state[ESCAPED]:
            state[ESCAPED] = False
        elif state[IN_STRING]:
            state[ESCAPED], state[IN_STRING] = byte == BACKSLASH, byte != QUOTE
            state[BROKEN] |= byte == NEWLINE
        elif byte == QUOTE:
            state[IN_STRING] = True
        elif state[DEPTH] == 0 and byte == (CLOSE_ARRAY if state[IN_ARRAY] else OPEN_ARRAY):
            state[IN_ARRAY], end = byte == OPEN_ARRAY, at
        elif state[DEPTH] == 0 and byte == COMMA:
            end = at
        elif byte in (OPEN_ARRAY, OPEN_OBJECT):
            state[DEPTH] += 1
        elif byte in (CLOSE_ARRAY, CLOSE_OBJECT):
            state[DEPTH] -= 1
            state[BROKEN] |= state[DEPTH] < 0
            end = at + 1 if state[DEPTH] == 0 else -1
        if end >= 0:
            cuts[count, 0], cuts[count, 1] = end, at + 1
            count += 1
    return count
