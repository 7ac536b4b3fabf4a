"""A model's file: named arrays in Arrow's format, which workers map into memory and share."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.store.files import atomically


def frozen(array: np.ndarray) -> np.ndarray:
    """Read-only, like a mapped array, so that new and loaded models share their compiled kernels."""
    array.flags.writeable = False
    return array


def save_arrays(path: Path, kind: str, arrays: dict[str, np.ndarray]) -> Path:
    columns = {name: pa.LargeListArray.from_arrays([0, a.size], a.ravel()) for name, a in arrays.items()}
    row = pa.record_batch(columns, metadata={"kind": kind})
    with (
        atomically(path) as temporary,
        pa.OSFile(str(temporary), "wb") as file,
        pa.ipc.new_file(file, row.schema) as writer,
    ):
        writer.write_batch(row)
    return path


def load_arrays(path: Path, kind: str) -> dict[str, np.ndarray]:
    """The arrays, flattened. Nothing is read until it is used."""
    problem = f"{path} is not a readable {kind}. Delete it and train again."
    try:
        with pa.memory_map(str(path)) as file:
            row = pa.ipc.open_file(file).get_batch(0)
    except (OSError, pa.ArrowInvalid) as error:
        raise CorpusError(problem) from error
    if row.schema.metadata != {b"kind": kind.encode()}:
        raise CorpusError(problem)
    return {name: row[name].values.to_numpy() for name in row.schema.names}
