"""Giving the input's other fields back as the columns that they were."""

import json
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import duckdb
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.store.batches import stored_batches
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.database import literal, query, scan
from corpus_assets.store.folder import DataFolder

MOST_FIELDS = 2000
_LONGEST_STRUCTURE, _DEEPEST_STRUCTURE = 20_000, 20
_AS_JSON = '"JSON"'
_TYPED_COLUMNS = pa.schema(dict.fromkeys(["batch", "file", "key", "type"], pa.string()))


class Field(NamedTuple):
    key: str  # in the input
    name: str  # in the export
    type: str  # as DuckDB's json_transform takes it


def fields_of(folder: DataFolder, corpus: Corpus, taken: Sequence[str]) -> tuple[Field, ...]:
    """Every field of any record, with a type that all its values fit. A name that is taken gets a prefix."""
    files = [
        {"batch": batch.name, "file": file.name, "key": key, "type": type_name}
        for batch in stored_batches(folder)
        for file in batch.files
        for key, type_name in file.columns.items()
    ]
    found = query(
        f"""
        WITH cells AS (
            SELECT source || '/' || snapshot AS batch, file, cell.key, cell.value, cell.id AS place
            FROM {scan(shard.raw for shard in corpus.shards)}, json_each(metadata) AS cell
        )
        SELECT key, list(DISTINCT type) AS declared, json_group_structure(value)::VARCHAR AS structure,
               max(list_max([length(digits) for digits in regexp_extract_all(value, $integer, 1)])) AS most_digits
        FROM cells LEFT JOIN typed_columns USING (batch, file, key)
        GROUP BY key ORDER BY min(place), key LIMIT {MOST_FIELDS + 1}
        """,
        integer=r"(?:^|[\[,:])\s*-?(\d{16,})\b",
        typed_columns=pa.Table.from_pylist(files, _TYPED_COLUMNS),
    ).to_pylist()
    if len(found) > MOST_FIELDS:
        raise CorpusError(f"The input has over {MOST_FIELDS:,} different fields. Export without its metadata.")
    fields, names = [], {name.lower() for name in taken}
    for key, declared, structure, most_digits in map(dict.values, found):
        name = key
        while name.lower() in names or not name:
            name = f"metadata_{name}"
        names.add(name.lower())
        all_agree = len(declared) == 1 and declared[0]
        fields.append(
            Field(key, name, json.dumps(declared[0]) if all_agree else _inferred(structure, most_digits or 0))
        )
    return tuple(fields)


def with_fields(table: pa.Table, fields: Sequence[Field]) -> pa.Table:
    """The table with its `metadata` column, if it has one, opened into columns."""
    if "metadata" not in table.column_names:
        return table
    metadata, table = table.select(["metadata"]), table.drop_columns("metadata")
    if not fields:
        return table
    casts = ", ".join(f"json_transform(cells[{n}], {literal(f.type)}) AS c{n}" for n, f in enumerate(fields, 1))
    columns = query(
        f"SELECT {casts} FROM (SELECT json_extract(metadata, $paths) AS cells FROM documents)",
        documents=metadata,
        paths=[_pointer(field.key) for field in fields],
    ).columns
    return pa.table([*table.columns, *columns], [*table.column_names, *(field.name for field in fields)])


def _inferred(structure: str, most_digits: int) -> str:
    """DuckDB's guess at a type, or JSON text where that would round an integer or be unwieldy."""
    if most_digits < 19:
        structure = structure.replace('"UBIGINT"', '"BIGINT"').replace('"HUGEINT"', '"BIGINT"')
    structure = structure.replace('"NULL"', '"VARCHAR"')
    depth = max(accumulate((mark in "[{") - (mark in "]}") for mark in structure))
    would_round = '"HUGEINT"' in structure or (most_digits and '"DOUBLE"' in structure)
    if would_round or depth > _DEEPEST_STRUCTURE or len(structure) > _LONGEST_STRUCTURE:
        return _AS_JSON
    try:
        query(f"SELECT json_transform('null', {literal(structure)})")
    except duckdb.Error:  # keys that a struct cannot have, such as two that differ only in case
        return _AS_JSON
    return structure


def _pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")
