import numpy as np
import pyarrow as pa

from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.workers import start_job


def test_rows_come_back_in_their_stored_order_whatever_the_workers(folder):
    with start_job(folder, workers=4):
        files = [write(folder.derived("test", n), pa.table({"x": np.arange(150_000) + 150_000 * n})) for n in (0, 1)]
        for _ in range(5):
            assert np.array_equal(query(f"FROM {scan(files)}")["x"], np.arange(300_000))


def test_a_folder_name_is_neither_sql_nor_a_glob(tmp_path):
    write(tmp_path / "it's a" / "rows.duckdb", pa.table({"x": [0]}))
    file = write(tmp_path / "it's [a]" / "rows.duckdb", pa.table({"x": [1]}))
    assert query(f"FROM {scan(file)}").to_pydict() == {"x": [1]}


def test_the_latest_layer_gives_each_text(tmp_path):
    def layer(name, texts):
        return write(tmp_path / name, pa.table({"row": list(texts), "text": list(texts.values())}))

    raw = layer("raw", {0: "a", 1: None, 2: "c", 3: "d"})
    layers = layer("edits", {0: "A", 2: "C"}), layer("cuts", {2: ""})
    shard = Shard(id=1, source="s", snapshot="t", rows=4, bytes=3, raw=raw, layers=layers)
    assert shard.texts().to_pylist() == ["A", None, "", "d"]
    assert shard.texts(np.array([3, 0, 3])).to_pylist() == ["d", "A", "d"]
