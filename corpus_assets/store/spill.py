"""The shuffle behind every global step: tasks scatter rows by split, and each split is gathered alone."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa


def scatter(path: Path, rows: pa.Table, split_of_row: np.ndarray, splits: int) -> Path:
    """Write a scratch file with one record batch for each split. Rows keep their order within a split."""
    if splits > 1:
        # NumPy sorts 16-bit keys by radix, in linear time.
        rows = rows.take(np.argsort(split_of_row.astype(np.min_scalar_type(splits)), kind="stable"))
    whole = pa.record_batch([column.combine_chunks() for column in rows.columns], schema=rows.schema)
    counts = np.bincount(split_of_row.astype(np.int64), minlength=splits)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, rows.schema) as writer:
        for end, count in zip(np.cumsum(counts), counts, strict=True):
            writer.write_batch(whole.slice(end - count, count))
    return path


def gather(paths: Iterable[Path], split: int) -> pa.Table:
    """One split's rows, in the order of the files."""
    batches = []
    for path in paths:
        with pa.OSFile(str(path)) as file:
            batches.append(pa.ipc.open_file(file).get_batch(split))
    return pa.Table.from_batches(batches)


def on_disk(path: Path, count: int, dtype: type) -> np.ndarray:
    """An array of zeros that the system may page out, for state that grows with the corpus."""
    if count * np.dtype(dtype).itemsize < 2**24:
        return np.zeros(count, dtype)
    return np.asarray(np.memmap(path, dtype, "w+", shape=count))
