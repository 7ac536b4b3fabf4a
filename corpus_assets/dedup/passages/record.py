"""Storing the cut text and a row for each cut. Files are named by content, so equal ones are shared."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import xxhash

from corpus_assets.dedup.passages.parts import PART_SHIFT, Part
from corpus_assets.recipes.dedup import PASSAGE_RULES
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import write
from corpus_assets.store.folder import DataFolder
from corpus_assets.text.buffers import Texts

VERSION = 1
_CUTS_IN_A_FILE = 2**19
CUTS = pa.schema(
    {
        "shard": pa.int64(),
        "row": pa.int32(),
        "rule": pa.large_string(),
        "start": pa.int64(),  # characters into the filtered text
        "end": pa.int64(),
        "kept_shard": pa.int64(),
        "kept_row": pa.int32(),
        "kept_start": pa.int64(),
    }
)


def digest(*arrays: np.ndarray) -> str:
    state = xxhash.xxh3_128()
    for array in arrays:
        state.update(np.ascontiguousarray(array).data)
    return state.hexdigest()


def store_text(folder: DataFolder, shard: Shard, changes: pa.Table) -> Path:
    data = [Texts.of(chunk).data for chunk in changes["text"].chunks]
    content = digest(changes["row"].to_numpy(), changes["bytes"].to_numpy(), *data)
    path = folder.derived("cut-text", shard.id, content, VERSION)
    if not path.exists():
        columns = {"shard": np.full(len(changes), shard.id), "row": changes["row"].cast(pa.int32())}
        write(path, pa.table(columns | {"text": changes["text"]}))
    return path


def save_cuts(
    part: Part, rows: np.ndarray, rules: np.ndarray, starts: np.ndarray, ends: np.ndarray, places: np.ndarray
) -> None:
    """Set a part's cuts aside until every part knows which of its first copies are kept."""
    part.save("cuts", np.stack([rows, rules, starts, ends, places]))


def save_kept(part: Part, rule: str, windows: np.ndarray, rows: np.ndarray, starts: np.ndarray) -> None:
    part.save(f"{rule}-kept", np.stack([windows, np.full(len(rows), part.shard.id), rows, starts]))


def store_cuts(parts: list[Part], folder: DataFolder) -> list[Path]:
    """The cuts of a shard's parts, each with its kept copy."""
    return [_store_batch(parts[0], cuts, folder) for cuts in _batches(parts)]


def _batches(parts: list[Part]) -> Iterator[np.ndarray]:
    """Of one size, so that neither the files nor the memory that writing them takes depend on the parts."""
    waiting = np.empty((5, 0), np.int64)
    for part in parts:
        waiting = np.hstack([waiting, part.load("cuts")])
        while waiting.shape[1] >= _CUTS_IN_A_FILE:
            batch, waiting = np.hsplit(waiting, [_CUTS_IN_A_FILE])
            yield batch
    if waiting.size:
        yield waiting


def _store_batch(part: Part, cuts: np.ndarray, folder: DataFolder) -> Path:
    shard, (rows, rules, starts, ends, places) = part.shard, cuts
    kept = np.full((3, len(rows)), -1)
    for number, rule in enumerate(PASSAGE_RULES):
        _look_up(part, rule, places, np.flatnonzero((rules == number) & (places >= 0)), kept)
    path = folder.derived("cuts", shard.id, digest(rows, rules, starts, ends, kept), VERSION)
    if not path.exists():
        own = [np.full(len(rows), shard.id), rows, pa.array(PASSAGE_RULES).take(rules), starts, ends]
        write(path, pa.table(own + [pa.array(column, mask=column < 0) for column in kept], schema=CUTS))
    return path


def _look_up(part: Part, rule: str, places: np.ndarray, cuts: np.ndarray, kept: np.ndarray) -> None:
    """Fill in the shard, row and start of the cuts' first copies, asking each part that has some."""
    cuts = cuts[np.argsort(places[cuts])]
    holders, windows = np.divmod(places[cuts], 1 << PART_SHIFT)
    for holder in np.unique(holders).tolist():
        asked = slice(*np.searchsorted(holders, [holder, holder + 1]))
        whole = part.load(f"{rule}-kept", holder)
        if whole.size:
            at = np.searchsorted(whole[0], windows[asked]).clip(max=whole.shape[1] - 1)
            found = whole[0, at] == windows[asked]
            kept[:, cuts[asked][found]] = whole[1:, at[found]]
