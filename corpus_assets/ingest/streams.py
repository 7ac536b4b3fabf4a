"""A file's bytes, decompressed as they are read."""

import bz2
import codecs
import io
import lzma
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from isal import igzip, isal_zlib

from corpus_assets.ingest.records import CHUNK_BYTES, MAX_RECORD_BYTES, Damaged, undecodable

Stream = io.BufferedReader
# What the decompressors raise on a stream that is cut off or corrupt.
STREAM_ERRORS: Any = (OSError, EOFError, lzma.LZMAError, isal_zlib.error)


def decompressed(file: Any) -> Stream:
    """The first bytes tell the compression, since browsers and tools unpack files without renaming them."""
    stream = file if isinstance(file, Stream) else Stream(file)
    start = stream.peek(10)
    unpacked: Any
    if start.startswith(b"\x1f\x8b"):
        unpacked = igzip.IGzipFile(fileobj=stream)
    elif start.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        unpacked = pa.CompressedInputStream(stream, "zstd")
    elif start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        unpacked = bz2.BZ2File(stream)
    elif start.startswith(b"\xfd7zXZ\x00"):
        unpacked = lzma.LZMAFile(stream)  # noqa: SIM115  It owns nothing: the caller closes the file.
    else:
        return stream
    return Stream(unpacked)


def utf8_blocks(stream: Stream, encoding: str | None) -> Iterator[bytes]:
    """The text a block at a time, less its byte-order mark. UTF-8 is checked later, record by record."""
    blocks = blocks_of(stream)
    if encoding not in (None, "utf-8", "utf-8-sig"):
        blocks = map(str.encode, codecs.iterdecode(blocks, encoding))
    try:
        yield from chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)
    except UnicodeError as error:
        raise Damaged(undecodable(encoding).cause) from error


def is_utf8(blocks: Iterable[bytes], rather_than: str | None) -> bool:
    """Whether text is plainly UTF-8, though another encoding was named for its batch or declared in it.

    Other encodings all but never give valid UTF-8 beyond ASCII. In UTF-16, ASCII comes with NULs.
    """
    beyond_ascii = has_nul = False
    try:
        for text in codecs.iterdecode(blocks, "utf-8"):
            beyond_ascii, has_nul = beyond_ascii or not text.isascii(), has_nul or "\0" in text
    except UnicodeError:
        return False
    return not has_nul if (rather_than or "").startswith(("utf-16", "utf-32")) else beyond_ascii


def blocks_of(stream: Stream) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")


def read_one_record(stream: Any) -> bytes | None:
    """All that is left of the stream, or None if that is past the limit for a record."""
    content = bytearray()
    while len(content) <= MAX_RECORD_BYTES and (block := stream.read(2**16)):
        content += block
    return bytes(content) if len(content) <= MAX_RECORD_BYTES else None
