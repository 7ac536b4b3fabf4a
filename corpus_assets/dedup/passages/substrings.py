"""The windows of terms in chosen stretches.

Boilerplate comes back byte for byte. A stretch that so echoes an earlier one of its part holds nothing but later
copies, so one long window stands for it, and the windows of its original count for both.
"""

import numpy as np
from numpy import uint64

from corpus_assets.dedup.passages.anchors import WINDOWS
from corpus_assets.dedup.passages.windows import END, REACH, START, Units, Windows, fingerprint_windows
from corpus_assets.text.bits import eight_bytes
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import mix64
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.terms import scan_terms


def term_windows(texts: Texts, width: int, stretches: np.ndarray) -> tuple[Windows, np.ndarray]:
    """The windows, and how many copies each counts for."""
    originals = np.empty(len(stretches), np.int32)
    _find_originals(texts.data, stretches, np.full(2 << len(stretches).bit_length(), -1, np.int32), originals)
    copies = np.bincount(originals, minlength=len(originals))
    counts = np.where(copies, stretches[:, WINDOWS], 1)
    rows, own, echoes = np.cumsum(counts) - counts, np.flatnonzero(copies), np.flatnonzero(copies == 0)
    windows = Windows.room_for(int(counts.sum()))
    _fingerprint_terms(texts.data, width, stretches.take(own, axis=0), rows[own], Units.room_for(texts), windows)
    _fill_echoes(stretches, originals, echoes, rows, windows)
    return windows, np.repeat(copies.astype(np.int32), counts)


@kernel
def _find_originals(data: np.ndarray, stretches: np.ndarray, latest: np.ndarray, originals: np.ndarray) -> None:
    """For each stretch, the number of the one that it echoes, or else its own. To miss an echo only costs time.

    `latest` has the last original for each hash of a stretch's size and outer bytes.
    """
    for i in range(len(stretches)):
        start, end = stretches[i, START], stretches[i, END]
        outline = mix64(eight_bytes(data, start) + uint64(end - start)) ^ eight_bytes(data, max(start, end - 8))
        slot = mix64(outline) & uint64(len(latest) - 1)
        other = latest[slot]
        if other < 0 or not _are_equal(data[start:end], data[stretches[other, START] : stretches[other, END]]):
            latest[slot] = i
        originals[i] = latest[slot]


@step
def _are_equal(one: np.ndarray, other: np.ndarray) -> bool:
    if len(one) != len(other):
        return False
    differences = np.uint8(0)
    for i in range(len(one)):
        differences = np.uint8(differences | one[i] ^ other[i])
    return differences == 0


@kernel
def _fingerprint_terms(
    data: np.ndarray, width: int, stretches: np.ndarray, rows: np.ndarray, units: Units, windows: Windows
) -> None:
    """Write each stretch's windows from its row on. Stretches that overlap are scanned together."""
    low, high, _, starts, ends = units
    spans, stop = windows.spans, 0
    while stop < len(stretches):
        first, stop = stop, stop + 1
        while stop < len(stretches) and stretches[stop, START] < stretches[stop - 1, END]:
            stop += 1
        base = stretches[first, START]
        count = scan_terms(data[base : stretches[stop - 1, END]], low, starts, ends)
        for i in range(count):
            high[i] = mix64(low[i])
        fingerprint_windows(units, count, width)
        # Terms that are cut one after the other make one cut, so a window reaches into the term after it.
        starts[count] = stretches[stop - 1, REACH] - 1 - base
        term = uint64(0)
        for stretch in range(first, stop):
            while base + starts[term] < stretches[stretch, START]:
                term += uint64(1)
            for i in range(stretches[stretch, WINDOWS]):
                row, after = uint64(rows[stretch] + i), term + uint64(width)
                windows.low[row], windows.high[row] = low[term], high[term]
                spans[row, START], spans[row, END] = base + starts[term], base + ends[after - uint64(1)]
                spans[row, REACH] = base + starts[after] + 1
                term += uint64(1)


@kernel
def _fill_echoes(
    stretches: np.ndarray, originals: np.ndarray, echoes: np.ndarray, rows: np.ndarray, windows: Windows
) -> None:
    """An echo has the span of all its windows and the fingerprint of the first, which is the one a cut opens with."""
    for echo in echoes:
        row, source = rows[echo], rows[originals[echo]]
        windows.low[row], windows.high[row] = windows.low[source], windows.high[source]
        for column in (START, END, REACH):
            windows.spans[row, column] = stretches[echo, column]
