"""Document dedup over a whole corpus: exact copies, then LSH families, then verification within each."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpus_assets.dedup import minhash, tasks
from corpus_assets.dedup.candidates import join_families, name_families
from corpus_assets.dedup.order import in_dedup_order, scope_of
from corpus_assets.dedup.tasks import Part
from corpus_assets.recipes.dedup import DedupRecipe
from corpus_assets.store.corpus import Block, Corpus
from corpus_assets.store.spill import on_disk
from corpus_assets.store.workers import Job

VERSION = 2
# Bytes to allow for a row of each shuffle. Digests are grouped by a hash table, which takes more room than a sort.
_DIGEST_ROW, _BAND_ROW, _CANDIDATE_ROW = 200, 48, 768
_LARGEST_CLUSTERS = 10
_REASONS = pa.array([["threshold"], ["exact"]], pa.large_list(pa.large_string()))


def remove_duplicates(job: Job, corpus: Corpus, recipe: DedupRecipe) -> tuple[list[Block], list[Path], dict[str, Any]]:
    """The blocks with their duplicates marked, the signature files, and facts about the clusters."""
    with job.folder.scratch() as scratch:
        search = _Search(job, corpus, recipe, scratch)
        search.sign()
        search.find_copies()
        cut_short = search.verify(search.find_families()) if recipe.threshold else 0
        blocks = list(search.record())
        recall = recipe.banding.recall(recipe.threshold) if recipe.banding and recipe.threshold else None
        facts = search.describe_clusters() | {"expected_recall": recall, "searches_cut_short": cut_short}
    return blocks, [part.signatures for part in search.parts], facts


class _Search:
    """What is known so far of each document, in arrays by rank that the system may page out."""

    def __init__(self, job: Job, corpus: Corpus, recipe: DedupRecipe, scratch: Path) -> None:
        self.job, self.corpus, self.recipe, self.scratch = job, corpus, recipe, scratch
        self.parts: list[Part] = []
        self.count = 0
        signed_as = recipe.banding and (recipe.shingle_size, recipe.banding.slots)
        for shard in in_dedup_order(corpus.shards, recipe):
            signatures = job.folder.derived("signatures", shard.text_key, signed_as, VERSION, suffix=".arrow")
            self.parts.append(Part(shard, self.count, scope_of(shard, recipe), signatures))
            self.count += shard.rows
        self.part_of = {part.shard.id: part for part in self.parts}
        self.first_ranks = np.array([part.first_rank for part in self.parts])
        self.shard_ids = np.array([part.shard.id for part in self.parts])

        rank_type = np.int32 if self.count < 2**31 else np.int64
        self.distinct = self._array("distinct", np.bool_, False)  # passed the filter, and is no exact copy
        self.originals = self._array("originals", rank_type, -1)
        self.twins = self._array("twins", rank_type, -1)
        self.survivors = self._array("survivors", rank_type, -1)
        self.similarities = self._array("similarities", np.float64, 1)
        self.cluster_sizes = self._array("cluster-sizes", rank_type, 1)
        for block in corpus.blocks:
            for shard, rows in block.survivors():
                self.distinct[self.part_of[shard.id].first_rank + rows] = True

    def sign(self) -> None:
        if unsigned := [part for part in self.parts if not part.signatures.exists()]:
            permutations = minhash.permutations(self.recipe.banding.slots) if self.recipe.banding else None
            work = [(part, self.recipe.shingle_size, permutations) for part in unsigned]
            list(self.job.map("Signing", tasks.store_signatures, work, size=sum(p.shard.bytes for p in unsigned)))

    def find_copies(self) -> None:
        work = [(part, self.distinct[part.ranks]) for part in self.parts]
        size = self.count * _DIGEST_ROW
        for copies, originals in self.job.shuffle(
            "Finding copies", tasks.scatter_digests, work, size, tasks.find_copies
        ):
            self.originals[copies], self.distinct[copies] = originals, False

    def find_families(self) -> np.ndarray:
        assert self.recipe.banding
        families = self._array("families", np.int64, -1)
        work = [(part, self.distinct[part.ranks], self.recipe) for part in self.parts]
        size = self.count * self.recipe.banding.bands * _BAND_ROW
        for links in self.job.shuffle(
            "Bucketing", tasks.scatter_bands, work, size, tasks.find_links, self.recipe.threshold
        ):
            join_families(families, links)
        name_families(families)
        return families

    def verify(self, families: np.ndarray) -> int:
        """Find the twins, and return how many survivors' searches were cut short."""
        shares = [(part, (families[part.ranks] >= 0).mean()) for part in self.parts]
        work = [(part, families[part.ranks], self.recipe) for part, share in shares if share]
        size = int(sum(share * (part.shard.bytes + _CANDIDATE_ROW * part.shard.rows) for part, share in shares))
        cut_short = 0
        for ranks, found in self.job.shuffle(
            "Verifying", tasks.scatter_candidates, work, size, tasks.verify_split, self.recipe
        ):
            removed = found.twins >= 0
            self.twins[ranks[removed]], self.survivors[ranks[removed]] = (
                found.twins[removed],
                found.survivors[removed],
            )
            self.similarities[ranks[removed]] = found.similarities[removed]
            cut_short += int((found.cut_short & ~removed).sum())
        return cut_short

    def record(self) -> Iterator[Block]:
        for block in self.corpus.blocks:
            ranks = self.part_of[block.shards[0].id].first_rank + np.arange(block.rows)
            places = np.flatnonzero((self.originals[ranks] >= 0) | (self.twins[ranks] >= 0))
            # An exact copy shares its original's twin, or has the original as its twin if that is kept.
            originals = np.where(self.originals[ranks] >= 0, self.originals[ranks], ranks)[places]
            is_exact = self.twins[originals] < 0
            np.add.at(self.cluster_sizes, np.where(is_exact, originals, self.survivors[originals]), 1)
            twin_shards, twin_rows = self._locate(np.where(is_exact, originals, self.twins[originals]))
            yield block.revised(
                self.job.folder.derived("duplicates", self.corpus.key, block.decisions, self.recipe, VERSION),
                places,
                fate=pa.repeat(pa.scalar("duplicate", pa.large_string()), len(places)),
                reasons=_REASONS.take(is_exact.astype(np.int8)),
                twin_shard=twin_shards,
                twin_row=twin_rows,
                similarity=self.similarities[originals],
            )

    def describe_clusters(self) -> dict[str, Any]:
        by_size: Counter[int] = Counter()
        largest: list[dict[str, int]] = []
        for part in self.parts:
            sizes = self.cluster_sizes[part.ranks]
            by_size.update(sizes[sizes > 1].tolist())
            rows = np.argsort(-sizes, kind="stable")[:_LARGEST_CLUSTERS].tolist()
            largest += [{"shard": part.shard.id, "row": row, "size": int(sizes[row])} for row in rows if sizes[row] > 1]
            largest = sorted(largest, key=lambda cluster: -cluster["size"])[:_LARGEST_CLUSTERS]
        return {"cluster_sizes": sorted(map(list, by_size.items())), "largest_clusters": largest}

    def _locate(self, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = np.searchsorted(self.first_ranks, ranks, side="right") - 1
        return self.shard_ids[parts], ranks - self.first_ranks[parts]

    def _array(self, name: str, dtype: type, initial: float) -> np.ndarray:
        array = on_disk(self.scratch / name, self.count, dtype)
        array.fill(initial)
        return array
