"""Reading and writing the immutable DuckDB files. Each holds one table, named `data`."""

import resource
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from corpus_assets.store.allocator import keep_freed_memory
from corpus_assets.store.files import atomically

# 1.4 clients can read these files. They need no log, being renamed when whole. With larger blocks a small table
# takes half a megabyte, and with smaller ones DuckDB does not pack 64-bit numbers.
_FILE_OPTIONS = "STORAGE_VERSION 'v1.4.0', RECOVERY_MODE 'no_wal_writes', BLOCK_SIZE 65536, ROW_GROUP_SIZE 8192"
_COMPRESSED = {"text", "metadata", "doc_key", "id", "url"}
_local = threading.local()


def connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    """A new in-memory database that downloads nothing."""
    _allow_many_open_files()
    usual = {"autoinstall_known_extensions": False, "arrow_large_buffer_size": True}
    connection = duckdb.connect(config=usual | settings)
    connection.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
    return connection


def database() -> duckdb.DuckDBPyConnection:
    """This thread's connection. Opening one costs as much as reading ten small files."""
    if not hasattr(_local, "connection"):
        # The stages rely on rows coming in their stored order, which `read_duckdb` keeps only on one thread.
        _local.connection = connect(threads=1, **getattr(_local, "limits", {}))
    return _local.connection


def limit(*, memory: int, spill: Path) -> None:
    """Hold this thread's queries to a share of the machine."""
    own_spill = spill / f"{socket.gethostname()}-{threading.get_native_id()}"
    limits = {"memory_limit": f"{memory}B", "temp_directory": str(own_spill)}
    if getattr(_local, "limits", None) != limits:
        release()
        keep_freed_memory()
        _local.limits = limits


def release() -> None:
    """Let go of this thread's connection and its limits."""
    vars(_local).clear()


def attach_new(path: Path, name: str) -> str:
    return f"ATTACH {literal(path)} AS {name} (TYPE duckdb, {_FILE_OPTIONS})"


def literal(value: object) -> str:
    """A string in SQL, for the statements that cannot take parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def scan(files: Path | Iterable[Path]) -> str:
    """SQL for the rows of stored files, in the order given."""
    paths = [files] if isinstance(files, Path) else files
    # DuckDB reads every path as a glob, and a data folder may have brackets in its name.
    patterns = ("".join(f"[{c}]" if c in "[*?" else c for c in str(path)) for path in paths)
    return f"(FROM read_duckdb([{', '.join(map(literal, patterns))}], table_name = 'data'))"


def query(sql: str, **bound: Any) -> pa.Table:
    """Run a query. A keyword that is an Arrow table is a table in it; any other is a `$parameter`."""
    with _binding(bound) as parameters:
        return database().sql(sql, params=parameters).to_arrow_table()


def write(path: Path, rows: pa.Table | str, **bound: Any) -> Path:
    """Store an Arrow table, or the result of a query bound as in `query`."""
    sql, bound = (rows, bound) if isinstance(rows, str) else ("FROM new_rows", {"new_rows": rows})
    with _binding(bound) as parameters, atomically(path) as temporary:
        connection = database()
        described = connection.execute(f"DESCRIBE {sql}", parameters).fetchall()
        columns = ", ".join(_column(name, kind) for name, kind, *_ in described)
        connection.execute(attach_new(temporary, "output"))
        connection.execute(f"CREATE TABLE output.data ({columns})")
        connection.execute(f"INSERT INTO output.data {sql}", parameters)
        # The checkpoint is explicit because a detach that fails to write says nothing.
        connection.execute("CHECKPOINT output; DETACH output")
    return path


def _column(name: str, kind: str) -> str:
    # Naming a method also spares DuckDB from trying all the others. Blobs hold hashes, which cannot shrink.
    method = "zstd" if name in _COMPRESSED and kind == "VARCHAR" else "uncompressed" if kind == "BLOB" else None
    return f"{identifier(name)} {kind}" + (f" USING COMPRESSION {method}" if method else "")


@contextmanager
def _binding(bound: dict[str, Any]) -> Iterator[dict[str, Any] | None]:
    tables = {name: value for name, value in bound.items() if isinstance(value, pa.Table)}
    connection = database()
    for name, table in tables.items():
        connection.register(name, table)
    try:
        yield {name: value for name, value in bound.items() if name not in tables} or None
    except BaseException:
        # A failed write leaves the connection unusable, so the next query gets a new one.
        vars(_local).pop("connection", None)
        raise
    for name in tables:
        connection.unregister(name)


def _allow_many_open_files() -> None:
    """A query keeps all its files open, and the usual soft limit would stop it at a few gigabytes."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, 10_240):  # macOS calls its hard limit infinite, and refuses that
        with suppress(ValueError, OSError):
            return resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
