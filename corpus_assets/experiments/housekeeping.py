"""Dropping experiments and batches, and freeing files that nothing refers to."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import duckdb

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.pipeline import cached_result
from corpus_assets.experiments.published import load_results, withdraw
from corpus_assets.experiments.record import experiment_names
from corpus_assets.store.batches import DEMO_SNAPSHOT, Batch, stored_batches
from corpus_assets.store.database import query, scan
from corpus_assets.store.files import UNFINISHED
from corpus_assets.store.folder import RAW_SHARDS, DataFolder


def drop_experiment(folder: DataFolder, name: str) -> None:
    withdraw(folder, name)
    shutil.rmtree(folder.experiment(name))


def readers_of(folder: DataFolder, batch: Batch) -> list[str]:
    """The experiments whose results hold a batch's documents."""
    results = {name: load_results(folder, name) for name in experiment_names(folder)}
    return [name for name, found in results.items() if found and batch.name in found.raw.batches]


def drop_batch(folder: DataFolder, batch: Batch) -> None:
    """Remove a batch, and the results that hold its text. Recipes and input files stay."""
    for name in readers_of(folder, batch):
        withdraw(folder, name)
    manifest = folder.batch_manifest(batch.source, batch.snapshot)
    superseded = [path for path in _unlisted_shards(folder) if _batch_of(path) == batch.name]
    manifest.unlink(missing_ok=True)
    _delete([*(shard.file for shard in batch.shards), *superseded])


def retire_demo(folder: DataFolder) -> None:
    """The demo never mixes into real data."""
    with folder.lock("demo"):
        batches = list(stored_batches(folder))
        if any(batch.shards for batch in batches if batch.snapshot != DEMO_SNAPSHOT):
            for batch in batches:
                if batch.snapshot == DEMO_SNAPSHOT:
                    drop_batch(folder, batch)


def collect_garbage(folder: DataFolder) -> tuple[int, int]:
    """Wait for running jobs, delete what no batch or experiment refers to, and return the files and bytes."""
    if not folder.batches.is_dir():
        raise CorpusError(f"{folder.root} is not a data folder: it has no batches.")
    with folder.lock("store"):
        folder.sweep_scratch()
        needed: set[Path] = set()
        for name in experiment_names(folder):
            if results := load_results(folder, name):
                needed |= results.stored_files()
                needed |= {cached_result(folder, corpus.key) for corpus in results.stages.values()}
        # A raw shard goes only if its batch lives on without it, as after an input file changed.
        living = {batch.name for batch in stored_batches(folder)}
        superseded = [path for path in _unlisted_shards(folder) if _batch_of(path) in living]
        # A tokenizer stays, as a later download under the same name might be another revision.
        derived = [path for path in folder.derived_files() if path.parent.name != "tokenizers"]
        places = (folder.root / RAW_SHARDS, folder.cache, folder.batches, folder.experiments)
        unfinished = [path for place in places for path in place.rglob(f".{'?' * 32}{UNFINISHED}")]
        return _delete({*superseded, *derived, *unfinished} - needed)


def _unlisted_shards(folder: DataFolder) -> set[Path]:
    listed = {shard.file for batch in stored_batches(folder) for shard in batch.shards}
    return set(folder.raw_shards()) - listed


def _batch_of(shard: Path) -> str | None:
    try:
        return query(f"SELECT source || '/' || snapshot AS name FROM {scan(shard)} LIMIT 1")["name"][0].as_py()
    except duckdb.Error:
        return None


def _delete(paths: Iterable[Path]) -> tuple[int, int]:
    sizes = {path: path.stat().st_size for path in paths if path.is_file()}
    for path in sizes:
        path.unlink()
    return len(sizes), sum(sizes.values())
