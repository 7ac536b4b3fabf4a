"""What has to be read for a batch to be up to date. Planning compares stamps, and opens no data file."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.discovery import find_files, find_in_folder
from corpus_assets.ingest.identity import present_files
from corpus_assets.ingest.locations import is_url
from corpus_assets.ingest.names import format_of, settings_for
from corpus_assets.ingest.settings import READER_FILE, checked, with_reader_file
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import Batch, InputFile, Pack, RawShard
from corpus_assets.store.files import fingerprint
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


class Reading(NamedTuple):
    """What came of a plan."""

    packs: tuple[Pack, ...]
    read: Sequence[str] = ()
    failed: Sequence[InputFile] = ()
    receipts: Sequence[Path] = ()  # to delete once the manifest is saved


def make_plan(folder: DataFolder, batch: Batch, paths: Sequence[str], changes: Mapping[str, Any]) -> Plan:
    inbox = folder.inbox / batch.source / batch.snapshot
    batch = with_reader_file(batch, inbox)
    settings = checked({**batch.reader, **changes})
    given = find_files(paths, settings.max_files, avoid=_own_folders(folder))
    dropped = find_in_folder(inbox, settings.max_files)
    present, named = present_files(folder, batch, given.files, dropped.files)

    missing = {shard.file for shard in batch.shards if not shard.file.exists()}
    lost = {m.name: m for pack in batch.packs if missing for m in members_of(pack, missing) if m.lost}
    if beyond_repair := lost.keys() - present.keys():
        raise lost_shard(lost[min(beyond_repair)])

    to_read, refused = _due(batch, present, settings, named, set(lost))
    skipped = sorted({*given.skipped, *dropped.skipped} - {str(inbox / READER_FILE)})
    return Plan(batch, settings, to_read, refused, named, missing, skipped, given.left_out + dropped.left_out)


def _due(
    batch: Batch, present: dict[str, InputFile], settings: ReaderSettings, named: set[str], lost: set[str]
) -> tuple[dict[str, InputFile], list[InputFile]]:
    """The files to read, and those that stay refused."""

    @cache
    def settings_key(format: str | None, encoding: str | None) -> str:
        return fingerprint(settings_for(format, settings.model_copy(update={"encoding": encoding})))[:16]

    stored, refused = ({file.name: file for file in files} for files in (batch.files, batch.refused))
    to_read, still_refused = {}, []
    for name, file in present.items():
        old, format = stored.get(name), format_of(name)
        key = settings_key(format, settings.encoding)
        # A file that was flawless UTF-8 would be read as UTF-8 again, whatever encoding is given now.
        is_utf8 = old and not old.unreadable and name not in named and _same(old, file, settings_key(format, None))
        # Whoever names a file that failed wants it tried again, unless its damage is to be passed over.
        retry = name in named and (is_url(file.location) or not settings.skip_damaged)
        if name in lost:
            is_due = True
        elif old and (is_utf8 or _same(old, file, key)):
            is_due = bool(old.damage and retry)
        elif _same(refused.get(name), file, key) and not retry and (old or not settings.skip_damaged):
            is_due = False
            still_refused.append(refused[name])
        else:
            is_due = True
        if is_due:
            to_read[name] = file.but(settings=key)
    return to_read, still_refused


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


def _same(known: InputFile | None, file: InputFile, settings: str) -> bool:
    return bool(known and (known.location, known.stamp, known.settings) == (file.location, file.stamp, settings))


def _own_folders(folder: DataFolder) -> set[str]:
    """`corpus-assets run .` must not read the data folder's own files."""
    own = (folder.inbox, folder.batches, folder.experiments, folder.cache, RAW_SHARDS, "dagster", "scratch")
    return {str(folder.root), *(str(folder.root / path) for path in own)}
