"""Paths that have given different files to different batches, as when each snapshot is downloaded to one place.

What lies at such a path is no new version of a stored file, so it is read only when a run names it.
"""

from collections.abc import Collection, Iterable
from pathlib import Path

from corpus_assets.ingest.locations import from_stored, is_copy, is_url, target_of
from corpus_assets.ingest.names import base_name
from corpus_assets.store.batches import Batch, InputFile, stored_batches
from corpus_assets.store.files import Manifest
from corpus_assets.store.folder import DataFolder


class _Reused(Manifest):
    paths: tuple[str, ...] = ()  # with links resolved


def reused_paths(folder: DataFolder) -> Collection[str]:
    return set((_Reused.load(_manifest(folder), folder.root) or _Reused()).paths)


def record_reuse(folder: DataFolder, batch: Batch, files: Iterable[InputFile]) -> list[str]:
    """Before a batch reads files from places new to it, protect what others read there. Returns the names."""
    known = {file.location for file in (*batch.files, *batch.refused)}
    located = (f.but(location=from_stored(f.location, folder.root)) for f in files if f.location not in known)
    if not (new := {target_of(file.location): file for file in located if not is_url(file.location)}):
        return []
    names = {base_name(file.location) for file in new.values()}  # resolving every stored path would be slow
    reused = set()
    for old in (file for other in stored_batches(folder) for file in other.files if base_name(file.location) in names):
        path = target_of(from_stored(old.location, folder.root))
        if path in new and not old.damage and new[path].stamp != old.stamp and not is_copy(new[path], old):
            reused.add(path)
    if reused:
        with folder.lock("reused-paths"):
            _Reused(paths=tuple(sorted({*reused, *reused_paths(folder)}))).save(_manifest(folder), folder.root)
    return sorted(new[path].name for path in reused)


def _manifest(folder: DataFolder) -> Path:
    return folder.batches / "reused-paths.json"
