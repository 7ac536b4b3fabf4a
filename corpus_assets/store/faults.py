"""Turning what goes wrong with the machine into a message, and clearing away what is corrupt."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from corpus_assets.errors import Fault
from corpus_assets.store.database import connect, scan
from corpus_assets.store.folder import RAW_SHARDS, DataFolder

_DISK_FULL = ("No space left on device", "Disk quota exceeded", "File too large")
_MAY_BE_CORRUPTION = (
    duckdb.IOException,
    duckdb.SerializationException,
    duckdb.InternalException,
    duckdb.FatalException,
)


class CorruptCache(Fault):
    """Derived files were missing or corrupt. They are gone now, so another run makes them again."""


@contextmanager
def faults_explained(folder: DataFolder) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise Fault("A step ran out of memory. Raise --memory. Finished shards are kept.") from error
    except (OSError, duckdb.Error) as error:
        if getattr(error, "errno", None) == errno.ENOSPC or any(sign in str(error) for sign in _DISK_FULL):
            raise Fault(
                "The disk is full. Earlier results and finished shards are kept: free some space, "
                "with `corpus-assets gc` for one, and run again."
            ) from error
        if isinstance(error, _MAY_BE_CORRUPTION) or "orrupt" in str(error):
            _name_damaged_files(folder, error)
        raise


def _name_damaged_files(folder: DataFolder, error: Exception) -> None:
    stored = [*folder.cache.glob("*/*.duckdb"), *folder.root.glob(f"{RAW_SHARDS}/*.duckdb")]
    # DuckDB names a file that it cannot open, but not one with a bad block. Its neighbours may be bad too.
    places = {path.parent for path in stored if path.name in str(error)}
    suspects = [path for path in stored if path.parent in places or not places]
    damaged = [] if "No files found" in str(error) else [path for path in suspects if not _is_whole(path)]
    for path in damaged:
        path.replace(path.with_suffix(".corrupt"))
    if raw := [path for path in damaged if path.parent.name == RAW_SHARDS]:
        raise Fault(
            f"The raw shard {raw[0]} is corrupt, and was set aside. Run again to rebuild it "
            "from its input files, or restore it from a backup."
        ) from error
    if damaged or "No files found" in str(error):
        what = f"{damaged[0]} is corrupt" if damaged else f"A stored file is missing ({str(error).splitlines()[0]})"
        raise CorruptCache(f"{what}. `corpus-assets run` makes it again.") from error


def _is_whole(path: Path) -> bool:
    try:
        with connect() as connection:
            connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM {scan(path)}").fetchall()
    except duckdb.Error:
        return False
    return True
