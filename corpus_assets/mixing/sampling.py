"""The one rule that picks the mix's documents and shuffles them."""

import math
from typing import Any

import pyarrow as pa

from corpus_assets.mixing.quotas import Quotas, Supply
from corpus_assets.store.database import query

# `documents` has source, shard, row, doc_key and units. MD5 is used because DuckDB's own hash may change.
# One half of it orders the draw and the other the shuffle, so that being drawn early says nothing of position.
_SAMPLE = """
WITH hashed AS (
    SELECT number, shard, row, units, epoch::INTEGER AS epoch,
           md5_number($seed || ':' || epoch || ':' || doc_key) AS hash
    FROM ({documents}) JOIN passes USING (source)
), drawn AS (
    SELECT number, shard, row, units, epoch,
           (hash >> 64)::UBIGINT AS draw, (hash & 18446744073709551615)::UBIGINT AS shuffle
    FROM hashed
    ORDER BY number, epoch, draw, shuffle
), summed AS (
    SELECT *, (sum(units) OVER (ROWS UNBOUNDED PRECEDING))::BIGINT AS so_far FROM drawn
), timed AS (
    SELECT number, shard, row, units, epoch, draw, shuffle,
           so_far - $units_before[number] - units / 2 AS middle, middle / $shares[number] AS time
    FROM summed
    WHERE middle <= $limits[number]
), taken AS (
    {taken}
)
SELECT row_number() OVER () - 1 AS position, shard, row, epoch, units
FROM (SELECT shard, row, epoch, units FROM taken ORDER BY shuffle, draw)
"""
_UNTIL_TOTAL = """
    FROM (FROM timed ORDER BY time, number, epoch, draw, shuffle)
    QUALIFY sum(units) OVER (ROWS UNBOUNDED PRECEDING) - units < {total}
"""


def supplies_of(documents: str, **bound: Any) -> dict[str, Supply]:
    found = query(
        f"SELECT source, count(*) AS n, sum(units)::BIGINT AS units, max(units) AS most FROM ({documents}) GROUP BY 1",
        **bound,
    )
    return {source: Supply(*supply) for source, *supply in sorted(zip(*found.to_pydict().values(), strict=True))}


def sample_query(documents: str, quotas: Quotas) -> tuple[str, dict[str, Any]]:
    """SQL for the mix as (position, shard, row, epoch, units), and what to bind to it."""
    recipe, sources = quotas.recipe, sorted(quotas.shares)
    # Documents are taken whole, so the total can be reached a little after the time that was planned.
    end = quotas.end(margin=sum(supply.largest for supply in quotas.supplies.values()))
    limits = [quotas.drawn_by(source, end) * (1 + 1e-12) for source in sources]
    passes: list[tuple[str, int, int]] = []
    units_before = [0]
    for number, (source, limit) in enumerate(zip(sources, limits, strict=True), 1):
        units = quotas.supplies[source].units
        epochs = min(math.ceil(recipe.max_epochs), int(limit / max(units, 1)) + 1)
        passes += [(source, number, epoch) for epoch in range(epochs)]
        units_before.append(units_before[-1] + epochs * units)
    schema = pa.schema({"source": pa.string(), "number": pa.int32(), "epoch": pa.int32()})
    stops_early = recipe.total is not None and recipe.total < quotas.capacity
    taken = _UNTIL_TOTAL.format(total=recipe.total) if stops_early else "FROM timed"
    return _SAMPLE.format(documents=documents, taken=taken), {
        "passes": pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in passes], schema),
        "seed": str(recipe.seed),
        "units_before": units_before,
        "shares": [*(quotas.shares[source] for source in sources), 1.0],
        "limits": [*limits, 0.0],
    }
