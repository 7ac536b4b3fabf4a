"""Writing documents in order. Text is read once, a shard at a time, and sent to the part that it belongs in."""

import math
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.export.formats import Writer
from corpus_assets.filtering.redaction import redact
from corpus_assets.store.corpus import Corpus, Shard, total
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.spill import gather, scatter
from corpus_assets.store.workers import Job

COLUMNS = ("doc_key", "id", "source", "snapshot", "url", "text")
MIX_COLUMNS = ("position", "epoch")
_CHUNK_BYTES, _BYTES_BESIDE_TEXT = 64 * 10**6, 150


def write_documents(
    job: Job, corpus: Corpus, writer: Writer, part_bytes: int, with_metadata: bool, redacted: Collection[str]
) -> list[dict[str, Any]]:
    """Write the last step's documents: a mix by position, and any other in corpus order.

    The URLs of the `redacted` sources lose their e-mail addresses.
    """
    size = total(list(corpus.funnel.values())[-1].values())
    weight = size.bytes + _BYTES_BESIDE_TEXT * size.documents
    parts = max(1, min(math.ceil(size.bytes / part_bytes), size.documents))
    chunks_per_part = max(1, math.ceil(weight / parts / _CHUNK_BYTES))
    with job.folder.scratch() as scratch:
        is_mix = "mix" in corpus.files
        # Sorted by shard, so that each task reads only its own row groups.
        order = write(scratch / "order.duckdb", f"FROM ({_positions(corpus)}) ORDER BY shard, row")
        layout = (size.documents, parts * chunks_per_part, with_metadata)
        tasks = [
            (shard, shard.source in redacted, order, *layout, scratch / str(n)) for n, shard in enumerate(corpus.shards)
        ]
        spills = list(job.map("Reading", _scatter_shard, tasks, size=weight))
        # In corpus order, a part draws on only a few shards. Any one gives an empty part its columns.
        work = []
        for part in range(parts):
            chunks = range(part * chunks_per_part, (part + 1) * chunks_per_part)
            sources = [spill for spill, first, last in spills if first < chunks.stop and last >= chunks.start]
            work.append((writer, sources or [spills[0][0]], part, chunks, is_mix))
        return [file for files in job.map("Writing", _write_part, work, size=weight) for file in files]


def _positions(corpus: Corpus) -> str:
    if "mix" in corpus.files:
        return f"SELECT shard, row, position, epoch FROM {scan(corpus.files['mix'])}"
    if corpus.decisions:
        rows = f"{scan(corpus.decisions)} WHERE fate IS NULL"
    else:
        rows = f"{scan(shard.raw for shard in corpus.shards)} WHERE error IS NULL"
    return f"SELECT shard, row, row_number() OVER () - 1 AS position, 0 AS epoch FROM {rows}"


def _scatter_shard(
    shard: Shard, redacted: bool, order: Path, documents: int, chunks: int, with_metadata: bool, spill: Path
) -> tuple[Path, int, int]:
    """The spill, and the first and last chunk that it has rows for."""
    wanted = query(f"SELECT row, position, epoch FROM {scan(order)} WHERE shard = $shard", shard=shard.id)
    chunk_of_row = (wanted["position"].to_numpy() / max(documents, 1) * chunks).astype(np.int64)
    rows = wanted["row"].to_numpy()
    table = query(f"SELECT {', '.join(COLUMNS[:-1])}{', metadata' * with_metadata} FROM {scan(shard.raw)}")
    table = table.take(rows).add_column(COLUMNS.index("text"), "text", shard.texts(rows))
    for name in ("id", "url") if redacted else ():
        table = table.set_column(COLUMNS.index(name), name, _urls_redacted(table[name].combine_chunks()))
    for name in MIX_COLUMNS:
        table = table.append_column(name, wanted[name])
    return scatter(spill, table, chunk_of_row, chunks), chunk_of_row.min(initial=chunks), chunk_of_row.max(initial=-1)


def _urls_redacted(values: pa.Array) -> pa.Array:
    """Unsubscribe and profile links hold addresses. An id that is no URL stays, as it may be a Message-ID."""
    suspects = pc.match_substring_regex(values, "://.*(@|%40)").fill_null(False)
    # Piece by piece and past the host, so that user@host and /@/ are not taken for addresses.
    pieces = (re.split("([/?#])", url) for url in values.filter(suspects).to_pylist())
    redacted = ["".join([*url[:5], *redact(url[5:], ["email"])]) for url in pieces]
    return pc.replace_with_mask(values, suspects, pa.array(redacted, values.type))


def _write_part(writer: Writer, spills: list[Path], part: int, chunks: range, is_mix: bool) -> list[dict[str, Any]]:
    def tables() -> Iterator[pa.Table]:
        for chunk in chunks:
            table = gather(spills, chunk)
            yield table.sort_by("position") if is_mix else table.drop_columns(list(MIX_COLUMNS))

    return writer.write(part, tables())
