"""Reading one file, into shards of its own if it is large."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import remote
from corpus_assets.ingest.chunks import DOCUMENTS, Chunk
from corpus_assets.ingest.locations import from_stored, is_url
from corpus_assets.ingest.names import format_of, settings_for
from corpus_assets.ingest.reading import read_chunks
from corpus_assets.ingest.records import Damaged
from corpus_assets.ingest.rows import Piece, Tally
from corpus_assets.ingest.sampling import first_documents
from corpus_assets.ingest.shards import ShardStore, shardfuls, stored_documents
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import InputFile, RawShard
from corpus_assets.store.files import content_digest

# A file whose first shard has this many records and no document is not read to its end.
_ENOUGH_TO_JUDGE = 1000


class Content(NamedTuple):
    """A large file's shards, or a small file's documents, which will share a shard."""

    file: InputFile
    shards: Sequence[RawShard] = ()
    documents: pa.Table | None = None

    @property
    def tally(self) -> Tally:
        return Tally(self.file.rows, self.file.unreadable, self.file.first_error)


@dataclass(frozen=True)
class FileReader:
    store: ShardStore
    settings: ReaderSettings
    scratch: Path

    def read(self, file: InputFile, unless: InputFile | None = None) -> Content | None:
        """The file's content, or None if it is what `unless` already holds. Raises `Damaged`."""
        with self._fetched(file) as (location, digest):
            if unless and (unless.digest, unless.settings) == (digest, file.settings):
                return None
            content = self._content(file.but(digest=digest), self._chunks(file, location))
        content.tally.require_a_document()
        return content

    def read_start(self, file: InputFile, documents: int) -> Content:
        """A sample, which is neither downloaded whole nor hashed. With no stamp, it never counts as read."""
        chunks = self._chunks(file, from_stored(file.location, self.store.folder.root))
        start = first_documents(chunks, documents, self._settings(file))
        content = self._content(file.but(stamp="", digest=f"sample {file.stamp}"), start)
        content.tally.require_a_document()
        return content

    def read_stripe(self, file: InputFile, stripe: int, stripes: int) -> Content | None:
        """Every n-th shard of a huge file. Damage gives None: `read` will meet it again and report it."""
        try:
            with self._fetched(file) as (location, digest):
                return self._content(file.but(digest=digest), self._chunks(file, location), stripe, stripes)
        except Damaged:
            return None

    def _settings(self, file: InputFile) -> ReaderSettings:
        return settings_for(format_of(file.name), self.settings)

    def _chunks(self, file: InputFile, location: str) -> Iterator[Chunk]:
        return read_chunks(location, file.name, self._settings(file))

    @contextmanager
    def _fetched(self, file: InputFile) -> Iterator[tuple[str, str]]:
        """A local path to the file, and its digest."""
        location = from_stored(file.location, self.store.folder.root)
        if not is_url(location):
            yield location, _digest(location)
            return
        copy = self.scratch / uuid.uuid4().hex
        try:
            remote.download(location, copy)
            yield str(copy), _digest(str(copy))
        finally:
            copy.unlink(missing_ok=True)

    def _content(self, file: InputFile, chunks: Iterable[Chunk], stripe: int = 0, stripes: int = 1) -> Content:
        settings = self._settings(file)
        shards: list[RawShard] = []
        tally, first = Tally(), 1
        for number, (held, more) in enumerate(shardfuls(chunks)):
            piece = Piece(file.name, first, sum(map(len, held)))
            first += piece.rows
            if number == 0:
                file = file.but(columns=held[0].column_types(settings))
            if number % stripes != stripe:
                continue
            is_small = number == 0 and not more and stripes == 1
            if not is_small and (finished := self.store.path([(file, piece)])).exists():
                documents = stored_documents(finished)
            else:
                documents = pa.Table.from_batches([chunk.documents(settings) for chunk in held], DOCUMENTS)
            held.clear()
            tally += Tally.of(documents, piece.first)
            if is_small:
                return Content(file.but(**vars(tally)), documents=documents)
            if number == 0 and tally.rows >= _ENOUGH_TO_JUDGE:
                tally.require_a_document()
            shards.append(self.store.store([(file, piece)], documents))
            del documents  # before the next shard's records are read
        return Content(file.but(**vars(tally)), shards)


def _digest(path: str) -> str:
    try:
        return content_digest(path)
    except CorpusError as error:
        raise Damaged(getattr(error.__cause__, "strerror", error)) from error
