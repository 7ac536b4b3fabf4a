"""Reading any supported file as a stream, with no data folder."""

import importlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import remote
from corpus_assets.ingest.chunks import Chunk
from corpus_assets.ingest.discovery import find_files
from corpus_assets.ingest.locations import is_url
from corpus_assets.ingest.names import SUPPORTED, format_of, settings_for
from corpus_assets.ingest.records import Damaged, Unreadable
from corpus_assets.ingest.rows import Piece, Tally, placed
from corpus_assets.ingest.streams import STREAM_ERRORS, Stream, blocks_of, decompressed, is_utf8
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import InputFile

_SIGNATURES = {"warc": rb"WARC/", "parquet": rb"PAR1", "json": rb"(\xef\xbb\xbf)?\s*[\[{]"}
_DEFAULTS = ReaderSettings()


class FileRecord(NamedTuple):
    file: str
    record: int  # from 1
    fields: dict[str, Any]


def read_records(paths: str | Sequence[str], settings: ReaderSettings = _DEFAULTS) -> Iterator[FileRecord]:
    """Every record of these files, folders, globs or URLs, with all its fields. A bad one is an error."""
    for file, own in _files(paths, settings):
        with _naming(file.location):
            records = (r for chunk in read_chunks(file.location, file.name, own) for r in chunk.records())
            for number, record in enumerate(records, 1):
                if isinstance(record, Unreadable):
                    raise Damaged(f"in record {number}, {record.cause}")
                yield FileRecord(file.name, number, record)


def read_documents(paths: str | Sequence[str], settings: ReaderSettings = _DEFAULTS) -> Iterator[pa.Table]:
    """The same records as tables of `file, record, id, url, text, metadata, error`.

    An unreadable record has an `error` and no `text`. A file with no readable one is an error.
    """
    for file, own in _files(paths, settings):
        with _naming(file.location):
            tally = Tally()
            for chunk in read_chunks(file.location, file.name, own):
                documents = chunk.documents(own)
                yield placed(pa.table(documents), [Piece(file.name, tally.rows + 1, len(chunk))])
                tally += Tally.of(documents, tally.rows + 1)
            tally.require_a_document()


def read_chunks(location: str, name: str, settings: ReaderSettings) -> Iterator[Chunk]:
    """The file's records, by the reader that its name calls for. Raises `Damaged`."""
    try:
        if settings.encoding and format_of(name) != "warc":  # whose records are judged one by one
            with _opened(location, name) as stream:
                if is_utf8(blocks_of(stream), rather_than=settings.encoding):
                    settings = settings.model_copy(update={"encoding": "utf-8"})
        with _opened(location, name) as stream:
            reader = importlib.import_module(f"{__package__}.formats.{_format(name, stream)}")
            for number, chunk in enumerate(reader.read(stream, settings)):
                if number == 0:
                    chunk.check_fields(settings)
                yield chunk
    except STREAM_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it is cut off or corrupt ({error})"
        raise Damaged(cause) from error


def _files(paths: str | Sequence[str], settings: ReaderSettings) -> Iterator[tuple[InputFile, ReaderSettings]]:
    for file in find_files([paths] if isinstance(paths, str) else paths, settings.max_files).files:
        yield file, settings_for(format_of(file.name), settings)


@contextmanager
def _opened(location: str, name: str) -> Iterator[Stream]:
    with remote.open_url(location, name) if is_url(location) else Path(location).open("rb") as file:
        yield decompressed(file)


def _format(name: str, stream: Stream) -> str:
    start = stream.peek(64)
    if start.startswith(b"version https://git-lfs"):
        raise Damaged("it is a Git LFS pointer (fetch the file itself with `git lfs pull`)")
    if start.startswith(b"PK\x03\x04"):
        raise Damaged("it is a ZIP archive or an Office file (unpack it, or save it as CSV)")
    if (format := format_of(name)) not in (None, "unknown", "list"):
        return str(format)
    for format, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return format
    raise Damaged(f"neither its suffix nor its content is that of {SUPPORTED}")


@contextmanager
def _naming(location: str) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        raise CorpusError(f"Cannot read {location}: {error}.") from error
