"""Bringing a batch up to date with its files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.fields import listed
from corpus_assets.ingest.locations import from_stored
from corpus_assets.ingest.names import SUPPORTED, format_of, settings_for
from corpus_assets.ingest.pending import Pending, misplaced_files, pending_batches
from corpus_assets.ingest.plan import Plan, make_plan
from corpus_assets.ingest.settings import checked, recorded
from corpus_assets.store.batches import Batch, InputFile, load_batch
from corpus_assets.store.workers import Job

__all__ = ["Ingested", "Pending", "ingest", "misplaced_files", "pending_batches"]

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
        before = load_batch(folder, source, snapshot)
        plan = make_plan(folder, before or Batch(source=source, snapshot=snapshot), paths, changes)
        if not before and not plan.to_read:
            inbox = folder.inbox / source / snapshot
            raise CorpusError(f"{inbox} has no file to read. The formats are {SUPPORTED}.")
        packs, read, failed, receipts = plan.batch.packs, list[str](), list[InputFile](), list[Path]()
        if plan.to_read:
            from corpus_assets.ingest.tasks import read_packs

            packs, read, failed, receipts = read_packs(job, plan, limit)

        settings_work = _settings_work(plan, read, failed)
        harmless = {"skip_damaged": plan.settings.skip_damaged}
        passed_over = {file.name for pack in packs for file in pack.files if file.damage}
        refused = [file for file in failed if not (plan.settings.skip_damaged and file.name in passed_over)]
        batch = plan.batch.but(
            packs=packs,
            reader=recorded(plan.settings if settings_work else checked(plan.batch.reader | harmless)),
            refused=tuple(sorted([*plan.refused, *refused], key=lambda file: file.name)),
        )
        if batch != before:
            batch.save(manifest, folder.root)
        for receipt in receipts:
            receipt.unlink(missing_ok=True)

    stamps = {file.name: file.stamp for file in batch.files if not file.damage}
    # Settings meant for a new file need not suit an old one, whose documents simply stay.
    fatal = [f for f in refused if f.name in plan.named or stamps.get(f.name) != f.stamp or not settings_work]
    if fatal and not plan.settings.skip_damaged:
        raise CorpusError(_refusal(fatal, batch, folder.root))
    return Ingested(batch, tuple(read), tuple(plan.skipped), tuple(_warnings(batch, plan)))


def _settings_work(plan: Plan, read: list[str], failed: list[InputFile]) -> bool:
    """False if the run's own changes failed on every file that they apply to. Then they are not recorded."""
    earlier = checked(plan.batch.reader)

    def apply_to(names: list[str]) -> bool:
        formats = set(map(format_of, names))
        return any(settings_for(format, plan.settings) != settings_for(format, earlier) for format in formats)

    return apply_to(read) or not apply_to([file.name for file in failed])


def _refusal(files: list[InputFile], batch: Batch, root: Path) -> str:
    lines = [f"Cannot read {from_stored(f.location, root)}: {f.damage}." for f in files[:_MOST_NAMED]]
    if len(files) > _MOST_NAMED:
        lines.append(f"{len(files) - _MOST_NAMED:,} more files cannot be read either.")
    kept = "Everything else is stored. " * bool(batch.packs)
    return "\n".join([*lines, f"{kept}To go on without a damaged file, use --skip-damaged."])


def _warnings(batch: Batch, plan: Plan) -> Iterator[str]:
    stored = {file.name for file in batch.files}
    faults = [f"{file.name} was skipped: {file.damage}" for file in batch.files if file.damage]
    faults += [
        f"{file.name} {'stays as it was stored' if file.name in stored else 'is left out'}: {file.damage}"
        for file in batch.refused
    ]
    faults += [
        f"{file.unreadable:,} of {file.rows:,} records in {file.name} are unreadable. The first: {file.first_error}"
        for file in batch.files
        if file.unreadable and not file.damage
    ]
    yield from (f"{batch.name}: {fault}." for fault in faults[:_MOST_NAMED])
    if len(faults) > _MOST_NAMED:
        yield f"{batch.name}: {len(faults) - _MOST_NAMED:,} more files are damaged or have unreadable records."
    if plan.skipped:
        names = listed((Path(location).name for location in plan.skipped), _MOST_NAMED)
        yield f"{batch.name}: skipped as not input: {names}."
    if plan.left_out:
        yield f"{batch.name}: max_files is {plan.settings.max_files}, which leaves out {plan.left_out:,} more."
