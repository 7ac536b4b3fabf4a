"""The corpus as one stage hands it to the next: stored text, and a decision about every record."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpus_assets.store.batches import Batch
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.files import Frozen, Manifest, StoredFile, fingerprint

BLOCK_SHARDS, BLOCK_ROWS = 64, 500_000

# One row for each record, in the order of the block's shards. `fate` is null while the document is still in.
DECISIONS = pa.schema(
    {
        "shard": pa.int64(),
        "row": pa.int32(),
        "fate": pa.large_string(),
        "reasons": pa.large_list(pa.large_string()),
        "words": pa.int64(),  # of the text as it stands, or as it was read if the filter removed it
        "bytes": pa.int64(),
        "twin_shard": pa.int64(),
        "twin_row": pa.int32(),
        "similarity": pa.float64(),
        "detail": pa.large_string(),
    }
)


class Size(NamedTuple):
    documents: int = 0
    words: int = 0
    bytes: int = 0


def total(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(*sizes, strict=True)))


class Tally(NamedTuple):
    """How much of a source met one fate for one set of reasons."""

    source: str
    fate: str | None
    reasons: tuple[str, ...]
    size: Size


class Shard(Frozen):
    id: int
    source: str
    snapshot: str
    rows: int
    bytes: int
    raw: StoredFile
    layers: tuple[StoredFile, ...] = ()  # (shard, row, text) of the documents that a step changed
    signals: dict[str, StoredFile] = {}  # (shard, row, a column for each signal), by step

    @property
    def text_key(self) -> str:
        """Changes when any of the text does, and never with a verdict."""
        return fingerprint(self.raw, self.layers)

    def texts(self, rows: np.ndarray | None = None) -> pa.Array:
        """The text as it stands, of all rows or of the given ones. An unreadable record's is null."""
        wanted = np.arange(self.rows) if rows is None else np.unique(rows)
        position = np.full(self.rows, -1)
        found: list[pa.Array] = []
        for file in (*reversed(self.layers), self.raw):
            if len(missing := wanted[position[wanted] < 0]):
                part = _read_text(file, None if len(missing) == self.rows else missing)
                position[part["row"].to_numpy()] = sum(map(len, found)) + np.arange(len(part))
                found += part["text"].chunks
        texts = found[0] if len(found) == 1 else pa.concat_arrays(found or [pa.array([], pa.large_string())])
        order = position if rows is None else position[rows]
        return texts if np.array_equal(order, np.arange(len(texts))) else texts.take(order)


def _read_text(file: Path, rows: np.ndarray | None) -> pa.Table:
    if rows is None:
        return query(f"SELECT row, text FROM {scan(file)}")
    # The range lets DuckDB skip row groups; the bit string picks rows without a join, which would copy text.
    picked = np.full(rows[-1] + 1, ord("0"), np.uint8)
    picked[rows] = ord("1")
    return query(
        f"""
        SELECT row, text FROM {scan(file)}
        WHERE row BETWEEN $first AND $last AND get_bit($picked::BIT, least(row, $last)::INTEGER) = 1
        """,
        first=int(rows[0]),
        last=int(rows[-1]),
        picked=picked.tobytes().decode(),
    )


class Block(Frozen):
    """Neighbouring shards of one batch, whose decisions share a file."""

    source: str
    snapshot: str
    shards: tuple[Shard, ...]
    decisions: StoredFile | None = None  # none before the filter

    @property
    def rows(self) -> int:
        return sum(shard.rows for shard in self.shards)

    def read_decisions(self, columns: str = "*") -> pa.Table:
        assert self.decisions
        return query(f"SELECT {columns} FROM {scan(self.decisions)}")

    def revised(self, file: Path, places: np.ndarray, **columns: Any) -> "Block":
        """This block with new values in some decisions. `places` count rows from the block's start."""
        if not len(places):
            return self
        decisions = self.read_decisions().cast(DECISIONS)
        choice = np.arange(len(decisions))
        choice[places] = len(decisions) + np.arange(len(places))
        for name, values in columns.items():
            field = DECISIONS.field(name)
            both = pa.chunked_array([*decisions[name].chunks, pa.array(values, field.type)])
            decisions = decisions.set_column(DECISIONS.get_field_index(name), field, both.take(choice))
        return self.but(decisions=write(file, decisions))

    def survivors(self) -> Iterator[tuple[Shard, np.ndarray]]:
        """Each shard with its rows that are still in."""
        still_in = self.read_decisions("fate IS NULL AS still_in")["still_in"].to_numpy()
        ends = np.cumsum([shard.rows for shard in self.shards])
        for shard, mask in zip(self.shards, np.split(still_in, ends[:-1]), strict=True):
            yield shard, np.flatnonzero(mask)


class Corpus(Manifest):
    """One stage's result. `key` fingerprints all that it depends on."""

    key: str
    batches: dict[str, str]  # the key of each batch that was read, by name
    blocks: tuple[Block, ...]  # in corpus order
    tallies: tuple[Tally, ...] = ()
    funnel: dict[str, dict[str, Size]] = {}  # what each step so far let through, by source
    # The rest is this stage's own, and is not handed on.
    files: dict[str, tuple[StoredFile, ...]] = {}  # further tables and cached work, by kind
    facts: dict[str, Any] = {}  # JSON for the metadata and the report
    warnings: tuple[str, ...] = ()

    @property
    def shards(self) -> list[Shard]:
        return [shard for block in self.blocks for shard in block.shards]

    @property
    def sources(self) -> list[str]:
        return sorted({block.source for block in self.blocks})

    @property
    def decisions(self) -> list[Path]:
        return [block.decisions for block in self.blocks if block.decisions]

    def stored_files(self) -> set[Path]:
        of_shards = (file for s in self.shards for file in (s.raw, *s.layers, *s.signals.values()))
        return {*of_shards, *self.decisions, *(file for files in self.files.values() for file in files)}

    def decided(self, step: str, blocks: Sequence[Block], **own: Any) -> "Corpus":
        """This corpus with new decisions, counted and added to the funnel as `step`."""
        known = tuple(blocks) == self.blocks
        tallies = self.tallies if known else tuple(_tally(blocks))
        still_in = {tally.source: tally.size for tally in tallies if tally.fate is None}
        funnel = self.funnel | {step: {source: still_in.get(source, Size()) for source in self.sources}}
        return Corpus(key="", batches=self.batches, blocks=tuple(blocks), tallies=tallies, funnel=funnel, **own)


def _tally(blocks: Sequence[Block]) -> Iterator[Tally]:
    for source, of_source in groupby(sorted(blocks, key=lambda b: b.source), lambda b: b.source):
        counts = query(
            f"""
            SELECT fate, reasons, count(*) AS documents, sum(words)::BIGINT AS words, sum(bytes)::BIGINT AS bytes
            FROM {scan(block.decisions for block in of_source if block.decisions)}
            GROUP BY ALL ORDER BY ALL
            """
        )
        for fate, reasons, *size in zip(*counts.to_pydict().values(), strict=True):
            yield Tally(source, fate, tuple(reasons), Size(*size))


def raw_corpus(batches: Sequence[Batch]) -> Corpus:
    """The batches, which come in corpus order, before anything is decided."""
    keys = {batch.name: batch.key for batch in batches}
    records: dict[str, Size] = {}
    readable: dict[str, Size] = {}
    for batch in sorted(batches, key=lambda batch: batch.source):
        for shard in batch.shards:
            for sizes, count in ((records, shard.rows), (readable, shard.rows - shard.unreadable)):
                size = Size(count, shard.words, shard.bytes)
                sizes[batch.source] = total([sizes.get(batch.source, Size()), size])
    blocks = tuple(block for batch in batches for block in _blocks(batch))
    return Corpus(key=fingerprint(keys), batches=keys, blocks=blocks, funnel={"records": records, "raw": readable})


def _blocks(batch: Batch) -> Iterator[Block]:
    where: dict[str, Any] = {"source": batch.source, "snapshot": batch.snapshot}
    shards: list[Shard] = []
    for raw in batch.shards:
        if len(shards) == BLOCK_SHARDS or sum(shard.rows for shard in shards) >= BLOCK_ROWS:
            yield Block(shards=tuple(shards), **where)
            shards = []
        shards.append(Shard(id=raw.id, rows=raw.rows, bytes=raw.bytes, raw=raw.file, **where))
    if shards:
        yield Block(shards=tuple(shards), **where)
