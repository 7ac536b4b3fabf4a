"""Which batches have something new to read. A sensor asks often, so this only looks at names and stamps."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.locations import from_stored, is_url
from corpus_assets.ingest.names import UNFINISHED_DOWNLOADS, format_of, is_hidden, is_sidecar
from corpus_assets.ingest.plan import make_plan
from corpus_assets.store.batches import Batch, corpus_order, load_batch
from corpus_assets.store.files import fingerprint
from corpus_assets.store.folder import DataFolder, checked_name, is_name

# A download that has not grown for this long was given up, and holds its batch back no longer.
ABANDONED_SECONDS = 3600


class Pending(NamedTuple):
    source: str
    snapshot: str
    fingerprint: str  # of what is waiting
    arriving: bool


def pending_batches(folder: DataFolder, quiet_seconds: float = 0) -> list[Pending]:
    """The batches that `ingest` would change or refuse, in corpus order.

    One is still arriving while it has an unfinished download, or a file changed within `quiet_seconds`.
    """
    names = {(path.parent.name, path.stem) for path in folder.batches.glob("*/*.json")}
    names |= {(path.parent.name, path.name) for path in folder.inbox.glob("*/*/")}
    valid = sorted((name for name in names if all(map(is_name, name))), key=lambda name: corpus_order(*name))
    return list(filter(None, (_pending(folder, *name, quiet_seconds) for name in valid)))


def misplaced_files(folder: DataFolder) -> list[str]:
    """A warning for each thing in the inbox that belongs to no batch, and so would never be read."""
    warnings = []
    for path in sorted([*folder.inbox.glob("*"), *folder.inbox.glob("*/*")]):
        parts = path.relative_to(folder.inbox).parts
        if any(map(is_hidden, parts)) or not all(map(is_name, parts[:-1])):
            continue
        if path.is_dir():
            try:
                checked_name(path.name, "a source" if len(parts) == 1 else "a snapshot")
            except CorpusError as error:
                warnings.append(f"{path} is not read: {error}")
        elif not is_sidecar(path.name) or format_of(path.name) == "list":
            proper = folder.inbox.joinpath(*parts[:-1] or ["SOURCE"], "SNAPSHOT")
            warnings.append(f"{path} is not read. Move it into a folder {proper}, with names of your choice.")
    return warnings


def _pending(folder: DataFolder, source: str, snapshot: str, quiet_seconds: float) -> Pending | None:
    inbox = folder.inbox / source / snapshot
    outside: list[Path] = []
    try:
        batch = load_batch(folder, source, snapshot)
        plan = make_plan(folder, batch or Batch(source=source, snapshot=snapshot), (), {})
        if not plan.to_read and (not batch or plan.batch.reader_file == batch.reader_file):
            return None
        waiting: object = [
            list(plan.to_read.values()),
            plan.batch.reader_file,
            plan.batch.key,
            sorted(plan.missing),
        ]
        locations = (from_stored(file.location, folder.root) for file in plan.to_read.values())
        outside = [Path(location) for location in locations if not is_url(location)]
    except CorpusError as error:
        waiting = str(error)  # for a run to report, once
    paths = {*outside, *inbox.rglob("*")}
    return Pending(source, snapshot, fingerprint(waiting), any(_is_arriving(path, quiet_seconds) for path in paths))


def _is_arriving(path: Path, quiet_seconds: float) -> bool:
    quiet = max(quiet_seconds, ABANDONED_SECONDS) if path.name.endswith(UNFINISHED_DOWNLOADS) else quiet_seconds
    with suppress(OSError):
        # Copying can keep a file's modification time, but not the time when its entry changed.
        return quiet > 0 and time.time() - path.stat().st_ctime < quiet
    return False
