"""Windows of neighbouring units, which are lines, sentences or terms, and their 128-bit fingerprints."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.jit import step
from corpus_assets.text.terms import room_for_terms

# The columns of a window's span, in bytes. A window that starts before another's REACH joins its cut.
START, END, REACH = range(3)


class Windows(NamedTuple):
    """In the order of the text."""

    low: np.ndarray  # the two halves of the fingerprint
    high: np.ndarray
    spans: np.ndarray

    @classmethod
    def room_for(cls, count: int) -> "Windows":
        return cls(np.empty(count, uint64), np.empty(count, uint64), np.empty((count, 3), np.int32))


class Units(NamedTuple):
    """Scratch space for the units of one document."""

    low: np.ndarray  # two hashes of each
    high: np.ndarray
    spare: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def room_for(cls, texts: Texts) -> "Units":
        count = room_for_terms(texts.longest)
        return cls(*np.empty((3, count), uint64), *np.empty((2, count), np.int32))


@step
def fingerprint_windows(units: Units, count: int, width: int) -> None:
    """Replace the hashes of the first `count` units by the fingerprint of the window that each opens."""
    low, high, spare, _, _ = units
    # Some long regular patterns defeat every rolling hash, so one half rolls twice with a mix in between.
    inner = (width + 1) // 2
    hash_windows(spare[: hash_windows(low[:count], inner, spare)], width - inner + 1, low)
    for i in range(hash_windows(high[:count], width, spare)):
        high[i] = spare[i]
