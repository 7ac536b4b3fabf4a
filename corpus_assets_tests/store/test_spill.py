import numpy as np
import pyarrow as pa

from corpus_assets.store.spill import gather, scatter


def test_each_split_gets_its_rows_in_order_and_an_empty_one_costs_no_room(tmp_path):
    rows = pa.table({"text": pa.array(map(str, range(50_000)), pa.large_string())})
    spill = scatter(tmp_path / "spill", rows, np.arange(50_000) % 2 * 40, 80)
    assert gather([spill], 40) == rows[1::2] and len(gather([spill], 7)) == 0
    assert spill.stat().st_size < 1.1 * rows.nbytes
