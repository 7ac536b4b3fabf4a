"""A batch's manifest: which input files it holds, and in which raw shards."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from corpus_assets.store.files import Frozen, Manifest, StoredFile, fingerprint
from corpus_assets.store.folder import DataFolder

DEMO_SNAPSHOT = "demo"

# One row for each input record. An unreadable one has an `error` and no `text`.
RAW_SCHEMA = pa.schema(
    {
        "shard": pa.int64(),
        "row": pa.int32(),
        "doc_key": pa.large_string(),
        "id": pa.large_string(),
        "source": pa.large_string(),
        "snapshot": pa.large_string(),
        "file": pa.large_string(),
        "record": pa.int64(),
        "url": pa.large_string(),
        "text": pa.large_string(),
        "metadata": pa.large_string(),
        "error": pa.large_string(),
    }
)


class RawShard(Frozen):
    id: int  # the value of its `shard` column, 63 bits of the file's fingerprint
    file: StoredFile
    rows: int
    unreadable: int
    words: int
    bytes: int


class InputFile(Frozen):
    name: str  # within the batch
    location: str  # where it was read from: a URL or a path, which is relative if in the data folder
    stamp: str  # size and time, to notice a change without reading
    digest: str = ""
    size: int = 0  # bytes, as it lies
    settings: str = ""  # a fingerprint of the reader settings that applied to it
    rows: int = 0
    unreadable: int = 0
    first_error: tuple[int, str] | None = None  # the first unreadable record's number and cause
    columns: dict[str, str] = {}  # for typed input, the DuckDB type that each key of `metadata` casts back to
    damage: str | None = None  # why it could not be read


class Pack(Frozen):
    """One large file, or small ones that are neighbours by name, and the shards that hold them in order."""

    files: tuple[InputFile, ...]
    shards: tuple[RawShard, ...]


class Batch(Manifest):
    source: str
    snapshot: str
    reader: dict[str, Any] = {}
    reader_file: str = ""  # the inbox's reader.yaml, as last laid over `reader`
    packs: tuple[Pack, ...] = ()
    refused: tuple[InputFile, ...] = ()  # damaged and not stored; remembered so as not to be tried for ever

    @property
    def name(self) -> str:
        return f"{self.source}/{self.snapshot}"

    @property
    def files(self) -> list[InputFile]:
        return [file for pack in self.packs for file in pack.files]

    @property
    def shards(self) -> list[RawShard]:
        return [shard for pack in self.packs for shard in pack.shards]

    @property
    def key(self) -> str:
        """Changes exactly when the stored documents do."""
        return fingerprint([shard.id for shard in self.shards])


def corpus_order(source: str, snapshot: str) -> tuple[bool, str, str]:
    return snapshot != "default", snapshot, source


def load_batch(folder: DataFolder, source: str, snapshot: str) -> Batch | None:
    return Batch.load(folder.batch_manifest(source, snapshot), folder.root)


def stored_batches(folder: DataFolder) -> Iterator[Batch]:
    """Every batch, in corpus order."""
    names = [(path.parent.name, path.stem) for path in folder.batches.glob("*/*.json")]
    for source, snapshot in sorted(names, key=lambda name: corpus_order(*name)):
        if batch := load_batch(folder, source, snapshot):
            yield batch
