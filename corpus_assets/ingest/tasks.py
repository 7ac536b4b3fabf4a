"""Spreading a plan's reading over the workers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

from corpus_assets.ingest.contents import FileReader
from corpus_assets.ingest.locations import is_url
from corpus_assets.ingest.packs import Outcome, build_pack
from corpus_assets.ingest.plan import Member, Plan, Reading
from corpus_assets.ingest.rows import Tally
from corpus_assets.ingest.sampling import quotas
from corpus_assets.ingest.shards import VERSION, ShardStore
from corpus_assets.store.batches import InputFile, Pack
from corpus_assets.store.files import DamagedManifest
from corpus_assets.store.workers import Job

LABEL = "Reading"
STRIPE_BYTES = 24 * 2**20  # of a file as it lies, for each worker that joins in
# Each of them unpacks the whole file, which is a tenth of the work, so more would gain little.
MOST_STRIPES = 8
_UNPACKED = 3  # about how much larger compressed text gets


def read_packs(job: Job, plan: Plan, limit: int | None) -> Reading:
    store = ShardStore(job.folder, plan.batch.source, plan.batch.snapshot)
    reader = FileReader(store, plan.settings, job.scratch)
    shares: dict[str, int] = {}
    if limit:
        task = (list(plan.to_read.values()), limit, plan.settings, job.folder.root)
        [shares] = job.map(LABEL, quotas, [task], size=0)
        plan = replace(plan, to_read={name: plan.to_read[name] for name in shares})
    groups = list(plan.regrouped())
    work = [group for group in groups if isinstance(group, list)]
    if limit:
        work = [[replace(member, quota=shares.get(member.name)) for member in members] for members in work]
    size = 0 if limit else sum(file.size for file in plan.to_read.values())
    striped = _read_in_stripes(job, reader, [members[0] for members in work if len(members) == 1], size)
    work = [[striped.get(member.name, member) for member in members] for members in work]

    receipts = [_receipt(store, members) for members in work]
    tasks = [(reader, members, receipt) for members, receipt in zip(work, receipts, strict=True)]
    outcomes = list(job.map(LABEL, _build_once, tasks, size=size * _UNPACKED))
    built = iter(outcomes)
    packs = (group if isinstance(group, Pack) else next(built).pack for group in groups)
    return Reading(
        packs=tuple(pack for pack in packs if pack.files),
        read=sorted([*striped, *(name for outcome in outcomes for name in outcome.read)]),
        failed=[file for outcome in outcomes for file in outcome.failed],
        receipts=receipts,
    )


def _receipt(store: ShardStore, members: Sequence[Member]) -> Path:
    inputs = [(member.found, member.stored, member.quota) for member in members]
    return store.folder.derived("packs", VERSION, store.source, store.snapshot, inputs, suffix=".json")


def _build_once(reader: FileReader, members: Sequence[Member], receipt: Path) -> Outcome:
    """A finished pack leaves a receipt, so that the run after a crash need not fetch or open its files."""
    root = reader.store.folder.root
    with suppress(DamagedManifest):
        outcome = Outcome.load(receipt, root)
        if outcome and not outcome.failed and all(shard.file.exists() for shard in outcome.pack.shards):
            return outcome
    outcome = build_pack(reader, members)
    outcome.save(receipt, root)
    return outcome


def _read_in_stripes(job: Job, reader: FileReader, members: list[Member], total: int) -> dict[str, Member]:
    """Share out the shards of files that would keep one worker busy while the others wait."""
    stripes: list[tuple[InputFile, int]] = []
    for member in members:
        file, old = member.found, member.stored
        if not file or not total or is_url(file.location):
            continue
        only_touched = old and (old.size, old.settings) == (file.size, file.settings)
        count = min(round(job.workers * file.size / total), file.size // STRIPE_BYTES, MOST_STRIPES)
        stripes += [(file, count)] if count > 1 and not only_touched else []
    tasks = [(reader, file, stripe, count) for file, count in stripes for stripe in range(count)]
    results = iter(list(job.map(LABEL, FileReader.read_stripe, tasks, size=total * _UNPACKED)))
    done = {}
    for file, count in stripes:
        parts = [part for part in islice(results, count) if part]
        tally = sum((part.tally for part in parts), Tally())
        agree = len(parts) == count and len({part.file.digest for part in parts}) == 1
        if agree and tally.rows > tally.unreadable:
            shards = filter(None, chain(*zip_longest(*(part.shards for part in parts))))
            done[file.name] = Member(file.name, stored=parts[0].file.but(**vars(tally)), shards=tuple(shards))
    return done
