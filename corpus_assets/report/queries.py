"""Answering a user's SQL, read-only."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import duckdb

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.published import Experiment
from corpus_assets.report.elements import Cell, Table, excerpt
from corpus_assets.store.faults import faults_explained
from corpus_assets.store.views import open_views

_ROWS_SHOWN = 1000


@contextmanager
def answer(experiment: Experiment, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with faults_explained(experiment.folder), open_views(experiment.results) as views:
            statements = views.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise CorpusError("sql is read-only: give it one SELECT. `export` writes files.")
            yield views.execute(sql)
    except duckdb.Error as error:
        raise CorpusError(str(error)) from None


def as_table(rows: duckdb.DuckDBPyConnection) -> Table:
    found = rows.fetchmany(_ROWS_SHOWN + 1)
    cells = [[_cell(value) for value in row] for row in found[:_ROWS_SHOWN]]
    note = f"These are the first {_ROWS_SHOWN:,} rows. --json gives them all." * (len(found) > _ROWS_SHOWN)
    names = [name for name, *_ in rows.description]
    return Table("", names, cells or [[None] * len(names)], note if found else "No rows.")


def as_json_text(rows: duckdb.DuckDBPyConnection) -> Iterator[str]:
    """One array of row objects, in pieces. Nothing is given until the first rows have come."""
    names, opening = _distinct([name for name, *_ in rows.description]), "["
    is_json = [str(kind) == "JSON" for _, kind, *_ in rows.description]
    while found := rows.fetchmany(1024):
        objects = (
            {
                name: json.loads(value) if parse and value else value
                for name, value, parse in zip(names, row, is_json, strict=True)
            }
            for row in found
        )
        yield opening + ",\n ".join(json.dumps(_plain(row)) for row in objects)
        opening = ",\n "
    yield "[]\n" if opening == "[" else "]\n"


def _distinct(names: list[str]) -> list[str]:
    return [f"{name}_{count}" if (count := names[:at].count(name)) else name for at, name in enumerate(names)]


def _plain(value: Any) -> Any:
    match value:
        case str() | int() | None:
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case list() | tuple():
            return list(map(_plain, value))
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
    return str(value)


def _cell(value: Any) -> Cell:
    value = _plain(value)
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return excerpt(value, 200) if isinstance(value, str) else value
