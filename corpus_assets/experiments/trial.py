"""Trying a recipe on a sample of new input, in a folder that is then thrown away."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.pipeline import run_stages
from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.upkeep import waiting_batches
from corpus_assets.ingest.batch import ingest
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.batches import load_batch
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job

# What these say of a whole corpus cannot hold for a sample of some of its sources.
_FOR_A_SAMPLE = {"filter": {"batches": None}, "mix": {"weights": None, "total": None}}


@contextmanager
def trial(
    home: DataFolder,
    recipe: Recipe,
    batches: Mapping[str, Sequence[str]],
    reader: Mapping[str, Any],
    size: int,
) -> Iterator[Experiment]:
    """`size` documents are shared among the named batches, or else among those waiting under raw/."""
    batches = batches or {name: [] for name in waiting_batches(home) if (home.inbox / name).is_dir()}
    if not batches:
        raise CorpusError("--sample tries new input, and there is none. Name a PATH.")
    with tempfile.TemporaryDirectory() as root, start_job(DataFolder.at(root), workers=1) as job:
        warnings: list[str] = []
        for number, (name, paths) in enumerate(batches.items()):
            source, snapshot = name.split("/")
            if not paths:
                (job.folder.inbox / source).mkdir(parents=True, exist_ok=True)
                (job.folder.inbox / name).symlink_to(home.inbox / name)
            known = load_batch(home, source, snapshot)
            if share := -(-size // (len(batches) - number)):
                read = ingest(job, source, snapshot, paths, {**(known.reader if known else {}), **reader}, share)
                size -= sum(shard.rows for shard in read.batch.shards)
                warnings += read.warnings
        results = run_stages(job, recipe.overlaid(_FOR_A_SAMPLE))
        yield Experiment(job.folder, "sample", results.but(raw=results.raw.but(warnings=tuple(warnings))))
