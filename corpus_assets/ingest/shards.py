"""Raw shards: where one ends, what it is named, and how it is written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpus_assets.ingest.chunks import DOCUMENTS, TEXT, Chunk
from corpus_assets.ingest.rows import Piece, for_each_row, joined, placed
from corpus_assets.store.batches import RAW_SCHEMA, InputFile, RawShard
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.files import fingerprint
from corpus_assets.store.folder import DataFolder
from corpus_assets.text.buffers import Texts
from corpus_assets.text.words import count_words

VERSION = 2
SHARD_BYTES, SHARD_ROWS = 32 * 2**20, 50_000

Part = tuple[InputFile, Piece]


def is_over_a_shard(rows: int, size: int) -> bool:
    return rows > SHARD_ROWS or size > SHARD_BYTES


def shardfuls(chunks: Iterable[Chunk]) -> Iterator[tuple[list[Chunk], bool]]:
    """A file's chunks, a shard's worth at a time, and whether more follow. Nothing is parsed."""
    held: list[Chunk] = []
    rows = size = 0
    for chunk in chunks:
        while len(chunk):
            if held and is_over_a_shard(rows + 1, size + chunk.size):
                yield held, True
                held, rows, size = [], 0, 0
            taken, chunk = chunk.cut(min(len(chunk), SHARD_ROWS - rows))
            held.append(taken)
            rows, size = rows + len(taken), size + taken.size
    if held:
        yield held, False


def stored_documents(shard: Path) -> pa.Table:
    return query(f"SELECT {', '.join(DOCUMENTS.names)} FROM {scan(shard)}").cast(DOCUMENTS)


@dataclass(frozen=True)
class ShardStore:
    """The shards of one batch."""

    folder: DataFolder
    source: str
    snapshot: str

    def path(self, parts: Sequence[Part]) -> Path:
        """A shard is named by what it holds, so one that a killed run finished is found again."""
        content = [(piece, file.digest, file.settings, file.damage) for file, piece in parts]
        return self.folder.raw_shard(VERSION, self.source, self.snapshot, content)

    def store(self, parts: Sequence[Part], documents: pa.Table) -> RawShard:
        path = self.path(parts)
        id = int(path.stem[:16], 16) >> 1
        if not path.exists():
            write(path, self._rows(id, [piece for _, piece in parts], documents))
        texts = [Texts.of(chunk) for chunk in documents["text"].chunks]
        return RawShard(
            id=id,
            file=path,
            rows=len(documents),
            unreadable=documents["text"].null_count,
            words=sum(int(count_words(part).sum()) for part in texts),
            bytes=sum(int(part.sizes.sum()) for part in texts),
        )

    def _rows(self, id: int, pieces: Sequence[Piece], documents: pa.Table) -> pa.Table:
        table, count = placed(documents, pieces), len(documents)
        file_keys = [fingerprint(self.source, self.snapshot, piece.file)[:16] for piece in pieces]
        columns = {
            "shard": np.full(count, id),
            "row": np.arange(count, dtype=np.int32),
            "doc_key": joined(for_each_row(file_keys, pieces), "-", table["record"]),
            "source": pa.repeat(pa.scalar(self.source, TEXT), count),
            "snapshot": pa.repeat(pa.scalar(self.snapshot, TEXT), count),
        }
        return pa.table(columns | {name: table[name] for name in table.column_names}, schema=RAW_SCHEMA)
