"""The terms of many documents as one array, which is what every model here reads."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpus_assets.errors import CorpusError
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel
from corpus_assets.text.terms import room_for_terms, scan_terms

# Training is in memory, and numbers its tokens in 32 bits.
MAX_TRAINING_BYTES = 10**9
_CHUNK_BYTES = 2**21


class Terms(NamedTuple):
    """Document i has `hashes[offsets[i]:offsets[i + 1]]`."""

    hashes: np.ndarray  # uint64
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, texts: Texts, spans: np.ndarray | None = None) -> "Terms":
        """`spans`, of `room_for(texts)` rows, gets each term's start and end in `texts.data`."""
        hashes, offsets = np.empty(room_for(texts), np.uint64), np.zeros(len(texts.offsets), np.int64)
        starts, ends = (None, None) if spans is None else spans.T
        _scan(texts.data, texts.offsets, hashes, offsets, starts, ends)
        return cls(hashes[: offsets[-1]], offsets)


def room_for(texts: Texts) -> int:
    """More than the terms that the documents can hold."""
    return room_for_terms(int(texts.sizes.sum()), len(texts.sizes))


def chunks(texts: Texts) -> Iterator[Texts]:
    """One or more runs of whole documents, so that scratch arrays do not grow with the input."""
    cuts = np.flatnonzero(np.diff(texts.offsets[:-1] // _CHUNK_BYTES)) + 1
    for first, last in pairwise([0, *cuts, len(texts.offsets) - 1]):
        yield Texts(texts.data, texts.offsets[first : last + 1])


def check_training_size(*parts: Texts) -> None:
    if (size := sum(int(texts.sizes.sum()) for texts in parts)) > MAX_TRAINING_BYTES:
        raise CorpusError(
            f"A model trains on at most {MAX_TRAINING_BYTES:,} bytes of text, and this is {size:,}. Train on a sample."
        )


@kernel
def _scan(
    data: np.ndarray,
    offsets: np.ndarray,
    hashes: np.ndarray,
    term_offsets: np.ndarray,
    starts: np.ndarray | None,
    ends: np.ndarray | None,
) -> None:
    done = 0
    for i in range(len(offsets) - 1):
        text = data[offsets[i] : offsets[i + 1]]
        if starts is None or ends is None:
            done += scan_terms(text, hashes[done:], None, None)
        else:
            for _ in range(scan_terms(text, hashes[done:], starts[done:], ends[done:])):
                starts[done] += offsets[i]
                ends[done] += offsets[i]
                done += 1
        term_offsets[i + 1] = done
