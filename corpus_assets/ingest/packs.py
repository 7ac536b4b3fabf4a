"""The work of one task: read a pack's files into shards."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import remote
from corpus_assets.ingest.chunks import DOCUMENTS, to_documents
from corpus_assets.ingest.locations import from_stored, is_url
from corpus_assets.ingest.names import format_of, settings_for
from corpus_assets.ingest.plan import Member, lost_shard
from corpus_assets.ingest.reading import read_chunks
from corpus_assets.ingest.records import Damaged, Unreadable
from corpus_assets.ingest.rows import Piece, Tally
from corpus_assets.ingest.sampling import first_documents
from corpus_assets.ingest.shards import ShardStore, is_over_a_shard, shardfuls, stored_documents
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import InputFile, Pack, RawShard
from corpus_assets.store.files import Manifest, content_digest

# A file whose first shard has this many records and no document is not read to its end.
_ENOUGH_TO_JUDGE = 1000


class Outcome(Manifest):
    pack: Pack
    read: tuple[str, ...] = ()
    failed: tuple[InputFile, ...] = ()


class Content(NamedTuple):
    """A large file's shards, or a small file's documents, which will share a shard."""

    file: InputFile
    shards: Sequence[RawShard] = ()
    documents: pa.Table | None = None


@dataclass(frozen=True)
class PackReader:
    store: ShardStore
    settings: ReaderSettings
    scratch: Path

    def build(self, members: Sequence[Member]) -> Outcome:
        read: list[str] = []
        failed: list[InputFile] = []
        load = lru_cache(1)(stored_documents)

        def contents() -> Iterator[Content]:
            for member in members:
                file, content = member.stored, None
                if member.found:
                    try:
                        file, content = self._read(member, member.found)
                    except Damaged as error:
                        failed.append(member.found.but(damage=str(error)))
                        # Documents that are stored stay, whatever has become of their file.
                        if self.settings.skip_damaged and (not file or file.damage):
                            content = self._placeholder(failed[-1])
                    else:
                        read.extend([file.name] if content else [])
                if content:
                    yield content
                elif file:
                    yield _kept(file, member, load)

        pack = self._packed(contents())
        return Outcome(pack=pack, read=tuple(read), failed=tuple(failed))

    def read_stripe(self, file: InputFile, stripe: int, stripes: int) -> Content | None:
        """Every n-th shard of a huge file. Damage gives None: `build` will meet it again and report it."""
        try:
            with self._fetched(file) as (location, digest):
                return self._content(file.but(digest=digest), location, None, stripe, stripes)
        except Damaged:
            return None

    def _read(self, member: Member, file: InputFile) -> tuple[InputFile, Content | None]:
        """The file's new content, or none if only its time or place has changed."""
        if member.quota:
            # A sample has no stamp, so that a later run reads the file whole.
            location = from_stored(file.location, self.store.folder.root)
            content = self._content(file.but(stamp="", digest=f"sample {file.stamp}"), location, member.quota)
        else:
            with self._fetched(file) as (location, digest):
                old = member.stored
                if old and (old.digest, old.settings) == (digest, file.settings) and not member.lost:
                    return old.but(location=file.location, stamp=file.stamp), None
                content = self._content(file.but(digest=digest), location)
        tally_of(content.file).require_a_document()
        return content.file, content

    @contextmanager
    def _fetched(self, file: InputFile) -> Iterator[tuple[str, str]]:
        """A local path to the file, and its digest."""
        location = from_stored(file.location, self.store.folder.root)
        if not is_url(location):
            try:
                digest = content_digest(location)
            except CorpusError as error:
                raise Damaged(getattr(error.__cause__, "strerror", "")) from error
            yield location, digest
            return
        copy = self.scratch / uuid.uuid4().hex
        try:
            remote.download(location, copy)
            yield str(copy), content_digest(copy)
        finally:
            copy.unlink(missing_ok=True)

    def _content(
        self, file: InputFile, location: str, quota: int | None = None, stripe: int = 0, stripes: int = 1
    ) -> Content:
        settings = settings_for(format_of(file.name), self.settings)
        chunks = read_chunks(location, file.name, settings)
        shards: list[RawShard] = []
        tally, first = Tally(), 1
        for number, (held, more) in enumerate(
            shardfuls(first_documents(chunks, quota, settings) if quota else chunks)
        ):
            piece = Piece(file.name, first, sum(map(len, held)))
            parts, first = [(file, piece)], first + piece.rows
            if number == 0 and (columns := held[0].column_types(settings)):
                file = file.but(columns=columns)
            if number % stripes != stripe:
                continue
            shares_a_shard = number == 0 and not more and stripes == 1
            if not shares_a_shard and (path := self.store.path(parts)).exists():
                documents = stored_documents(path)
            else:
                documents = pa.Table.from_batches([chunk.documents(settings) for chunk in held], DOCUMENTS)
            held.clear()
            tally += Tally.of(documents, piece.first)
            if shares_a_shard:
                return Content(file.but(**vars(tally)), documents=documents)
            if number == 0 and tally.rows >= _ENOUGH_TO_JUDGE:
                tally.require_a_document()
            shards.append(self.store.store(parts, documents))
            del documents
        return Content(file.but(**vars(tally)), shards)

    def _placeholder(self, file: InputFile) -> Content:
        documents = pa.table(
            to_documents([Unreadable(f"the file was skipped: {file.damage}")], self.settings)
        )
        return Content(file.but(**vars(Tally.of(documents))), documents=documents)

    def _packed(self, contents: Iterator[Content]) -> Pack:
        """A shard is a part of one large file or several whole small ones, so damage never spreads."""
        files: list[InputFile] = []
        shards: list[RawShard] = []
        waiting: list[Content] = []
        rows = size = 0

        def flush() -> None:
            if waiting:
                parts = [(small.file, Piece(small.file.name, 1, small.file.rows)) for small in waiting]
                documents = pa.concat_tables(small.documents for small in waiting).combine_chunks()
                waiting.clear()
                shards.append(self.store.store(parts, documents))

        for content in contents:
            files.append(content.file)
            own_size = 0 if content.documents is None else content.documents.nbytes
            rows, size = rows + content.file.rows, size + own_size
            if content.shards or is_over_a_shard(rows, size):
                flush()
                rows, size = (0, 0) if content.shards else (content.file.rows, own_size)
            shards += content.shards
            waiting += [] if content.shards else [content]
        flush()
        return Pack(files=tuple(files), shards=tuple(shards))


def tally_of(file: InputFile) -> Tally:
    return Tally(file.rows, file.unreadable, file.first_error)


def _kept(file: InputFile, member: Member, load: Callable[[Path], pa.Table]) -> Content:
    """A file's rows as they are stored. The file itself may be long gone."""
    if member.lost:
        raise lost_shard(member)
    if sum(shard.rows for shard in member.shards) == file.rows:
        return Content(file, member.shards)
    return Content(file, documents=load(member.shards[0].file).slice(member.start, file.rows))
