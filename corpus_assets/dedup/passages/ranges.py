"""Byte ranges to cut: making them of windows, and taking them out of the text."""

import numpy as np

from corpus_assets.dedup.passages.windows import END, REACH, START
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.lines import count_breaks, trim
from corpus_assets.text.spans import copy_span, count_characters


def merge_windows(spans: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join chosen windows into passages. Whether each window opens one, and the passages' starts and ends."""
    opens = np.ones(len(chosen) + 1, np.bool_)
    opens[1:-1] = spans[:, START][chosen[1:]] >= spans[:, REACH][chosen[:-1]]
    return opens[:-1], spans[:, START][chosen[opens[:-1]]], spans[:, END][chosen[opens[1:]]]


def documents_at(texts: Texts, offsets: np.ndarray) -> np.ndarray:
    """The document that each of some ascending offsets lies in."""
    counts = np.diff(np.searchsorted(offsets, texts.offsets.astype(offsets.dtype)))
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def take_gaps(texts: Texts, starts: np.ndarray, ends: np.ndarray) -> None:
    """Widen cuts of lines or sentences, sorted by start, so that one gap is left where a run of them was."""
    _take_gaps(*texts, documents_at(texts, starts), starts, ends)


def without(texts: Texts, documents: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Texts:
    """The given documents less the ranges, which are sorted by start and may overlap."""
    data, offsets = np.empty(texts.sizes[documents].sum(), np.uint8), np.zeros(len(documents) + 1, np.int64)
    _copy_around(*texts, documents, starts, ends, data, offsets)
    return Texts.of(Texts(data[: offsets[-1]], offsets).to_arrow())


def in_characters(texts: Texts, documents: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Byte offsets, in about ascending order, as characters from the start of their documents."""
    characters = np.empty(len(offsets), np.int32)
    _count_from_starts(*texts, documents, offsets, characters)
    return characters


@kernel
def _take_gaps(
    data: np.ndarray, offsets: np.ndarray, documents: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> None:
    cut = opening = closing = np.int64(0)
    while cut < len(starts):
        first, document = cut, documents[cut]
        if first == 0 or documents[first - 1] != document:
            opening, closing = trim(data, offsets[document], offsets[document + 1])
        start = end = after = np.int64(starts[first])
        while cut < len(starts) and documents[cut] == document and starts[cut] <= after:
            end = max(end, ends[cut])
            ends[cut] = trim(data, np.int64(ends[cut]), closing)[0]
            after = max(after, ends[cut])
            cut += 1
        before = trim(data, opening, start)[1]
        if start > opening and (end == closing or _later_gap_stays(data, before, start, end, after)):
            starts[first] = before
            for member in range(first, cut):
                ends[member] = min(ends[member], end)


@step
def _later_gap_stays(data: np.ndarray, before: int, start: int, end: int, after: int) -> bool:
    """The gap with more line breaks stays. The later one breaks a tie, as it holds the next line's indent."""
    earlier, later = count_breaks(data, before, start)[0], count_breaks(data, end, after)[0]
    return later > earlier or (later == earlier and after - end != start - before)


@kernel
def _copy_around(
    data: np.ndarray,
    offsets: np.ndarray,
    documents: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    out: np.ndarray,
    out_offsets: np.ndarray,
) -> None:
    cut = filled = np.int64(0)
    for i in range(len(documents)):
        at, end = offsets[documents[i]], offsets[documents[i] + 1]
        while cut < len(starts) and starts[cut] < end:
            filled = copy_span(data, at, max(at, starts[cut]), out, filled)
            at = max(at, ends[cut])
            cut += 1
        filled = out_offsets[i + 1] = copy_span(data, at, end, out, filled)


@kernel
def _count_from_starts(
    data: np.ndarray, bases: np.ndarray, documents: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    at = count = 0
    for i in range(len(offsets)):
        if i == 0 or documents[i] != documents[i - 1]:
            at, count = bases[documents[i]], 0
        between = count_characters(data, min(at, offsets[i]), max(at, offsets[i]))
        count += between if offsets[i] > at else -between
        at, out[i] = offsets[i], count
