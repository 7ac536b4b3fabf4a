"""Passage dedup over a whole corpus."""

from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.dedup.passages import record
from corpus_assets.dedup.passages.cutting import Outcome, cut_shard, most_repeated
from corpus_assets.dedup.passages.minimums import minimums_of
from corpus_assets.dedup.passages.parts import divide, unpack
from corpus_assets.dedup.passages.search import find_repeats
from corpus_assets.recipes.dedup import PASSAGE_RULES
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Block, Corpus, Shard
from corpus_assets.store.workers import Job
from corpus_assets.text.buffers import Texts


def cut_passages(job: Job, corpus: Corpus, recipe: Recipe) -> tuple[list[Block], list[Path], dict[str, Any]]:
    """The blocks with their text cut, the files that record the cuts, and facts about them."""
    summary, keep_first = _Summary(), recipe.dedup.keep_first_copy
    with job.folder.scratch() as scratch:
        parts = divide(corpus, recipe, job.budget, scratch)
        if not parts:
            return list(corpus.blocks), [], summary.facts()
        parts_of = {shard: list(some) for shard, some in groupby(parts, lambda part: part.shard.id)}
        size = sum(part.bytes for part in parts)
        list(job.map("Unpacking", unpack, [(some,) for some in parts_of.values()], size=size))
        answers = find_repeats(job, parts, recipe.dedup)

        shards = [shard for shard in corpus.shards if shard.id in parts_of]
        minimums = {source: minimums_of(recipe.filter.for_source(source)) for source in corpus.sources}
        tasks = [(parts_of[s.id], answers, keep_first, minimums[s.source], job.folder) for s in shards]
        results = job.map("Cutting", cut_shard, tasks, size=size)
        blocks = []
        for block in corpus.blocks:
            cut = {shard.id: next(results) for shard in block.shards if shard.id in parts_of}
            blocks.append(_revised(job, block, cut))
            for shard, outcome in cut.values():
                summary.add(shard.source, outcome)
        shard_of_part = np.array([part.shard.id for part in parts])
        records = [(parts_of[shard.id], shard_of_part, job.folder) for shard in shards]
        stored = job.map("Recording cuts", record.store_cuts, records, size=size)
        files = [file for some in stored for file in some]
    return blocks, files, summary.facts()


def _revised(job: Job, block: Block, cut: dict[int, tuple[Shard, Outcome]]) -> Block:
    if not cut:
        return block
    shards = tuple(cut[shard.id][0] if shard.id in cut else shard for shard in block.shards)
    ends = dict(zip((s.id for s in shards), np.cumsum([s.rows for s in shards]), strict=True))
    places = [ends[s.id] - s.rows + outcome.changes["row"].to_numpy() for s, outcome in cut.values()]
    changes = pa.concat_tables(outcome.changes for _, outcome in cut.values())
    reasons = changes["reasons"].combine_chunks()
    lengths, names = pc.list_value_length(reasons), Texts.of(reasons.flatten()).data
    verdicts = record.digest(lengths.to_numpy(), names)
    return block.but(shards=shards).revised(
        job.folder.derived("after-cuts", block.decisions, [s.text_key for s in shards], verdicts, record.VERSION),
        np.concatenate(places),
        fate=pc.if_else(pc.greater(lengths, 0), "duplicate", None).cast(pa.large_string()),
        reasons=reasons,
        words=changes["words"].to_numpy(),
        bytes=changes["bytes"].to_numpy(),
    )


class _Summary:
    def __init__(self) -> None:
        self.by_source: dict[str, Any] = defaultdict(int)
        self.totals = Counter(bytes=0, documents_cut=0, documents_dropped=0)
        self.most_repeated: list[dict[str, Any]] = []

    def add(self, source: str, outcome: Outcome) -> None:
        dropped = np.count_nonzero(pc.list_value_length(outcome.changes["reasons"]))
        self.totals.update(bytes=outcome.bytes_cut, documents_cut=len(outcome.changes), documents_dropped=int(dropped))
        self.by_source[source] += outcome.by_rule
        self.most_repeated = most_repeated(self.most_repeated + outcome.most_repeated)

    def facts(self) -> dict[str, Any]:
        return dict(self.totals) | {
            "cuts": [
                {"rule": rule, "source": source, "cuts": int(counts[i, 0]), "bytes": int(counts[i, 1])}
                for i, rule in enumerate(PASSAGE_RULES)
                for source, counts in sorted(self.by_source.items())
                if counts[i, 0]
            ],
            "most_repeated": [
                {key: passage[key] for key in ("rule", "copies", "text")} for passage in self.most_repeated
            ],
        }
