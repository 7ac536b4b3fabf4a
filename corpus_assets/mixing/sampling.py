"""The one rule that picks the mix's documents and shuffles them, in three steps of SQL."""

import math
from typing import Any, NamedTuple

import pyarrow as pa

from corpus_assets.mixing.quotas import Quotas
from corpus_assets.store.database import query

_HASHES = 2**64


class Pass(NamedTuple):
    """One epoch of one source."""

    source: str
    epoch: int
    number: int  # counting the passes of all sources
    share: float
    most_units: float  # that its source can give before the mix is surely complete
    units_of_other_sources: int  # in the passes with lower numbers


_PASSES = pa.schema(
    zip(Pass._fields, [pa.string(), pa.int32(), pa.int32(), pa.float64(), pa.float64(), pa.int64()], strict=True)
)


class Sampler:
    def __init__(self, quotas: Quotas) -> None:
        recipe = self.recipe = quotas.recipe
        self.stops_early = recipe.total is not None and recipe.total < quotas.capacity
        self.takes_all, self.draws = not self.stops_early, 0
        # Documents are taken whole, so the total can be reached a little after the time that was planned.
        end = quotas.end(margin=sum(supply.largest for supply in quotas.supplies.values()))
        passes: list[Pass] = []
        units_before = 0
        for source, share in sorted(quotas.shares.items()):
            supply, most = quotas.supplies[source], quotas.drawn_by(source, end) * (1 + 1e-12)
            epochs = min(math.ceil(recipe.max_epochs), int(most / max(supply.units, 1)) + 1)
            passes += [Pass(source, epoch, len(passes) + epoch, share, most, units_before) for epoch in range(epochs)]
            units_before += epochs * supply.units
            self.draws += epochs * supply.documents
            self.takes_all &= most >= epochs * supply.units
        self.passes = pa.Table.from_pylist([each._asdict() for each in passes], _PASSES)

    def draw(self, documents: str) -> tuple[str, dict[str, Any]]:
        """SQL, and what to bind to it, that hashes each of (source, doc_key, ...) once for each pass.

        One half of the hash orders the draw and the other the shuffle, so that being drawn early says nothing
        of position. It is MD5 because DuckDB's own hash may change between versions.
        """
        sql = f"""
            SELECT * EXCLUDE (hash), (hash >> 64)::UBIGINT AS draw, (hash & {_HASHES - 1})::UBIGINT AS shuffle
            FROM (
                SELECT document.* EXCLUDE (source, doc_key), number, epoch,
                       md5_number($seed || ':' || epoch || ':' || doc_key) AS hash
                FROM ({documents}) AS document JOIN passes USING (source)
            )
        """
        return sql, {"passes": self.passes, "seed": str(self.recipe.seed)}

    def cuts(self, draws: str, **bound: Any) -> pa.Table:
        """For each pass that gives anything, its source and the last draw that is taken."""
        if self.takes_all:
            return query(f"SELECT number, source, {_HASHES - 1}::UBIGINT AS last_draw FROM passes", passes=self.passes)
        until_total = f"""
            FROM (FROM timed ORDER BY time, number, draw)
            QUALIFY sum(units) OVER (ROWS UNBOUNDED PRECEDING) - units < {self.recipe.total}
        """
        return query(
            f"""
            WITH summed AS (
                SELECT *, (sum(units) OVER (ROWS UNBOUNDED PRECEDING))::BIGINT AS so_far
                FROM (SELECT number, draw, units FROM {draws} ORDER BY number, draw)
            ), timed AS (
                SELECT number, draw, units,
                       so_far - units_of_other_sources - units / 2 AS middle, middle / share AS time
                FROM summed JOIN passes USING (number)
                WHERE middle <= most_units
            )
            SELECT number, source, max(draw) AS last_draw
            FROM ({until_total if self.stops_early else "FROM timed"}) JOIN passes USING (number)
            GROUP BY ALL
            """,
            passes=self.passes,
            **bound,
        )


def taken(draws: str) -> str:
    """SQL for the draws that are in the mix, given the table `cuts`."""
    return f"(FROM {draws} JOIN cuts USING (number) WHERE draw <= last_draw)"


def shuffled(draws: str, cuts: pa.Table, split: int = 0, splits: int = 1, **bound: Any) -> tuple[str, dict[str, Any]]:
    """SQL, and what to bind to it, for one stretch of the mix in order, as (position, shard, row, epoch)."""
    first, last, bound = _HASHES * split // splits, _HASHES * (split + 1) // splits - 1, bound | {"cuts": cuts}
    start = query(f"SELECT count(*) FROM {taken(draws)} WHERE shuffle < {first}", **bound)[0][0].as_py() if split else 0
    sql = f"""
        SELECT {start} + row_number() OVER () - 1 AS position, shard, row, epoch
        FROM (FROM {taken(draws)} WHERE shuffle BETWEEN {first} AND {last} ORDER BY shuffle, draw)
    """
    return sql, bound
