"""The shuffle behind every global step: tasks scatter rows by split, and each split is gathered alone."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpus_assets.store.allocator import release_freed_memory

_LARGE_SPLIT = 48 * 2**20


def scatter(path: Path, rows: pa.Table, split_of_row: np.ndarray, splits: int) -> Path:
    """Write a scratch file with one record batch for each split. Rows keep their order within a split."""
    if splits > 1:
        # NumPy sorts 16-bit keys by radix, in linear time.
        rows = rows.take(np.argsort(split_of_row.astype(np.min_scalar_type(splits)), kind="stable"))
    whole = pa.record_batch([_one_array(column) for column in rows.columns], schema=rows.schema)
    nothing = whole.take(np.zeros(0, int))  # an empty slice would be written with all of its offsets
    counts = np.bincount(split_of_row.astype(np.int64), minlength=splits)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, rows.schema) as writer:
        for end, count in zip(np.cumsum(counts), counts, strict=True):
            writer.write_batch(whole.slice(end - count, count) if count else nothing)
    return path


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which would copy a lone one


def pieces(paths: Iterable[Path], split: int, columns: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
    """One split's rows, a file at a time, with all columns or only those named."""
    for path in paths:
        with pa.OSFile(str(path)) as file:
            fields = [pa.ipc.open_file(file).schema.get_field_index(name) for name in columns]
            options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
            yield pa.ipc.open_file(file, options=options).get_batch(split)


def gather(paths: Iterable[Path], split: int, columns: Sequence[str] = ()) -> pa.Table:
    """One split's rows, in the order of the files."""
    rows = pa.Table.from_batches(list(pieces(paths, split, columns)))
    if rows.nbytes > _LARGE_SPLIT:
        release_freed_memory()  # or what earlier tasks left would count on top of this one's sorting
    return rows


def on_disk(path: Path, count: int, dtype: type) -> np.ndarray:
    """An array of zeros that the system may page out, for state that grows with the corpus."""
    if count * np.dtype(dtype).itemsize < 2**26:
        return np.zeros(count, dtype)
    return np.asarray(np.memmap(path, dtype, "w+", shape=count))
