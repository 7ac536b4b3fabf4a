"""Winnowing: a small sample of the text that shows where a window of terms can repeat at all.

A window's anchor is the one of its half-length runs that has the least hash. Equal windows have equal anchors
at different places, so a window whose anchor occurs once is unique. Neighbours mostly share their anchor.
"""

import numpy as np
from numpy import uint64

from corpus_assets.dedup.passages.windows import DOCUMENT, FIRST, STOP
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.terms import scan_terms

_POSITION = uint64(2**32 - 1)


def find_anchors(texts: Texts, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each anchor, and the stretch of windows that have it."""
    room = len(texts.data) // 2 + len(texts.offsets)
    hashes, stretches = np.empty(room, uint64), np.empty((room, 3), np.int32)
    count = _find_anchors(*texts, width, *np.empty((3, texts.longest // 2 + 2), uint64), hashes, stretches)
    return hashes[:count], stretches[:count]


def joined(stretches: np.ndarray) -> np.ndarray:
    """The same windows, with stretches that touch made one."""
    before, after = stretches[:-1], stretches[1:]
    apart = (before[:, DOCUMENT] != after[:, DOCUMENT]) | (before[:, STOP] != after[:, FIRST])
    merged = np.concatenate([stretches[:1], after[apart]])
    merged[:, STOP] = np.append(before[apart, STOP], stretches[-1:, STOP])
    return merged


@kernel
def _find_anchors(
    data: np.ndarray,
    offsets: np.ndarray,
    width: int,
    terms: np.ndarray,
    runs: np.ndarray,
    spare: np.ndarray,
    hashes: np.ndarray,
    stretches: np.ndarray,
) -> int:
    count, length = uint64(0), (width + 1) // 2
    for document in range(len(offsets) - 1):
        term_count = scan_terms(data[offsets[document] : offsets[document + 1]], terms, None, None)
        if term_count < width:
            continue
        run_count = hash_windows(terms[:term_count], length, runs)
        # The position rides in the low bits, so that the minimum says where it is and ties go to the first.
        for i in range(run_count):
            terms[i] = runs[i] & ~_POSITION | uint64(i)
        least = _sliding_minimum(terms, spare, run_count, width - length + 1)
        window_count, opening, previous = term_count - width + 1, count, ~least[0]
        # No branch asks whether the anchor is new: the slot is always written, and kept only if it is.
        for window in range(window_count):
            stretches[count, FIRST] = window
            count += uint64(least[window] != previous)
            previous = least[window]
        for anchor in range(opening, count):
            hashes[anchor] = runs[least[stretches[anchor, FIRST]] & _POSITION]
            stretches[anchor, DOCUMENT] = document
            stretches[anchor, STOP] = stretches[anchor + uint64(1), FIRST]
        stretches[count - uint64(1), STOP] = window_count
    return np.int64(count)  # type: ignore[return-value]


@step
def _sliding_minimum(values: np.ndarray, spare: np.ndarray, count: int, width: int) -> np.ndarray:
    """The least of each `width` neighbours, in one of the two arrays. Each pass doubles the reach."""
    covered = 1
    while covered < width:
        shift = min(covered, width - covered)
        count -= shift
        later = values[shift:]
        for i in range(count):
            spare[i] = min(values[i], later[i])
        values, spare = spare, values
        covered += shift
    return values
