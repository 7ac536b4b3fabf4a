"""Files of named arrays that only kernels read: signatures, models and look-up tables. Workers map them into memory."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import xxhash

from corpus_assets.store.faults import CorruptCache
from corpus_assets.store.files import atomically


def frozen(array: np.ndarray) -> np.ndarray:
    """Read-only, like a mapped array, so that new and loaded ones share their compiled kernels."""
    array.flags.writeable = False
    return array


def save_arrays(path: Path, **arrays: np.ndarray) -> Path:
    """One row in Arrow's file format, with each array's bytes as a column."""
    columns, layouts = {}, {}
    for name, array in arrays.items():
        content, layout = array.ravel().view(np.uint8), [array.dtype.str, array.shape]
        columns[name] = pa.LargeListArray.from_arrays([0, len(content)], content)
        layouts[name] = [*layout, _checksum(content, layout)]
    row = pa.record_batch(columns, metadata={"layouts": json.dumps(layouts)})
    with (
        atomically(path) as temporary,
        pa.OSFile(str(temporary), "wb") as file,
        pa.ipc.new_file(file, row.schema) as writer,
    ):
        writer.write_batch(row)
    return path


def load_arrays(path: Path, *names: str) -> Mapping[str, np.ndarray]:
    """The named arrays, or all. A file that is not as it was written is set aside, to be made again."""
    if (arrays := _checked(path, names)) is not None:
        return arrays
    for neighbour in path.parent.glob("?" * 32 + ".arrow"):  # what damaged one may have damaged more
        if _checked(neighbour) is None:
            neighbour.replace(neighbour.with_suffix(".corrupt"))
    raise CorruptCache(f"{path} is missing or corrupt. `corpus-assets run` makes it again.")


def _checked(path: Path, names: Sequence[str] = ()) -> dict[str, np.ndarray] | None:
    try:
        with pa.memory_map(str(path)) as file:
            content = file.read_buffer()
    except FileNotFoundError:
        return None
    try:
        row, arrays = pa.ipc.open_file(content).get_batch(0), {}
        row.validate()
        layouts = json.loads(row.schema.metadata[b"layouts"])
        for name in names or layouts:
            values, (dtype, shape, checksum) = row[name].values.to_numpy(), layouts[name]
            if _checksum(values, [dtype, shape]) != checksum:
                return None
            arrays[name] = values.view(dtype).reshape(shape)
    except Exception:  # damage to the layout can surface as any kind
        return None
    return arrays


def _checksum(content: np.ndarray, layout: Sequence[object]) -> str:
    return xxhash.xxh3_64_hexdigest(content, seed=xxhash.xxh3_64_intdigest(json.dumps(layout).encode()))  # type: ignore[arg-type]
