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
_SET_ASIDE = pa.schema(
    {"row": pa.int32(), "rule": pa.int8(), "start": pa.int32(), "end": pa.int32(), "first_place": pa.int64()}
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


def save_cuts(part: Part, *columns: np.ndarray) -> None:
    """Set a part's cuts aside, as `_SET_ASIDE`, until every part knows which of its first copies are kept."""
    part.save_table("cuts", pa.table(list(columns), schema=_SET_ASIDE), _CUTS_IN_A_FILE)


def save_kept(part: Part, rule: str, count: int, windows: np.ndarray, rows: np.ndarray, starts: np.ndarray) -> None:
    """For each of a rule's `count` windows, its row and start if it is a kept copy, and else -1."""
    kept = np.full((count, 2), -1, np.int32)
    kept[windows, 0], kept[windows, 1] = rows, starts
    part.save(f"{rule}-kept", kept)


def store_cuts(parts: list[Part], shard_of_part: np.ndarray, folder: DataFolder) -> list[Path]:
    """The cuts of a shard's parts, each with its kept copy."""
    return [_store_batch(parts[0], cuts, shard_of_part, folder) for cuts in _batches(parts)]


def _batches(parts: list[Part]) -> Iterator[pa.Table]:
    """Of one size, so that neither the files nor the memory that writing them takes depend on the parts."""
    waiting = _SET_ASIDE.empty_table()
    for part in parts:
        with pa.OSFile(str(part.file("cuts"))) as file:
            reader = pa.ipc.open_file(file)
            for number in range(reader.num_record_batches):
                waiting = pa.concat_tables([waiting, pa.table(reader.get_batch(number))])
                if len(waiting) >= _CUTS_IN_A_FILE:
                    yield waiting[:_CUTS_IN_A_FILE]
                    waiting = waiting[_CUTS_IN_A_FILE:]
    if len(waiting):
        yield waiting


def _store_batch(part: Part, cuts: pa.Table, shard_of_part: np.ndarray, folder: DataFolder) -> Path:
    rows, rules, starts, ends, places = (column.to_numpy() for column in cuts.columns)
    found = np.full((len(rows), 2), -1, np.int32)
    for number, rule in enumerate(PASSAGE_RULES):
        asked = np.flatnonzero((rules == number) & (places >= 0))
        _look_up(part, rule, asked, places[asked], found)
    none_kept = found[:, 0] < 0
    kept = np.where(none_kept, -1, shard_of_part[places >> PART_SHIFT]), found[:, 0], found[:, 1]
    path = folder.derived("cuts", part.shard.id, digest(rows, rules, starts, ends, *kept), VERSION)
    if not path.exists():
        own = [np.full(len(rows), part.shard.id), rows, pa.array(PASSAGE_RULES).take(rules), starts, ends]
        write(path, pa.table(own + [pa.array(column, mask=none_kept) for column in kept], schema=CUTS))
    return path


def _look_up(part: Part, rule: str, cuts: np.ndarray, places: np.ndarray, found: np.ndarray) -> None:
    """Fill in the row and start of some cuts' kept copies, asking each part that has some."""
    holders, windows = places >> PART_SHIFT, places.astype(np.int32)
    # NumPy sorts small numbers by radix, in linear time.
    order = np.argsort(holders.astype(np.min_scalar_type(holders.max(initial=0))), kind="stable")
    counts = np.bincount(holders)
    for holder, end in zip(np.flatnonzero(counts).tolist(), np.cumsum(counts[counts > 0]), strict=True):
        own = order[end - counts[holder] : end]
        found[cuts[own]] = part._replace(number=holder).load(f"{rule}-kept").take(windows[own], axis=0)
