"""Exact copies, by SHA-256."""

from hashlib import sha256
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpus_assets.text.buffers import Texts


def digests(texts: Texts) -> np.ndarray:
    """A row of four 64-bit words for each document."""
    data = memoryview(texts.data)  # type: ignore[arg-type]
    joined = b"".join([sha256(data[start:end]).digest() for start, end in pairwise(texts.offsets.tolist())])
    return np.frombuffer(joined, np.uint64).reshape(-1, 4)


def first_copies(keys: pa.Array) -> np.ndarray:
    """For each key, the place of the first that equals it."""
    codes = keys.dictionary_encode().indices.to_numpy()
    # Codes are given out in order of appearance, so a key is new exactly when its code is a record.
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]
