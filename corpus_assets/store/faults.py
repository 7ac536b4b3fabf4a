"""Turning what goes wrong with the machine into a message, and clearing away what is corrupt."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from corpus_assets.errors import CorpusError, Fault
from corpus_assets.store.database import query, scan
from corpus_assets.store.folder import RAW_SHARDS, DataFolder

_DISK_FULL = ("No space left on device", "Disk quota exceeded", "File too large", "database or disk is full")
_STORED_FILE = r"/[0-9a-f]{32}\.duckdb"
_CORRUPT = ("Corrupt database", "not a valid DuckDB", "Could not read enough bytes", "Serialization Error")


class CorruptCache(Fault):
    """Derived files were missing or corrupt. They are gone now, so another run makes them again."""


@contextmanager
def faults_explained(folder: DataFolder) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise Fault("A step ran out of memory. Raise --memory. Finished shards are kept.") from error
    except CorpusError:
        raise
    except Exception as error:  # of any kind, as the run history's database may be the first to meet a full disk
        if _is_disk_full(folder, error):
            raise Fault(
                "The disk is full. Earlier results and finished shards are kept: free some space, "
                "with `corpus-assets gc` for one, and run again."
            ) from error
        if "Too many open files" in str(error):
            raise Fault("A query opens every shard's files, which is more than allowed. Raise `ulimit -Hn`.") from error
        if missing := re.search(f'No files found that match the pattern "(.*{_STORED_FILE})"', str(error)):
            raise CorruptCache(f"{missing[1]} is missing. `corpus-assets run` makes it again.") from error
        if _tells_of_corruption(error):
            _set_aside_corrupt_files(folder, error)
        raise


def _is_disk_full(folder: DataFolder, error: Exception) -> bool:
    if "disk I/O error" in str(error):  # all that SQLite says when it cannot make its side files
        return shutil.disk_usage(folder.root).free < 2**26
    return any(sign in str(error) for sign in _DISK_FULL)


def _set_aside_corrupt_files(folder: DataFolder, error: Exception) -> None:
    stored = [path for path in (*folder.derived_files(), *folder.raw_shards()) if path.suffix == ".duckdb"]
    # DuckDB names a file that it cannot open, but not one with a bad block. Its neighbours may be bad too.
    places = {path.parent for path in stored if path.name in str(error)}
    corrupt = [path for path in stored if (path.parent in places or not places) and _is_corrupt(path)]
    for path in corrupt:
        path.replace(path.with_suffix(".corrupt"))
    if raw := [path for path in corrupt if path.parent.name == RAW_SHARDS]:
        raise Fault(
            f"The raw shard {raw[0]} is corrupt, and was set aside. Run again to rebuild it "
            "from its input files, or restore it from a backup."
        ) from error
    if corrupt:
        raise CorruptCache(f"{corrupt[0]} is corrupt. `corpus-assets run` makes it again.") from error


def _tells_of_corruption(error: Exception) -> bool:
    return any(sign in str(error) for sign in _CORRUPT)


def _is_corrupt(path: Path) -> bool:
    try:
        query(f"SELECT max(hash(COLUMNS(*))) FROM {scan(path)}")
    except duckdb.Error as error:
        return _tells_of_corruption(error)
    return False
