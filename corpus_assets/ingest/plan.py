"""What has to be read for a batch to be up to date. Planning compares stamps, and opens no data file."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.discovery import find_files, find_in_folder
from corpus_assets.ingest.locations import describe, from_stored, is_url, to_stored
from corpus_assets.ingest.names import format_of, settings_for
from corpus_assets.ingest.settings import READER_FILE, checked, with_reader_file
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import Batch, InputFile, Pack, RawShard
from corpus_assets.store.files import content_digest, fingerprint
from corpus_assets.store.folder import RAW_SHARDS, DataFolder

PACK_BYTES, PACK_FILES = 16 * 2**20, 5000


@dataclass(frozen=True)
class Member:
    """One file of a pack: as it is stored, as it is now if it has to be read, or both."""

    name: str
    found: InputFile | None = None
    stored: InputFile | None = None
    shards: tuple[RawShard, ...] = ()  # that hold the stored rows
    start: int = 0  # its first row in the first of them
    lost: Path | None = None  # one of them that is missing
    quota: int | None = None  # of documents, for a sample

    @property
    def size(self) -> int:
        return next(file.size for file in (self.found, self.stored) if file)


@dataclass(frozen=True)
class Plan:
    batch: Batch  # as stored, with its reader.yaml laid over it
    settings: ReaderSettings
    to_read: dict[str, InputFile]
    refused: list[InputFile]  # earlier, and unchanged since
    named: set[str]  # the files that this run's paths stand for
    missing: set[Path]  # shards
    skipped: list[str]
    left_out: int

    def regrouped(self) -> Iterator[Pack | list[Member]]:
        """In the order of their names: the packs that stay, and the members of each pack to be built."""
        names = sorted(self.to_read)
        run: list[Member] = []
        done = 0
        for pack in self.batch.packs:
            first = bisect_left(names, pack.files[0].name)
            end = bisect_left(names, pack.files[-1].name + "\0")
            run += [Member(name) for name in names[done:first]]
            if first == end:
                yield from self._split(run)
                yield pack
                run = []
            else:
                members = {member.name: member for member in members_of(pack, self.missing)}
                run += [members.get(name, Member(name)) for name in sorted({*members, *names[first:end]})]
            done = end
        yield from self._split(run + [Member(name) for name in names[done:]])

    def _split(self, run: list[Member]) -> Iterator[list[Member]]:
        members: list[Member] = []
        size = 0
        for member in (replace(member, found=self.to_read.get(member.name)) for member in run):
            if members and (size + member.size > PACK_BYTES or len(members) == PACK_FILES):
                yield members
                members, size = [], 0
            members.append(member)
            size += member.size
        if members:
            yield members


def make_plan(folder: DataFolder, batch: Batch, paths: Sequence[str], changes: Mapping[str, Any]) -> Plan:
    inbox = folder.inbox / batch.source / batch.snapshot
    batch = with_reader_file(batch, inbox)
    settings = checked({**batch.reader, **changes})
    given = find_files(paths, settings.max_files, avoid=_own_folders(folder))
    dropped = find_in_folder(inbox, settings.max_files)
    present, named = _present_files(folder.root, batch, given.files, dropped.files)

    missing = {shard.file for shard in batch.shards if not shard.file.exists()}
    lost = {m.name: m for pack in batch.packs if missing for m in members_of(pack, missing) if m.lost}
    for name in sorted(lost.keys() - present.keys()):
        raise lost_shard(lost[name])

    settings_key = cache(lambda format: fingerprint(settings_for(format, settings))[:16])
    stored, refused = ({file.name: file for file in files} for files in (batch.files, batch.refused))
    to_read, still_refused = {}, []
    for name, file in present.items():
        file = file.but(settings=settings_key(format_of(name)))
        old = stored.get(name)
        # Whoever names a file that failed wants it tried again, unless its damage is to be passed over.
        retry = name in named and (is_url(file.location) or not settings.skip_damaged)
        if name in lost:
            to_read[name] = file
        elif old and _same(old, file):
            to_read |= {name: file} if old.damage and retry else {}
        elif _same(refused.get(name), file) and not retry and (old or not settings.skip_damaged):
            still_refused.append(refused[name])
        else:
            to_read[name] = file
    skipped = sorted({*given.skipped, *dropped.skipped} - {str(inbox / READER_FILE)})
    return Plan(
        batch, settings, to_read, still_refused, named, missing, skipped, given.left_out + dropped.left_out
    )


def members_of(pack: Pack, missing: set[Path]) -> Iterator[Member]:
    """Where each stored file's rows are. A shard is a part of one file, or holds whole ones."""
    at = start = 0
    for file in pack.files:
        first, rows = at, start + file.rows
        while rows > pack.shards[at].rows:
            rows, at = rows - pack.shards[at].rows, at + 1
        shards = pack.shards[first : at + 1]
        lost = next((shard.file for shard in shards if shard.file in missing), None)
        yield Member(file.name, stored=file, shards=shards, start=start, lost=lost)
        at, start = (at + 1, 0) if rows == pack.shards[at].rows else (at, rows)


def lost_shard(member: Member) -> CorpusError:
    assert member.stored
    return CorpusError(
        f"The raw shard {member.lost} is missing, and {member.stored.location}, which it was made from, can "
        "no longer be read. Restore either one, or remove the batch with `corpus-assets drop`."
    )


def _same(known: InputFile | None, file: InputFile) -> bool:
    return bool(
        known and (known.location, known.stamp, known.settings) == (file.location, file.stamp, file.settings)
    )


def _own_folders(folder: DataFolder) -> set[str]:
    """`corpus-assets run .` must not read the data folder's own files."""
    own = (folder.inbox, folder.batches, folder.experiments, folder.cache, RAW_SHARDS, "dagster", "scratch")
    return {str(folder.root), *(str(folder.root / path) for path in own)}


def _present_files(
    root: Path, batch: Batch, given: list[InputFile], dropped: list[InputFile]
) -> tuple[dict[str, InputFile], set[str]]:
    """Every file that can be read now, by its name in the batch, and the names of the given ones."""
    stored = {file.name: file for file in batch.files if not file.damage}
    names = {from_stored(file.location, root): file.name for file in (*batch.refused, *batch.files)}
    present: dict[str, InputFile] = {}
    for known in (*batch.files, *batch.refused):
        location = from_stored(known.location, root)
        # A server is asked about a file only when the run names it.
        fresh = (
            InputFile(**known.model_dump(include={"name", "location", "stamp", "size"}))
            if is_url(location)
            else describe(location, known.name)
        )
        present |= {known.name: fresh} if fresh else {}

    new = [file for file in (*given, *dropped) if file.location not in names]
    real_names = {_real(file.location): name for name, file in present.items()} if new else {}
    gone = defaultdict(list)
    for name in stored.keys() - present.keys():
        gone[stored[name].stamp].append(stored[name])
    taken = {name: present.get(name, file).location for name, file in stored.items()}
    named = set()
    for number, file in enumerate((*given, *dropped)):
        if (name := names.get(file.location)) is not None:
            present[name] = file.but(name=name)
        elif (name := real_names.get(real := _real(file.location))) is None:
            same_name = [stored[file.name]] if file.name in stored and file.name not in present else []
            moved = (old for old in (*same_name, *gone[file.stamp]) if old.name not in present)
            name = next((old.name for old in moved if _is_copy(file, old)), None)
            if name is None and file.name in taken:
                raise CorpusError(
                    f"{batch.name} already has a file named {file.name}, from {taken[file.name]}. "
                    f"Put {file.location} in a batch of its own with --snapshot NAME, or rename it."
                )
            name = name or file.name
            present[name], real_names[real], taken[name] = file.but(name=name), name, file.location
        if number < len(given):
            named.add(name)
    return {name: file.but(location=to_stored(file.location, root)) for name, file in present.items()}, named


def _real(location: str) -> str:
    return location if is_url(location) else os.path.realpath(location)


def _is_copy(file: InputFile, old: InputFile) -> bool:
    return not is_url(file.location) and file.size == old.size and content_digest(file.location) == old.digest
