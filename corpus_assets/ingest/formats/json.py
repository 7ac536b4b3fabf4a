"""JSON Lines, and JSON laid out otherwise: an array, or indented objects one after another."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain

import orjson
import pyarrow as pa

from corpus_assets.ingest.chunks import Chunk, to_documents
from corpus_assets.ingest.records import (
    MAX_VALUES,
    TOO_DEEP,
    TOO_MANY_VALUES,
    Record,
    Unreadable,
    has_too_many_values,
    parsed,
    undecodable,
    whole_records,
)
from corpus_assets.ingest.streams import Stream, utf8_blocks
from corpus_assets.recipes.reader import ReaderSettings

_STRING = rb'"(?:[^"\\]++|\\.)*+"?'  # or to the end, so that an open one is not searched again from each quote in it
_EXPONENT = re.compile(rb"e\+\d\d")
_NOT_AN_OBJECT = Unreadable("the record is not a JSON object")


def read(stream: Stream, settings: ReaderSettings) -> Iterator[Chunk]:
    blocks = utf8_blocks(stream, settings.encoding)
    start = next(blocks)
    if _spans_lines(start):
        from corpus_assets.ingest.formats.json_array import cut_at_values

        pieces = cut_at_values(chain([start], blocks))
    else:
        pieces = (block.replace(b"\r", b"\n").split(b"\n") for block in chain([start], blocks))
    for lines, size in whole_records(pieces):
        if lines := [line for line in lines if type(line) is not bytes or (line and not line.isspace())]:
            yield _JsonChunk(lines, size, _parse_exactly)


def _spans_lines(start: bytes) -> bool:
    """The suffix cannot tell: C4's `.json.gz` files are JSON Lines."""
    if re.match(rb'\s*(\[\s*\{|\{[ \t]*[\r\n]\s*")', start):
        return True
    return re.match(rb"\s*\[", start) is not None and b"\n{" not in start


@dataclass(frozen=True)
class _JsonChunk(Chunk):
    def documents(self, settings: ReaderSettings) -> pa.RecordBatch:
        documents = to_documents(parsed(self.items, _parse_quickly), settings)
        # orjson rounds an integer past 64 bits, such as a hash, to a float, which shows by its exponent.
        values = (documents[name].buffers()[2] or b"" for name in ("id", "metadata"))
        return super().documents(settings) if any(map(_EXPONENT.search, values)) else documents


def _parse_quickly(line: bytes) -> Record:
    if len(line) > MAX_VALUES and has_too_many_values(line, b",", _STRING):
        return TOO_MANY_VALUES
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        return _parse_exactly(line)
    return record if type(record) is dict else _NOT_AN_OBJECT


def _integer(digits: str) -> int | Decimal:
    return int(digits) if len(digits) < 19 or -(2**63) <= Decimal(digits) < 2**64 else Decimal(digits)


_DECODER = json.JSONDecoder(parse_int=_integer, strict=False)


def _parse_exactly(line: bytes) -> Record:
    """Also takes what Python writes and orjson refuses, such as NaN, and the mark of a concatenated file."""
    if has_too_many_values(line, b",", _STRING):
        return TOO_MANY_VALUES
    try:
        record = _DECODER.decode(line.removeprefix(codecs.BOM_UTF8).decode())
    except UnicodeDecodeError:
        return undecodable()
    except RecursionError:
        return TOO_DEEP
    except json.JSONDecodeError as error:
        if b"\0" in line[:2]:
            return undecodable()
        return Unreadable(f"the JSON is invalid ({error.msg.removesuffix(' at')} at character {error.pos + 1})")
    return record if type(record) is dict else _NOT_AN_OBJECT
