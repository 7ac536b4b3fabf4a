"""A text or Markdown file, which is one document."""

import io
from collections.abc import Iterator

from corpus_assets.ingest.chunks import Chunk
from corpus_assets.ingest.records import TOO_LARGE, Record, undecodable
from corpus_assets.ingest.streams import Stream, read_one_record
from corpus_assets.recipes.reader import ReaderSettings


def read(stream: Stream, settings: ReaderSettings) -> Iterator[Chunk]:
    content = read_one_record(stream)
    yield Chunk([TOO_LARGE if content is None else decode(content, settings.encoding)], len(content or b""))


def decode(content: bytes, encoding: str | None) -> Record:
    """Line ends become LF, so that a file is the same document on any system."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8").read()
    except UnicodeError:
        return undecodable(encoding)
    # UTF-16 with no byte-order mark is valid UTF-8, with a NUL beside every Latin letter.
    return undecodable(encoding) if "\0" in text[:2] else {"text": text.removeprefix("\ufeff")}
