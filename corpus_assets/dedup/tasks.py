"""The parts of document dedup that run on workers: one shard, or one split, at a time."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpus_assets.dedup import minhash
from corpus_assets.dedup.candidates import bands_and_sketches, bucket_links
from corpus_assets.dedup.exact import digests, first_copies
from corpus_assets.dedup.verification import Candidates, Matches, verify
from corpus_assets.recipes.dedup import DedupRecipe
from corpus_assets.store.arrays import load_arrays, save_arrays
from corpus_assets.store.corpus import Shard
from corpus_assets.store.spill import gather, on_disk, pieces, scatter
from corpus_assets.text.buffers import Texts, pack_rows, unpack_rows


class Part(NamedTuple):
    """A shard in dedup's order. A document's rank is its place in that order, counting every record."""

    shard: Shard
    first_rank: int
    scope: int
    signatures: Path

    @property
    def ranks(self) -> slice:
        return slice(self.first_rank, self.first_rank + self.shard.rows)


def store_signatures(part: Part, shingle_size: int, permutations: np.ndarray | None) -> None:
    """Digest and sign every document, whatever its verdict, so that a new threshold signs nothing again."""
    texts = Texts.of(part.shard.texts())
    arrays = {"digests": digests(texts)}
    if permutations is not None:
        originals = first_copies(pack_rows(arrays["digests"]))
        arrays["signatures"] = minhash.sign(texts, shingle_size, permutations, originals)
    save_arrays(part.signatures, **arrays)


def scatter_digests(part: Part, wanted: np.ndarray, splits: int, spill: Path) -> Path:
    found = load_arrays(part.signatures, "digests")["digests"][wanted]
    found[:, 0] += np.uint64(part.scope)
    rows = pa.table({"digest": pack_rows(found), "rank": part.first_rank + np.flatnonzero(wanted)})
    return scatter(spill, rows, found[:, 0] % splits, splits)


def find_copies(spills: list[Path], split: int) -> tuple[np.ndarray, np.ndarray]:
    """The ranks of exact copies, and of their originals."""
    rows = gather(spills, split)
    ranks = rows["rank"].to_numpy()
    originals = ranks[first_copies(rows["digest"].combine_chunks())]
    return ranks[originals != ranks], originals[originals != ranks]


def scatter_bands(part: Part, wanted: np.ndarray, recipe: DedupRecipe, splits: int, spill: Path) -> Path:
    rows, keys, sketches = _read_bands(part, wanted, recipe)
    row_of_key = np.repeat(np.arange(len(rows)), keys.shape[1])
    columns = {"key": keys.ravel(), "rank": (part.first_rank + rows)[row_of_key]}
    table = pa.table(columns | {"sketch": pack_rows(sketches).take(row_of_key)})
    return scatter(spill, table, keys.ravel() % splits, splits)


def find_links(spills: list[Path], split: int, threshold: float) -> np.ndarray:
    rows = gather(spills, split)
    sketches = unpack_rows(rows["sketch"], np.uint64, 2)
    return bucket_links(rows["key"].to_numpy(), rows["rank"].to_numpy(), sketches, threshold)


def scatter_candidates(part: Part, families: np.ndarray, recipe: DedupRecipe, splits: int, spill: Path) -> Path:
    rows, keys, sketches = _read_bands(part, families >= 0, recipe)
    sets = minhash.shingle_sets(Texts.of(part.shard.texts(rows)), recipe.shingle_size)
    table = pa.table(
        {
            "rank": part.first_rank + rows,
            "family": families[rows],
            "band_keys": pack_rows(keys),
            "sketch": pack_rows(sketches),
            "size": sets.ends - sets.starts,
            "shingles": pa.LargeListArray.from_arrays(np.append(0, sets.ends), sets.hashes),
        }
    )
    # Families are named by rank, and ranks can share a stride with the number of splits.
    return scatter(spill, table, families[rows] * 40_503 // 65_536 % splits, splits)


def verify_split(spills: list[Path], split: int, recipe: DedupRecipe) -> tuple[np.ndarray, Matches]:
    """The split's ranks, and their matches as ranks too."""
    assert recipe.banding and recipe.threshold
    rows = gather(spills, split, ["rank", "family", "band_keys", "sketch", "size"])
    sizes = rows["size"].to_numpy()
    ends = np.cumsum(sizes)
    # One family can outgrow memory, and cannot be split.
    hashes, filled = on_disk(spills[0].with_name(f"shingles-{split}"), int(sizes.sum()), np.uint64), 0
    for piece in pieces(spills, split, ["shingles"]):
        values = piece["shingles"].flatten().to_numpy()
        hashes[filled : filled + len(values)] = values
        filled += len(values)
    candidates = Candidates(
        families=rows["family"].to_numpy(),
        band_keys=unpack_rows(rows["band_keys"], np.uint64, recipe.banding.bands),
        sketches=unpack_rows(rows["sketch"], np.uint64, 2),
        sets=minhash.ShingleSets(hashes, ends - sizes, ends),
    )
    order = np.argsort(candidates.families, kind="stable")
    found = verify(candidates.take(order), recipe.threshold, recipe.linkage == "transitive")
    ranks = rows["rank"].to_numpy()[order]
    twins = np.where(found.twins < 0, -1, ranks[found.twins])
    return ranks, found._replace(twins=twins, survivors=ranks[found.survivors])


def _read_bands(part: Part, wanted: np.ndarray, recipe: DedupRecipe) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The wanted rows that are long enough to have shingles, with their band keys and sketches."""
    assert recipe.banding
    signatures = load_arrays(part.signatures, "signatures")["signatures"]
    rows = np.flatnonzero(wanted & minhash.has_shingles(signatures))
    return rows, *bands_and_sketches(signatures[rows], recipe.banding, part.scope)
