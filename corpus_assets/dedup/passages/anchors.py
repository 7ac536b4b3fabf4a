"""Winnowing: a small sample of the text that shows where a window of terms can repeat at all.

A window's anchor is the one of its half-length runs that has the least hash. Equal windows have equal anchors
at different places, so a window whose anchor occurs once is unique. Neighbours mostly share their anchor, and
those that do are a stretch.
"""

import numpy as np
from numpy import uint64

from corpus_assets.dedup.passages.windows import END, REACH, START, Units
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.terms import scan_terms

# A stretch has the columns of a span that covers all its windows, and then their number.
WINDOWS = 3
_POSITION = uint64(2**32 - 1)


def find_anchors(texts: Texts, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each anchor, and the stretch of windows that have it."""
    room = len(texts.data) // 2 + len(texts.offsets)
    hashes, stretches = np.empty(room, uint64), np.empty((room, 4), np.int32)
    count = _find_anchors(*texts, width, Units.room_for(texts), hashes, stretches)
    return hashes[:count], stretches[:count]


@kernel
def _find_anchors(
    data: np.ndarray, offsets: np.ndarray, width: int, units: Units, hashes: np.ndarray, stretches: np.ndarray
) -> int:
    count, length = uint64(0), (width + 1) // 2
    terms, runs, spare, starts, ends = units
    least, firsts = terms, spare  # the same arrays, once they are free
    for document in range(len(offsets) - 1):
        base = offsets[document]
        term_count = scan_terms(data[base : offsets[document + 1]], terms, starts, ends)
        if term_count < width:
            continue
        # The last window has no term after it, and so reaches to its own end.
        starts[term_count] = ends[term_count - 1] - 1
        run_count = hash_windows(terms[:term_count], length, runs)
        # The position rides in the low bits, so that the minimum says where it is and ties go to the first.
        for i in range(run_count):
            least[i] = runs[i] & ~_POSITION | uint64(i)
        _sliding_minimum(least, spare, run_count, width - length + 1)
        for i in range(_find_changes(least, term_count - width + 1, firsts)):
            first, stop = firsts[i], firsts[i + 1]
            hashes[count] = runs[least[first] & _POSITION]
            stretches[count, START] = base + starts[first]
            stretches[count, END] = base + ends[stop + uint64(width - 2)]
            stretches[count, REACH] = base + starts[stop + uint64(width - 1)] + 1
            stretches[count, WINDOWS] = stop - first
            count += uint64(1)
    return np.int64(count)  # type: ignore[return-value]


@step
def _sliding_minimum(values: np.ndarray, spare: np.ndarray, count: int, width: int) -> None:
    """Replace each value by the least of the `width` from it on. Each pass doubles the reach."""
    covered = 1
    while covered < width:
        for source, target in ((values, spare), (spare, values)):
            shift = min(covered, width - covered)
            count, covered, later = count - shift, covered + shift, source[shift:]
            for i in range(count):
                target[i] = min(source[i], later[i])


@step
def _find_changes(values: np.ndarray, count: int, places: np.ndarray) -> int:
    """Write where each run of equal values starts, and then `count`. Return the number of runs."""
    found, previous = uint64(0), ~values[0]
    # No branch asks whether the value is new: the slot is always written, and kept only if it is.
    for i in range(count):
        places[found] = i
        found += uint64(values[i] != previous)
        previous = values[i]
    places[found] = count
    return np.int64(found)  # type: ignore[return-value]
