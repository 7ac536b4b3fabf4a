"""Documents as kernels see them: Arrow's UTF-8 bytes and offsets, without a copy."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Texts(NamedTuple):
    """Document i is `data[offsets[i]:offsets[i + 1]]`, always valid UTF-8. A null document is empty."""

    data: np.ndarray  # uint8
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, documents: pa.Array | pa.ChunkedArray | Iterable[str]) -> "Texts":
        if isinstance(documents, pa.ChunkedArray):
            documents = documents.chunk(0) if documents.num_chunks == 1 else documents.combine_chunks()
        if not isinstance(documents, pa.Array):
            documents = pa.array(documents, pa.large_string())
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
