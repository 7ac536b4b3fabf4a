import numpy as np
import pytest

from corpus_assets.store.arrays import load_arrays, save_arrays
from corpus_assets.store.faults import CorruptCache

ARRAYS = {
    "matrix": np.arange(12, dtype=np.uint32).reshape(4, 3)[:, ::2],
    "flags": np.array([True, False]),
    "nothing": np.zeros((0, 4)),
}


def are_equal(loaded):
    return loaded.keys() == ARRAYS.keys() and all(
        loaded[name].dtype == array.dtype and np.array_equal(loaded[name], array) for name, array in ARRAYS.items()
    )


def test_arrays_come_back_with_their_shapes_and_types(tmp_path):
    path = save_arrays(tmp_path / "file", **ARRAYS)
    assert are_equal(load_arrays(path))
    assert list(load_arrays(path, "flags")) == ["flags"]


def test_no_flipped_bit_gives_other_arrays(tmp_path):
    content, refused = save_arrays(tmp_path / "file", **ARRAYS).read_bytes(), 0
    for at in range(len(content)):
        (path := tmp_path / str(at)).write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        try:
            assert are_equal(load_arrays(path))
        except CorruptCache:
            refused += 1
    assert refused > ARRAYS["matrix"].nbytes


def test_damaged_neighbours_are_set_aside_together(tmp_path):
    first, second, whole = (save_arrays(tmp_path / f"{digit * 32}.arrow", **ARRAYS) for digit in "123")
    for path in (first, second):
        path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(CorruptCache, match=first.name):
        load_arrays(first)
    assert list(tmp_path.glob("*.arrow")) == [whole]
