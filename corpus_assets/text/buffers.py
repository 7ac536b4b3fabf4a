"""Documents as kernels see them: Arrow's UTF-8 bytes and offsets, without a copy."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpus_assets.errors import CorpusError

MAX_CHARACTERS = 500_000_000  # kernels number a document's bytes in 31 bits


class Texts(NamedTuple):
    """Document i is `data[offsets[i]:offsets[i + 1]]`, always valid UTF-8. A null document is empty."""

    data: np.ndarray  # uint8
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, documents: pa.Array | pa.ChunkedArray | Iterable[str]) -> "Texts":
        if isinstance(documents, pa.ChunkedArray):
            documents = one_array(documents)
        if not isinstance(documents, pa.Array):
            documents = to_strings(list(documents))
        if documents.type != pa.large_string():
            documents = documents.cast(pa.large_string())
        _, offsets, data = documents.buffers()
        rows = slice(documents.offset, documents.offset + len(documents) + 1)
        texts = cls(np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets or bytes(8), np.int64)[rows])
        # numba compiles a kernel again for each mix of writable and read-only arrays.
        texts.data.flags.writeable = texts.offsets.flags.writeable = False
        return texts

    @property
    def sizes(self) -> np.ndarray:
        """Each document's length in bytes."""
        return np.diff(self.offsets)

    @property
    def longest(self) -> int:
        """The size of scratch array that any of the documents fits in."""
        return int(self.sizes.max(initial=0))

    def to_arrow(self) -> pa.Array:
        offsets, data = pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(len(self.offsets) - 1, offsets, data)


def one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which would copy a lone one


def to_strings(texts: list[str]) -> pa.Array:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # half of a surrogate pair, which UTF-8 cannot hold
        return to_strings([re.sub("[\ud800-\udfff]", "\ufffd", text) for text in texts])


def pack_rows(matrix: np.ndarray) -> pa.Array:
    """Each row of a matrix as one Arrow value."""
    width = matrix.shape[1] * matrix.itemsize
    return pa.Array.from_buffers(pa.binary(width), len(matrix), [None, pa.py_buffer(matrix.ravel())])


def unpack_rows(values: pa.ChunkedArray, dtype: type, columns: int) -> np.ndarray:
    """The matrix that `pack_rows` was given, as it comes back from Arrow or DuckDB. It may be read-only."""
    packed = one_array(values)
    cells: np.ndarray = np.frombuffer(packed.buffers()[-1] or b"", dtype, (packed.offset + len(packed)) * columns)
    return cells.reshape(-1, columns)[packed.offset :]


def listed(documents: Iterable[str]) -> list[str]:
    """The documents that the Python API was given, once it is sure that they are documents."""
    if isinstance(documents, str | bytes):
        raise CorpusError("Pass a list of documents, not a single string.")
    documents = list(documents)
    for number, document in enumerate(documents):
        if not isinstance(document, str):
            raise CorpusError(f"Document {number} is {type(document).__name__}, not a string.")
        if len(document) > MAX_CHARACTERS:
            raise CorpusError(f"Document {number} has more than the limit of {MAX_CHARACTERS:,} characters.")
    return documents
