"""The pieces that the search works on, and what it keeps in scratch files between its steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpus_assets.dedup.order import in_dedup_order, scope_of
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus, Shard
from corpus_assets.text.buffers import Texts

PART_SHIFT = 32
# What each rule may need for a byte of text, if every other byte starts a repeat.
_MEMORY_FOR_A_BYTE = {"lines": 70, "sentence_span": 70, "substring_length": 40}
_LARGEST_PART = 2**28  # so that offsets fit in 32 bits


class Part(NamedTuple):
    """Some survivors of one shard, few enough for their windows to fit in memory."""

    number: int  # in dedup's order
    shard: Shard
    scope: int
    bytes: int
    scratch: Path

    def file(self, name: str) -> Path:
        return self.scratch / f"{self.number}-{name}"

    def save(self, name: str, array: np.ndarray) -> None:
        """As an Arrow tensor, which opens in a tenth of the time that a NumPy file takes."""
        with pa.OSFile(str(self.file(name)), "wb") as file:
            pa.ipc.write_tensor(pa.Tensor.from_numpy(array), file)

    def save_table(self, name: str, table: pa.Table, batch_rows: int | None = None) -> None:
        with pa.OSFile(str(self.file(name)), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
            for batch in table.to_batches(batch_rows) or [pa.RecordBatch.from_pylist([], table.schema)]:
                writer.write_batch(batch)

    def load(self, name: str) -> np.ndarray:
        """It is read as it is used."""
        with pa.memory_map(str(self.file(name))) as file:
            return pa.ipc.read_tensor(file).to_numpy()

    def texts(self) -> Texts:
        """The documents, from offset 0, as `unpack` left them."""
        return Texts(self.load("data"), self.load("offsets"))


def unpack(parts: list[Part]) -> None:
    """Several steps read the text of a shard's parts, so it is decompressed once and set aside."""
    rows = [part.load("rows") for part in parts]
    data, offsets = Texts.of(parts[0].shard.texts(np.concatenate(rows)))
    for part, own in zip(parts, rows, strict=True):
        part.save("data", data[offsets[0] : offsets[len(own)]])
        part.save("offsets", offsets[: len(own) + 1] - offsets[0])
        offsets = offsets[len(own) :]


def divide(corpus: Corpus, recipe: Recipe, budget: int, scratch: Path) -> list[Part]:
    """The survivors of the sources that take part, in dedup's order."""
    block_of = {block.shards[0].id: block for block in corpus.blocks}
    per_byte = sum(memory for rule, memory in _MEMORY_FOR_A_BYTE.items() if getattr(recipe.dedup, rule))
    size = min(budget // per_byte, _LARGEST_PART)
    parts: list[Part] = []
    for opening in in_dedup_order(corpus.shards, recipe.dedup):
        if (block := block_of.get(opening.id)) and recipe.filter.for_source(block.source).cut_passages:
            sizes = block.read_decisions("bytes")["bytes"].to_numpy()
            for shard, rows in block.survivors():
                for chosen in _runs(rows, sizes[rows], size):
                    scope = scope_of(shard, recipe.dedup)
                    parts.append(Part(len(parts), shard, scope, int(sizes[chosen].sum()), scratch))
                    parts[-1].save("rows", chosen)
                sizes = sizes[shard.rows :]
    return parts


def _runs(rows: np.ndarray, sizes: np.ndarray, size: int) -> Iterator[np.ndarray]:
    if len(rows):
        yield from np.split(rows, np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // size)) + 1)
