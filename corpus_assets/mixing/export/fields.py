"""Giving the input's other fields back as the columns that they were."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import duckdb
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.store.batches import stored_batches
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.database import literal, query, scan
from corpus_assets.store.folder import DataFolder

MOST_FIELDS = 2000
_LONGEST_STRUCTURE = 20_000


class Field(NamedTuple):
    key: str  # in the input
    name: str  # in the export
    type: str  # DuckDB's


def fields_of(folder: DataFolder, corpus: Corpus, taken: Sequence[str]) -> tuple[Field, ...]:
    """Every field of any record, with a type that all its values fit. A name that is taken gets a prefix."""
    found = query(
        f"""
        SELECT key, json_group_structure(value)::VARCHAR AS structure,
               bool_or(regexp_matches(value, '[0-9]{{19}}')) AS has_huge_numbers
        FROM (SELECT metadata FROM {scan(shard.raw for shard in corpus.shards)} WHERE metadata != '{{}}'),
             json_each(metadata)
        GROUP BY key ORDER BY min(id), key LIMIT {MOST_FIELDS + 1}
        """
    ).to_pylist()
    if len(found) > MOST_FIELDS:
        raise CorpusError(
            f"The input has over {MOST_FIELDS:,} different fields. Export without its metadata."
        )
    declared = defaultdict(set)
    for batch in stored_batches(folder):
        for file in (file for pack in batch.packs for file in pack.files if batch.name in corpus.batches):
            for key, type_name in file.columns.items():
                declared[key].add(type_name)
    fields, names = [], {name.lower() for name in taken}
    for key, structure, has_huge_numbers in map(dict.values, found):
        name = key
        while name.lower() in names or not name:
            name = f"metadata_{name}"
        names.add(name.lower())
        kind = declared[key].pop() if len(declared[key]) == 1 else _inferred(structure, has_huge_numbers)
        fields.append(Field(key, name, kind))
    return tuple(fields)


def with_fields(table: pa.Table, fields: Sequence[Field]) -> pa.Table:
    """The table with its `metadata` column, if it has one, opened into columns."""
    if "metadata" not in table.column_names:
        return table
    metadata, table = table.select(["metadata"]), table.drop_columns("metadata")
    if not fields:
        return table
    casts = ", ".join(f"cells[{number}]::{field.type} AS c{number}" for number, field in enumerate(fields, 1))
    columns = query(
        f"SELECT {casts} FROM (SELECT json_extract(metadata, $paths) AS cells FROM documents)",
        documents=metadata,
        paths=[_pointer(field.key) for field in fields],
    ).columns
    return pa.table([*table.columns, *columns], [*table.column_names, *(field.name for field in fields)])


def _inferred(structure: str, has_huge_numbers: bool) -> str:
    if not has_huge_numbers:
        structure = structure.replace('"UBIGINT"', '"BIGINT"').replace('"HUGEINT"', '"BIGINT"')
    if len(structure) > _LONGEST_STRUCTURE or '"HUGEINT"' in structure:
        return "JSON"
    structure = structure.replace('"NULL"', '"VARCHAR"')
    try:
        return query(f"SELECT typeof(json_transform('null', {literal(structure)})) AS type")["type"][
            0
        ].as_py()
    except duckdb.Error:  # keys that a struct cannot have, such as two that differ only in case
        return "JSON"


def _pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")
