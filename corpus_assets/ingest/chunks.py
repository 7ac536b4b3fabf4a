"""A run of a file's records, and how they become documents."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import orjson
import pyarrow as pa

from corpus_assets.ingest.fields import (
    JOINED_BY,
    FieldPath,
    Fields,
    field_names,
    find_fields,
    find_key,
    find_path,
    no_field,
    no_text,
)
from corpus_assets.ingest.records import TOO_DEEP, Damaged, Record, Unreadable, parsed
from corpus_assets.recipes.reader import ReaderSettings

TEXT = pa.large_string()
DOCUMENTS = pa.schema(dict.fromkeys(("id", "url", "text", "metadata", "error"), TEXT))
NULL_TEXT = "the text is null"
_HALF_A_CHARACTER = "the record holds half of a UTF-16 surrogate pair"
_ABSENT = object()

Row = tuple[str | None, str | None, str | None, bytes | None, str | None]


@dataclass(frozen=True)
class Chunk:
    """Records that are counted and measured, but parsed only on request: passing over them is cheap."""

    items: Any  # a sequence
    size: int  # about the bytes of text and metadata that they will give
    parse: Callable[[Any], Record] = dict

    def __len__(self) -> int:
        return len(self.items)

    def cut(self, rows: int) -> tuple[Self, Self]:
        size = self.size * rows // len(self)
        return (
            replace(self, items=self.items[:rows], size=size),
            replace(self, items=self.items[rows:], size=self.size - size),
        )

    def records(self) -> Iterator[Record]:
        return parsed(self.items, self.parse)

    def documents(self, settings: ReaderSettings) -> pa.RecordBatch:
        return to_documents(self.records(), settings)

    def column_types(self, settings: ReaderSettings) -> dict[str, str]:
        """The types of the metadata's fields, where the format has any."""
        return {}

    def check_fields(self, settings: ReaderSettings) -> None:
        """Refuse a misspelt field that the documents could do without, and so would hide."""
        joined = settings.text_field if len(settings.text_field or ()) > 1 else None
        for name in filter(None, (settings.id_field, settings.url_field, *(joined or ()))):
            present: dict[str, None] = {}
            for record in self.records():
                if not isinstance(record, Unreadable):
                    present |= dict.fromkeys(field_names(record))
                    if _value(record, find_path(record, name)) is not _ABSENT:
                        break
            else:
                if present:
                    raise Damaged(no_field(name, present))


def to_documents(records: Iterable[Record], settings: ReaderSettings) -> pa.RecordBatch:
    """One row of DOCUMENTS for each record. The records are used up."""
    fields_of = lru_cache(256)(lambda *keys: find_fields(keys, settings))
    rows = [
        _failed(record.cause) if isinstance(record, Unreadable) else _row(record, fields_of(*record), settings)
        for record in records
    ]
    try:
        return _to_arrow(rows)
    except UnicodeEncodeError:
        return _to_arrow([row if _is_unicode(row) else _failed(_HALF_A_CHARACTER) for row in rows])


def _row(record: dict[str, Any], fields: Fields, settings: ReaderSettings) -> Row:
    text_paths, id_path, url_path = fields
    id = _value(record, id_path) if id_path else None
    url = _value(record, url_path) if url_path else None
    # The text leaves the metadata even if it is nested, or a copy would outlive every edit and redaction.
    if len(text_paths) == 1:
        text = _value(record, text_paths[0], remove=True)
    else:
        text = _joined([_value(record, path, remove=True) for path in text_paths])
    if len(id_path) == 1:
        record.pop(id_path[0], None)
    if len(url_path) == 1 and (type(url) is str or url is None):
        record.pop(url_path[0], None)
    try:
        if type(id) is not str:
            id = None if id is None or id is _ABSENT else _to_json(id).decode()
        metadata = _to_json(record) if record else b"{}"
    except orjson.JSONEncodeError as error:
        return _failed(TOO_DEEP.cause if "Recursion" in str(error) else _HALF_A_CHARACTER)
    id, url = id or None, url if url and type(url) is str else None
    if type(text) is str:
        return id, url, text, metadata, None
    if text is _ABSENT:
        names = [*id_path[:1], *url_path[:1] * bool(url), *field_names(record)]
        return id, url, None, None, no_text(names, settings)
    return id, url, None, None, NULL_TEXT if text is None else "the text field does not hold text"


def _value(record: Any, path: FieldPath, remove: bool = False) -> Any:
    if len(path) == 1:
        return record.pop(path[0], _ABSENT) if remove else record.get(path[0], _ABSENT)
    inner = record.get(path[0]) if path else None
    if not isinstance(inner, dict) or (key := find_key(inner, path[1])) is None:
        return _ABSENT
    return _value(inner, (key, *path[2:]), remove)


def _joined(values: list[Any]) -> Any:
    """Null parts are left out, and a number, such as an answer, is written out."""
    values = [value for value in values if value is not _ABSENT]
    parts = [value for value in values if value is not None]
    if not parts:
        return None if values else _ABSENT
    if any(isinstance(part, list | dict) for part in parts):
        return parts
    return JOINED_BY.join(part if type(part) is str else _to_json(part).decode() for part in parts)


def _to_json(value: Any) -> bytes:
    return orjson.dumps(value, _long_number)


def _long_number(number: object) -> orjson.Fragment:
    return orjson.Fragment(str(number))


def _failed(cause: str) -> Row:
    return None, None, None, None, cause


def _is_unicode(row: Row) -> bool:
    try:
        "".join(filter(None, row[:3])).encode()
    except UnicodeEncodeError:
        return False
    return True


def _to_arrow(rows: list[Row]) -> pa.RecordBatch:
    columns = [pa.array(column, TEXT) for column in zip(*rows, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=DOCUMENTS)
