"""WET files, whose records are text, and WARC files, whose records are HTTP responses."""

import codecs
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from fastwarc.warc import ArchiveIterator, WarcRecord

from corpus_assets.ingest.chunks import Chunk
from corpus_assets.ingest.formats.html import charset_of, main_text
from corpus_assets.ingest.records import (
    CHUNK_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    Damaged,
    Record,
    Unreadable,
    undecodable,
)
from corpus_assets.ingest.streams import Stream, is_utf8, read_one_record
from corpus_assets.recipes.reader import ReaderSettings

_HTML = ("text/html", "application/xhtml+xml")
# Little of a page's markup becomes text, so more of it goes into a shard.
_MARKUP_PER_TEXT = 4
_CUT_OFF = Unreadable("the file is cut off within this record")
_PAST_THE_END = "a record's Content-Length reaches past the end of the file"


class _Capture(NamedTuple):
    headers: dict[str, str]
    content: bytes
    is_html: bool
    charset: str | None = None  # as the server gave it


Entry = _Capture | Unreadable


def read(stream: Stream, settings: ReaderSettings) -> Iterator[Chunk]:
    parse = partial(_parse, encoding=settings.encoding)
    entries: list[Entry] = []
    size = 0
    for entry in _entries(stream):
        entries.append(entry)
        if not isinstance(entry, Unreadable):
            size += len(entry.content) // (_MARKUP_PER_TEXT if entry.is_html else 1)
        if size >= CHUNK_BYTES or len(entries) >= 1000:
            yield Chunk(entries, size, parse)
            entries, size = [], 0
    if entries:
        yield Chunk(entries, size, parse)


def _entries(stream: Stream) -> Iterator[Entry]:
    """One for each page that was captured. Requests and the crawler's notes are not records of the corpus."""
    first_line = stream.peek(10)[:10]
    if first_line and not first_line.startswith(b"WARC/"):
        raise Damaged("it does not start with a WARC header")
    if first_line and not first_line.endswith(b"\r\n"):
        raise Damaged(
            "its line ends were converted, as git and editors do, so its records' lengths no longer hold "
            "(fetch the original again)"
        )
    count = 0
    try:
        for record in ArchiveIterator(stream, parse_http=False, stream_detect=False):
            if entry := _entry(record):
                count += 1
                yield entry
    except OSError as error:
        if "header" not in str(error).lower():
            raise
        raise Damaged(
            f"no WARC header follows record {count}, so its Content-Length is wrong or the file was edited"
        ) from error


def _entry(record: WarcRecord) -> Entry | None:
    headers = record.headers.to_dict()
    kind = record.headers.get("WARC-Type")
    if not record.headers.get("Content-Length"):
        return _CUT_OFF
    if (length := record.content_length) > MAX_RECORD_BYTES:
        if record.reader.consume() < length:
            raise Damaged(_PAST_THE_END)
        return TOO_LARGE if kind in ("conversion", "response") else None
    content = record.reader.read()
    if len(content) < length:
        if b"\r\n\r\nWARC/1." in content:
            raise Damaged(_PAST_THE_END)
        return _CUT_OFF
    if kind == "conversion":
        return _Capture(headers, content, is_html=False)
    if kind == "response" and record.is_http:
        return _response(record, headers, content)
    if kind == "resource" and (record.headers.get("Content-Type") or "").startswith(_HTML):
        return _Capture(headers, content, is_html=True)
    return Unreadable(f"the {kind} record holds no page") if kind in ("response", "revisit") else None


def _response(record: WarcRecord, headers: dict[str, str], message: bytes) -> Entry:
    # The message is in memory, so what goes wrong from here on is the response's fault and not the file's.
    record.set_bytes_content(message)
    try:
        record.parse_http(auto_decode="all", quirks_mode=True)
        status = record.http_headers.status_code or 0
        kind = (record.http_content_type or headers.get("WARC-Identified-Payload-Type") or "no type").lower()
        if not 200 <= status < 300:
            return Unreadable(f"the response has HTTP status {status}")
        if kind not in _HTML:
            return Unreadable(f"the response is not HTML ({kind[:80]})")
        content = read_one_record(record.reader)
    except (OSError, ValueError):
        return Unreadable("the HTTP response is malformed")
    return TOO_LARGE if content is None else _Capture(headers, content, is_html=True, charset=record.http_charset)


def _parse(capture: _Capture, encoding: str | None) -> Record:
    headers, content, is_html, from_server = capture
    if is_html and (charset := charset_of(content, from_server)):
        text = content.decode(charset, "replace")
    else:
        charset = encoding if encoding and not is_utf8([content], rather_than=encoding) else "utf-8"
        try:
            # Crawlers cut long pages at any byte, so half a character at the end does not condemn one.
            text = codecs.getincrementaldecoder(charset)().decode(content, final=not is_html)
        except UnicodeError:
            return undecodable(encoding)
    record = main_text(text) if is_html else {"text": text}
    if isinstance(record, Unreadable):
        return record
    fields: dict[str, Any] = dict(headers)
    url = fields.pop("WARC-Target-URI", "").removeprefix("<").removesuffix(">")
    return {"id": fields.pop("WARC-Record-ID", None), "url": url, **record, **fields}
