"""The work of one task: a pack's shards, from its new files and the rows that its others already have."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from corpus_assets.ingest.chunks import to_documents
from corpus_assets.ingest.contents import Content, FileReader
from corpus_assets.ingest.plan import Member, lost_shard
from corpus_assets.ingest.records import Damaged, Unreadable
from corpus_assets.ingest.rows import Piece, Tally
from corpus_assets.ingest.shards import ShardStore, is_over_a_shard, stored_documents
from corpus_assets.store.batches import InputFile, Pack, RawShard
from corpus_assets.store.files import Manifest


class Outcome(Manifest):
    pack: Pack
    read: tuple[str, ...] = ()
    failed: tuple[InputFile, ...] = ()


def build_pack(reader: FileReader, members: Sequence[Member]) -> Outcome:
    packer, load = _Packer(reader.store), lru_cache(1)(stored_documents)
    read: list[str] = []
    failed: list[InputFile] = []
    for member in members:
        found, stored, content = member.found, member.stored, None
        try:
            if found and member.quota:
                content = reader.read_start(found, member.quota)
            elif found:
                content = reader.read(found, unless=None if member.lost else stored)
                stored = stored and stored.but(location=found.location, stamp=found.stamp)
            read += [member.name] if content else []
        except Damaged as error:
            assert found
            failed.append(found.but(damage=str(error)))
            # Documents that are stored stay, whatever has become of their file.
            if reader.settings.skip_damaged and (not stored or stored.damage):
                content = _placeholder(failed[-1], reader)
        if content:
            packer.add(content)
        elif stored:
            packer.add(_kept(stored, member, load))
    return Outcome(pack=packer.finish(), read=tuple(read), failed=tuple(failed))


def _placeholder(file: InputFile, reader: FileReader) -> Content:
    documents = to_documents([Unreadable(f"the file was skipped: {file.damage}")], reader.settings)
    return Content(file.but(**vars(Tally.of(documents))), documents=pa.table(documents))


def _kept(file: InputFile, member: Member, load: Callable[[Path], pa.Table]) -> Content:
    """A file's rows as they are stored. The file itself may be long gone."""
    if member.lost:
        raise lost_shard(member)
    if sum(shard.rows for shard in member.shards) == file.rows:
        return Content(file, member.shards)
    return Content(file, documents=load(member.shards[0].file).slice(member.start, file.rows))


class _Packer:
    """A shard is a part of one large file or several whole small ones, so damage never spreads."""

    def __init__(self, store: ShardStore) -> None:
        self.store = store
        self.files: list[InputFile] = []
        self.shards: list[RawShard] = []
        self.waiting: list[Content] = []
        self.rows = self.size = 0

    def add(self, content: Content) -> None:
        self.files.append(content.file)
        if content.documents is None:
            self._flush()
            self.shards += content.shards
            return
        rows, size = len(content.documents), content.documents.nbytes
        if is_over_a_shard(self.rows + rows, self.size + size):
            self._flush()
        self.waiting.append(content)
        self.rows, self.size = self.rows + rows, self.size + size

    def finish(self) -> Pack:
        self._flush()
        return Pack(files=tuple(self.files), shards=tuple(self.shards))

    def _flush(self) -> None:
        if self.waiting:
            parts = [(small.file, Piece(small.file.name, 1, small.file.rows)) for small in self.waiting]
            documents = pa.concat_tables(small.documents for small in self.waiting).combine_chunks()
            self.waiting, self.rows, self.size = [], 0, 0
            self.shards.append(self.store.store(parts, documents))
