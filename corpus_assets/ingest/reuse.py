"""Paths that have given different files to different batches, as when each snapshot is downloaded to one place.

What lies at such a path is no new version of a stored file, so it is read only when a run names it.
"""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from corpus_assets.ingest.locations import from_stored, is_url
from corpus_assets.ingest.names import base_name
from corpus_assets.store.batches import Batch, InputFile, stored_batches
from corpus_assets.store.files import Manifest, content_digest
from corpus_assets.store.folder import DataFolder


class _Reused(Manifest):
    paths: tuple[str, ...] = ()  # with links resolved


def reused_paths(folder: DataFolder) -> Collection[str]:
    return set((_Reused.load(_manifest(folder), folder.root) or _Reused()).paths)


def record_reuse(folder: DataFolder, batch: Batch, files: Iterable[InputFile]) -> list[str]:
    """Before a batch reads files from places new to it, protect what others read there. Returns the names."""
    known = {file.location for file in (*batch.files, *batch.refused)}
    new = {_real(f, folder): f for f in files if f.location not in known and not is_url(f.location)}
    if not new:
        return []
    names = {base_name(file.location) for file in new.values()}  # resolving every stored path would be slow
    others = (old for other in stored_batches(folder) for old in other.files if base_name(old.location) in names)
    reused = {
        path
        for old in others
        if (path := _real(old, folder)) in new and not old.damage and _differs(path, new[path], old)
    }
    if reused:
        with folder.lock("reused-paths"):
            _Reused(paths=tuple(sorted({*reused, *reused_paths(folder)}))).save(_manifest(folder), folder.root)
    return sorted(new[path].name for path in reused)


def _differs(path: str, file: InputFile, old: InputFile) -> bool:
    return file.stamp != old.stamp and (file.size != old.size or content_digest(path) != old.digest)


def _real(file: InputFile, folder: DataFolder) -> str:
    return os.path.realpath(from_stored(file.location, folder.root))


def _manifest(folder: DataFolder) -> Path:
    return folder.batches / "reused-paths.json"
