"""Decontamination over a whole corpus: match each shard once, then decide in SQL."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpus_assets.dedup.decontamination.index import build_index
from corpus_assets.dedup.decontamination.items import Items
from corpus_assets.dedup.decontamination.matching import store_matches
from corpus_assets.recipes.dedup import DecontaminateRecipe
from corpus_assets.store.arrays import save_arrays
from corpus_assets.store.corpus import Block, Corpus
from corpus_assets.store.database import query, scan
from corpus_assets.store.files import fingerprint
from corpus_assets.store.workers import Job

VERSION = 2
_SHOWN_IDS = 10
_REASONS = pa.array([["eval_sets"]], pa.large_list(pa.large_string()))


def remove_contaminated(
    job: Job, corpus: Corpus, items: Items, recipe: DecontaminateRecipe
) -> tuple[list[Block], list[Path], list[dict[str, Any]]]:
    """The blocks with their contaminated documents marked, the files of matches, and facts about each set."""
    index = build_index(items, recipe.ngram_size)
    content = fingerprint(items.texts, items.item_of_field, items.set_of_item, recipe.ngram_size, VERSION)
    matches = {shard.id: job.folder.derived("matches", shard.text_key, content) for shard in corpus.shards}
    if new := [shard for shard in corpus.shards if not matches[shard.id].exists()]:
        with job.folder.scratch() as scratch:
            index_file = save_arrays(scratch / "index.arrow", **index._asdict())
            scans = [(shard, index_file, matches[shard.id]) for shard in new]
            list(job.map("Matching evaluation items", store_matches, scans, size=sum(s.bytes for s in new)))

    tasks = [(block, [matches[s.id] for s in block.shards], recipe.min_overlap) for block in corpus.blocks]
    size = sum(file.stat().st_size for file in matches.values())
    blocks, is_found = [], np.zeros(len(items.texts), np.bool_)
    results = job.map("Judging matches", _judge, tasks, size=size)
    for block, (removed, fields) in zip(corpus.blocks, results, strict=True):
        blocks.append(_revised(job, block, removed, items))
        is_found[fields] = True
    return blocks, list(matches.values()), _describe_sets(items, is_found, index.field_sizes > 0)


def _judge(block: Block, matches: list[Path], min_overlap: float) -> tuple[pa.Table, np.ndarray]:
    """The block's contaminated documents with the field that each holds most of, and all the fields found."""
    decisions = block.read_decisions("shard, row, fate").append_column("place", [np.arange(block.rows)])
    found = f"FROM {scan(matches)} JOIN decisions USING (shard, row) WHERE fate IS NULL AND overlap >= $least"
    removed = query(
        f"""
        SELECT place, max(overlap) AS overlap, arg_min(field, (-overlap, field)) AS field
        {found} GROUP BY place ORDER BY place
        """,
        decisions=decisions,
        least=min_overlap,
    )
    fields = query(f"SELECT DISTINCT field {found}", decisions=decisions, least=min_overlap)
    return removed, fields["field"].to_numpy()


def _revised(job: Job, block: Block, removed: pa.Table, items: Items) -> Block:
    details = [items.describe(field) for field in removed["field"].to_pylist()]
    verdicts = fingerprint(removed.to_pydict(), details)
    return block.revised(
        job.folder.derived("contaminated", block.decisions, verdicts, VERSION),
        removed["place"].to_numpy(),
        fate=pa.repeat(pa.scalar("contaminated", pa.large_string()), len(removed)),
        reasons=_REASONS.take(np.zeros(len(removed), np.int8)),
        similarity=removed["overlap"].to_numpy(),
        detail=details,
    )


def _describe_sets(items: Items, is_found: np.ndarray, is_protected: np.ndarray) -> list[dict[str, Any]]:
    found, protected = (
        np.bincount(items.item_of_field, of_fields, len(items.ids)) > 0 for of_fields in (is_found, is_protected)
    )
    sets = []
    for number, name in enumerate(items.set_names):
        own = np.equal(items.set_of_item, number)
        unprotected = np.flatnonzero(own & ~protected)
        sets.append(
            {
                "name": name,
                "items": int(own.sum()),
                "found": int(found[own].sum()),
                "unprotected": len(unprotected),
                "unprotected_ids": [items.ids[item] for item in unprotected[:_SHOWN_IDS]],
            }
        )
    return sets
