"""Fetching a few documents to show. What is shown to others is redacted, whatever the recipe says."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from corpus_assets.experiments.published import Experiment
from corpus_assets.report.elements import excerpt
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import query, scan

Place = tuple[int, int]  # shard and row
# Far more than an excerpt shows, so that an address is never cut before it can be recognized.
_CHARACTERS_READ = 6000
_START_AND_END = f"""
    CASE WHEN length(text) <= 2 * {_CHARACTERS_READ} THEN text
    ELSE left(text, {_CHARACTERS_READ}) || ' ' || right(text, {_CHARACTERS_READ}) END
"""


class Sample(NamedTuple):
    source: str
    id: str
    url: str
    text: str

    @property
    def name(self) -> str:
        return excerpt(self.url or self.id, 70)


def samples(experiment: Experiment, places: Iterable[Place], *, with_text: bool = True) -> dict[Place, Sample]:
    """The documents as they were read."""
    rows_of: dict[int, set[int]] = defaultdict(set)
    for shard, row in places:
        rows_of[shard].add(row)
    text = _START_AND_END if with_text else "NULL"
    shards, found = experiment.results.shards, {}
    for shard, rows in rows_of.items():
        source = shards[shard].source
        kinds = experiment.recipe.filter.for_source(source).redact or ()
        records = query(
            f"""
            SELECT row, id, url, coalesce({text}, error) AS text FROM {scan(shards[shard].raw)}
            WHERE row IN ({", ".join(map(str, rows))})
            """
        ).to_pydict()
        columns = ([redacted(value or "", kinds) for value in records[name]] for name in ("id", "url", "text"))
        for row, *fields in zip(records["row"], *columns, strict=True):
            found[shard, row] = Sample(source, *fields)
    return found


def redacted(text: str, more_kinds: Iterable[str] = ()) -> str:
    from corpus_assets.filtering.redaction import redact

    return redact([text], ["email", "ip", *more_kinds])[0]


def signals_of(shard: Shard, rows: Iterable[int]) -> dict[int, dict[str, Any]]:
    """Every stored measurement of some rows."""
    found: dict[int, dict[str, Any]] = {row: {} for row in rows}
    for file in shard.signals.values():
        for signals in query(f"FROM {scan(file)} WHERE row IN ({', '.join(map(str, found))})").to_pylist():
            found[signals["row"]] |= signals
    return found
