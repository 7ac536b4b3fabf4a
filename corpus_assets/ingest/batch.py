"""Bringing a batch up to date with its files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.fields import listed
from corpus_assets.ingest.locations import from_stored
from corpus_assets.ingest.names import SUPPORTED, format_of, settings_for
from corpus_assets.ingest.plan import Plan, Reading, make_plan
from corpus_assets.ingest.reuse import record_reuse
from corpus_assets.ingest.settings import checked, recorded
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import Batch, InputFile, load_batch
from corpus_assets.store.workers import Job

_MOST_NAMED = 10


@dataclass(frozen=True)
class Ingested:
    batch: Batch
    read: tuple[str, ...]  # the names of the files that this run read
    skipped: tuple[str, ...]  # the locations of strays
    warnings: tuple[str, ...]


def ingest(
    job: Job,
    source: str,
    snapshot: str,
    paths: Sequence[str] = (),
    changes: Mapping[str, Any] = {},
    limit: int | None = None,
) -> Ingested:
    """Store what is new or changed among the paths, the batch's inbox and the files that it knows.

    `changes` are reader settings. A damaged file raises `CorpusError`, after the good ones are stored.
    """
    folder = job.folder
    manifest = folder.batch_manifest(source, snapshot)
    with folder.lock("batch", source, snapshot):
        saved = load_batch(folder, source, snapshot)
        before = saved or Batch(source=source, snapshot=snapshot)
        plan = make_plan(folder, before, paths, changes)
        if not saved and not plan.to_read:
            inbox = folder.inbox / source / snapshot
            raise CorpusError(f"{inbox} has no file to read. The formats are {SUPPORTED}.")
        reading, reused = Reading(before.packs), record_reuse(folder, before, plan.to_read.values())
        if plan.to_read:
            # The readers and kernels take a second to import, which a run with nothing new is spared.
            from corpus_assets.ingest.tasks import read_packs

            reading = read_packs(job, plan, limit)
        settings_work = _settings_work(checked(before.reader), plan.settings, reading)
        batch = _updated(plan, reading, settings_work)
        if batch != saved:
            batch.save(manifest, folder.root)
        for receipt in reading.receipts:
            receipt.unlink(missing_ok=True)

    # A file that this run neither names nor finds changed need not suit settings meant for another.
    known = {(file.name, file.stamp) for file in (*before.files, *before.refused)}
    fatal = [f for f in reading.failed if f.name in plan.named or (f.name, f.stamp) not in known or not settings_work]
    if fatal and not plan.settings.skip_damaged:
        raise CorpusError(_refusal(fatal, batch, folder.root))
    return Ingested(batch, tuple(reading.read), tuple(plan.skipped), tuple(_warnings(batch, plan, reused)))


def _settings_work(earlier: ReaderSettings, settings: ReaderSettings, reading: Reading) -> bool:
    """False if a change of settings failed on every file that it applies to."""

    def applies_to(names: Sequence[str]) -> bool:
        formats = set(map(format_of, names))
        return any(settings_for(format, settings) != settings_for(format, earlier) for format in formats)

    return applies_to(reading.read) or not applies_to([file.name for file in reading.failed])


def _updated(plan: Plan, reading: Reading, settings_work: bool) -> Batch:
    """Settings that failed are not recorded, so that they cannot spoil the next run."""
    skip = plan.settings.skip_damaged
    passed_over = {file.name for pack in reading.packs for file in pack.files if file.damage and skip}
    refused = [*plan.refused, *(file for file in reading.failed if file.name not in passed_over)]
    settings = plan.settings if settings_work else checked(plan.batch.reader | {"skip_damaged": skip})
    return plan.batch.but(
        packs=reading.packs, reader=recorded(settings), refused=tuple(sorted(refused, key=lambda f: f.name))
    )


def _refusal(files: list[InputFile], batch: Batch, root: Path) -> str:
    lines = [f"Cannot read {from_stored(f.location, root)}: {f.damage}." for f in files[:_MOST_NAMED]]
    if len(files) > _MOST_NAMED:
        lines.append(f"{len(files) - _MOST_NAMED:,} more files cannot be read either.")
    kept = "Everything else is stored. " * bool(batch.packs)
    return "\n".join([*lines, f"{kept}To go on without a damaged file, use --skip-damaged."])


def _warnings(batch: Batch, plan: Plan, reused: Sequence[str]) -> Iterator[str]:
    stored = {file.name for file in batch.files}
    faults = [f"{file.name} was skipped: {file.damage}" for file in batch.files if file.damage]
    faults += [
        f"{file.name} {'stays as it was stored' if file.name in stored else 'is left out'}: {file.damage}"
        for file in batch.refused
    ]
    faults += [
        f"{file.name} has unreadable records, {file.unreadable:,} of {file.rows:,}. "
        f"In record {file.first_error[0]}, {file.first_error[1]}"
        for file in batch.files
        if file.first_error and not file.damage
    ]
    yield from (f"{batch.name}: {fault}." for fault in faults[:_MOST_NAMED])
    if (more := len(faults) - _MOST_NAMED) > 0:
        yield f"{batch.name}: {more:,} more files are damaged or have unreadable records."
    earlier = {file.name: file for file in plan.batch.files if not file.damage}
    if replaced := [file for file in batch.files if earlier.get(file.name, file).digest != file.digest]:
        old, new = sum(earlier[file.name].rows for file in replaced), sum(file.rows for file in replaced)
        names = listed((file.name for file in replaced), _MOST_NAMED)
        yield f"{batch.name}: {names} changed, so {new:,} records replace the {old:,} that were stored."
    if reused:
        yield (
            f"{batch.name}: another batch holds an earlier {listed(reused, _MOST_NAMED)} from the same place, and "
            "keeps it. From now on, what lies there is read only when a run names it."
        )
    if plan.skipped:
        names = listed((Path(location).name for location in plan.skipped), _MOST_NAMED)
        yield f"{batch.name}: skipped as not input: {names}."
    if plan.left_out:
        yield f"{batch.name}: max_files leaves out {plan.left_out:,} files."
