"""Parquet, which stays in Arrow from the file to the shard."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import groupby

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpus_assets.ingest.chunks import DOCUMENTS, NULL_TEXT, TEXT, Chunk
from corpus_assets.ingest.fields import JOINED_BY, FieldPath, find_fields, find_key, find_path, no_field, no_text
from corpus_assets.ingest.records import MAX_RECORD_BYTES, TOO_LARGE, Damaged, Record, Unreadable
from corpus_assets.ingest.streams import Stream
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.database import connect, literal

_BATCH_BYTES, _BATCH_ROWS = 8 * 2**20, 25_000
_NOT_UTF8 = Unreadable("the record holds text that is not UTF-8")
_STRING_OR_NON_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+")|(NaN|-?Infinity)')
_local = threading.local()


def read(stream: Stream, settings: ReaderSettings) -> Iterator[Chunk]:
    try:
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)
        for most, groups in groupby(range(file.num_row_groups), lambda at: _most_rows(file.metadata.row_group(at))):
            # The file's own sizes say nothing of what repeated values unpack to, so batches start small.
            for batch in file.iter_batches(min(64, most), list(groups), use_threads=False):
                if len(batch):
                    file.reader.set_batch_size(min(_BATCH_BYTES * len(batch) // (batch.nbytes + 1) + 1, most))
                    yield _ArrowChunk(_with_common_types(batch), batch.nbytes)
    except (pa.ArrowException, UnicodeError) as error:
        raise Damaged(f"it is cut off or is not Parquet ({str(error).rstrip('.')})") from error


def _most_rows(group: pq.RowGroupMetaData) -> int:
    """How many of a row group's rows to unpack at once. It is coarse, so that like groups are read together."""
    fitting = _BATCH_BYTES * group.num_rows // (group.total_byte_size + 1)
    return _BATCH_ROWS if fitting >= 1024 else 256 if fitting >= 16 else 1


@dataclass(frozen=True)
class _ArrowChunk(Chunk):
    def records(self) -> Iterator[Record]:
        valid = _valid_rows(self.items)
        # Python's times stop at microseconds.
        fields = [
            field.with_type(pa.timestamp("us", field.type.tz)) if pa.types.is_timestamp(field.type) else field
            for field in self.items.schema
        ]
        records = iter(self.items.filter(valid).cast(pa.schema(fields), safe=False).to_pylist())
        return (next(records) if is_valid else _NOT_UTF8 for is_valid in valid)

    def documents(self, settings: ReaderSettings) -> pa.RecordBatch:
        fields = find_fields(self.items.schema.names, settings)
        parts = [part for path in fields.text if (part := _column(self.items, path)) is not None]
        if not parts:
            raise Damaged(no_text(_field_names(self.items), settings))
        for part in parts:
            if not _is_text(part.type) and (len(parts) == 1 or pa.types.is_nested(part.type)):
                raise Damaged(f"its text field holds {part.type}, not text (choose another with --text-field)")
        texts = [_as_text(part, unchecked=True) for part in parts]
        text = reduce(_join, texts)
        valid = _valid_rows(self.items) & _valid_rows(text)
        batch = self.items if valid.all() else self.items.take(pa.array(np.arange(len(self)), mask=~valid))
        id, url = (_as_text(_column(batch, path), len(batch)) for path in (fields.id, fields.url))
        others = _other_columns(batch, settings)
        metadata = _to_json(others) if others else pa.repeat(pa.scalar("{}", TEXT), len(batch))
        size = pc.add(pc.binary_length(text).fill_null(0), pc.binary_length(metadata))
        faults = {
            _NOT_UTF8.cause: ~valid,
            TOO_LARGE.cause: pc.greater(size, MAX_RECORD_BYTES),
            NULL_TEXT: text.is_null(),
        }
        error = pc.case_when(
            pc.make_struct(*faults.values(), field_names=list(faults)), *(pa.scalar(cause, TEXT) for cause in faults)
        )
        if error.null_count < len(error):
            text, metadata = (pc.if_else(error.is_null(), column, None) for column in (text, metadata))
        id, url = (pc.if_else(pc.equal(column, ""), None, column) for column in (id, url))
        return pa.RecordBatch.from_arrays([id, url, text, metadata, error], schema=DOCUMENTS)

    def column_types(self, settings: ReaderSettings) -> dict[str, str]:
        others = _other_columns(self.items[:0], settings)
        return dict(zip(others, _types(others), strict=True))

    def check_fields(self, settings: ReaderSettings) -> None:
        for name in filter(None, (settings.id_field, settings.url_field, *(settings.text_field or ()))):
            if _column(self.items, find_path(self.items.schema.names, name)) is None:
                raise Damaged(no_field(name, _field_names(self.items)))


def _with_common_types(batch: pa.RecordBatch) -> pa.RecordBatch:
    schema = pa.schema(field.with_type(_common_type(field.type)) for field in batch.schema)
    return batch if schema == batch.schema else batch.cast(schema)


def _common_type(kind: pa.DataType) -> pa.DataType:
    """A type that holds the same values, for the few that DuckDB or Arrow's own kernels cannot take."""
    if pa.types.is_float16(kind):
        return pa.float32()
    if pa.types.is_decimal256(kind) or pa.types.is_string_view(kind):
        return TEXT
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_common_type(field.type)) for field in kind])
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(kind):
        item = _common_type(kind.value_type)
        return kind if item == kind.value_type else pa.large_list(item)
    return kind


def _column(batch: pa.RecordBatch, path: FieldPath) -> pa.Array | None:
    if not path:
        return None
    column = batch.to_struct_array()
    for name in path:
        names = [field.name for field in column.type] if pa.types.is_struct(column.type) else []
        if (key := find_key(names, name)) is None:
            return None
        column = pc.struct_field(column, [names.index(key)])
    return column


def _field_names(batch: pa.RecordBatch) -> list[str]:
    return pa.table(batch[:0]).flatten().flatten().column_names


def _other_columns(batch: pa.RecordBatch, settings: ReaderSettings) -> dict[str, pa.Array]:
    fields = find_fields(batch.schema.names, settings)
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    for path in (*fields.text, *(path for path in (fields.id, fields.url) if len(path) == 1)):
        columns = _without(columns, path)
    return columns


def _without(columns: dict[str, pa.Array], path: FieldPath) -> dict[str, pa.Array]:
    if (key := find_key(columns, path[0])) is None:
        return columns
    outer = columns[key]
    if len(path) > 1 and not pa.types.is_struct(outer.type):
        return columns
    if len(path) > 1 and (inner := _without(dict(zip(outer.type.names, outer.flatten(), strict=True)), path[1:])):
        return columns | {key: pa.StructArray.from_arrays(inner.values(), list(inner), mask=outer.is_null())}
    return {name: column for name, column in columns.items() if name != key}


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return str(kind).removeprefix("large_") in ("string", "binary", "null")


def _as_text(column: pa.Array | None, rows: int = 0, unchecked: bool = False) -> pa.Array:
    if column is None:
        return pa.nulls(rows, TEXT)
    if _is_text(column.type) and (unchecked or "string" in str(column.type)):
        return column.cast(pa.large_binary()).view(TEXT)
    return column.cast(TEXT) if pa.types.is_integer(column.type) else _select("c0::VARCHAR", {"": column})


def _join(first: pa.Array, second: pa.Array) -> pa.Array:
    return pc.coalesce(pc.binary_join_element_wise(first, second, pa.scalar(JOINED_BY, TEXT)), first, second)


def _valid_rows(rows: pa.RecordBatch | pa.Array) -> np.ndarray:
    """Parquet writers do not all check their strings. Halving finds the few bad rows quickly."""
    try:
        rows.validate(full=True)
    except pa.ArrowInvalid:
        if len(rows) == 1:
            return np.zeros(1, bool)
        return np.concatenate([_valid_rows(rows.take(half)) for half in np.array_split(np.arange(len(rows)), 2)])
    return np.ones(len(rows), bool)


def _to_json(columns: dict[str, pa.Array]) -> pa.Array:
    """A JSON object for each row, from which every value can be cast back to its type."""
    # A JSON number would round a decimal, so it is written as a string.
    exact = (re.sub(r'("[^"]*")|DECIMAL\(\d+,\d+\)', lambda m: m[1] or "VARCHAR", kind) for kind in _types(columns))
    pairs = (f"{literal(name)}, c{at}::{kind}" for at, (name, kind) in enumerate(zip(columns, exact, strict=True)))
    objects = _select(f"json_object({', '.join(pairs)})::VARCHAR", columns)
    # DuckDB writes NaN and Infinity bare, which is not JSON.
    if (odd := pc.match_substring_regex(objects, r"[:,\[](NaN|-?Infinity)[,\]}]")).true_count:
        quoted = [
            _STRING_OR_NON_FINITE.sub(lambda m: m[1] or f'"{m[2]}"', row) for row in objects.filter(odd).to_pylist()
        ]
        objects = pc.replace_with_mask(objects, odd, pa.array(quoted, TEXT))
    return objects


@contextmanager
def _refusing_odd_types() -> Iterator[None]:
    try:
        yield
    except (duckdb.NotImplementedException, duckdb.BinderException) as error:
        raise Damaged(f"the type of one of its columns is not supported ({error})") from error


@_refusing_odd_types()
def _types(columns: dict[str, pa.Array]) -> list[str]:
    kinds = _relation(columns).types if columns else []
    return [str(kind).replace('"NULL"', "VARCHAR") for kind in kinds]


@_refusing_odd_types()
def _select(expression: str, columns: dict[str, pa.Array]) -> pa.Array:
    return _relation(columns).select(expression).to_arrow_table().column(0).combine_chunks()


def _relation(columns: dict[str, pa.Array]) -> duckdb.DuckDBPyRelation:
    """The columns as c0, c1 and so on, since DuckDB would take `Name` and `name` for one."""
    if not hasattr(_local, "connection"):
        # The machine's time zone must not show in the stored text.
        _local.connection = connect()
        _local.connection.execute("SET TimeZone = 'UTC'; SET threads = 1")
    return _local.connection.from_arrow(pa.table({f"c{at}": c for at, c in enumerate(columns.values())}))
