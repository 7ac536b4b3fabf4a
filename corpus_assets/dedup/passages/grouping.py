"""Which fingerprints occur more than once, out of core.

Each part scatters its fingerprints. Each split is streamed through a hash table, so that memory follows the
distinct fingerprints and not their copies, and leaves an answer for every part.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy import uint64

from corpus_assets.dedup.passages.parts import PART_SHIFT, Part
from corpus_assets.store.spill import gather, pieces, scatter
from corpus_assets.store.workers import Job
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.prefetch import AHEAD, prefetch

# The columns of the table's entries. A place is a part's number and a fingerprint's index within the part.
_LOW, _HIGH, _PLACE, _COPIES = range(4)
_ANSWER = pa.schema({"index": pa.int32(), "value": pa.int64()})
_ROW_BYTES = 24
_UNSPLIT = "fingerprints"


class Repeats(NamedTuple):
    """One part's fingerprints that occur more than once, by index in ascending order."""

    later: np.ndarray  # those that occur earlier too
    first_places: np.ndarray  # and where each occurs first
    first: np.ndarray  # those that occur only later
    copies: np.ndarray  # and how often each occurs in all

    @property
    def every(self) -> np.ndarray:
        return np.sort(np.append(self.first, self.later), kind="stable")


def save_fingerprints(part: Part, low: np.ndarray, high: np.ndarray, copies: np.ndarray | None = None) -> int:
    """Set them aside for `group`, and return their number. Each counts once, unless `copies` says otherwise."""
    indices, copies = np.arange(len(low), dtype=np.int32), np.ones(len(low), np.int32) if copies is None else copies
    rows = pa.table({"low": low + uint64(part.scope), "high": high, "index": indices, "copies": copies})
    part.save_table(_UNSPLIT, rows)
    return len(low)


def group(job: Job, name: str, parts: list[Part], count: int) -> list[Path]:
    """The answers about the `count` fingerprints that the parts have set aside."""
    size, tasks = count * _ROW_BYTES, [(part,) for part in parts]
    # A little over the mean. A split with a very common fingerprint has far more rows, but no more entries.
    capacity = int(1.1 * count / job.splits(size))
    label, answers = f"Finding repeated {name}", parts[0].scratch / name
    return list(job.shuffle(label, _scatter_part, tasks, size, _group_split, capacity, answers))


def _scatter_part(part: Part, splits: int, spill: Path) -> Path:
    if splits == 1:
        return part.file(_UNSPLIT)
    rows = gather([part.file(_UNSPLIT)], 0)
    return scatter(spill, rows, (rows["high"].to_numpy() >> uint64(32)) * uint64(splits) >> uint64(32), splits)


def _group_split(spills: list[Path], split: int, capacity: int, answers: Path) -> Path:
    """Write a batch of later copies for each part, and then a batch of first copies for each."""
    path, table = answers.with_name(f"{answers.name}-{split}"), _Table(capacity)
    ends = [0]
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, _ANSWER) as writer:
        for number, piece in enumerate(pieces(spills, split)):
            writer.write_batch(pa.record_batch(table.add(number, piece), _ANSWER))
            ends.append(table.used)
        for entries in np.split(table.entries, ends[1:])[:-1]:
            repeated = entries.take(np.flatnonzero(entries[:, _COPIES] > 1), axis=0)
            columns = [repeated[:, _PLACE].astype(np.int32), repeated[:, _COPIES].astype(np.int64)]
            writer.write_batch(pa.record_batch(columns, _ANSWER))
    return path


def read_repeats(answers: list[Path], part: Part) -> Repeats:
    """What the splits found out about a part's fingerprints."""
    later, first = [], []
    for path in answers:
        with pa.OSFile(str(path)) as file:
            reader = pa.ipc.open_file(file)
            later.append(reader.get_batch(part.number))
            first.append(reader.get_batch(reader.num_record_batches // 2 + part.number))
    return Repeats(*_in_order(later), *_in_order(first))


def _in_order(batches: list[pa.RecordBatch]) -> tuple[np.ndarray, np.ndarray]:
    indices, values = (column.to_numpy() for column in pa.Table.from_batches(batches).columns)
    if len(batches) == 1:
        return indices, values
    # Each batch is in order already, so a stable sort only merges them.
    order = np.argsort(indices, kind="stable")
    return indices[order], values[order]


class _Table:
    """Entries in order of arrival, and slots that hold an entry's number plus one."""

    def __init__(self, capacity: int) -> None:
        self.entries, self.used = np.empty((0, 4), uint64), 0
        self._grow(capacity)

    def add(self, part_number: int, piece: pa.RecordBatch) -> list[np.ndarray]:
        """Count a part's fingerprints. Return the indices of those already seen, and their first places."""
        if (needed := self.used + len(piece)) > len(self.entries):
            self._grow(needed * 3 // 2)
        answer: list[np.ndarray] = [np.empty(len(piece), np.int32), np.empty(len(piece), np.int64)]
        columns = (column.to_numpy() for column in piece.columns)
        seen = _add(self.entries, self.slots, self.used, part_number << PART_SHIFT, *columns, *answer)
        self.used += len(piece) - seen
        return [column[:seen] for column in answer]

    def _grow(self, capacity: int) -> None:
        old, self.entries = self.entries[: self.used], np.empty((capacity, 4), uint64)
        self.entries[: self.used] = old
        self.slots = np.zeros(1 << (2 * capacity).bit_length(), np.uint32)
        _fill_slots(self.entries, self.slots, self.used)


@kernel
def _add(
    entries: np.ndarray,
    slots: np.ndarray,
    used: int,
    base: int,
    low: np.ndarray,
    high: np.ndarray,
    indices: np.ndarray,
    copies: np.ndarray,
    later: np.ndarray,
    first_places: np.ndarray,
) -> int:
    seen, mask = 0, uint64(len(slots) - 1)
    for i in range(len(low)):
        # Nearly all the time would go in waiting for memory: first for the slot, then for its entry.
        if i + 2 * AHEAD < len(low):
            prefetch(slots, low[i + 2 * AHEAD] & mask)
            prefetch(entries, 4 * slots[low[i + AHEAD] & mask] - 4)
        slot = _find_slot(entries, slots, low[i], high[i])
        if slots[slot]:
            entry = uint64(slots[slot] - 1)
            entries[entry, _COPIES] += uint64(copies[i])
            later[seen], first_places[seen] = indices[i], entries[entry, _PLACE]
            seen += 1
        else:
            entries[used, _LOW], entries[used, _HIGH] = low[i], high[i]
            entries[used, _PLACE], entries[used, _COPIES] = base + indices[i], copies[i]
            used += 1
            slots[slot] = used
    return seen


@kernel
def _fill_slots(entries: np.ndarray, slots: np.ndarray, used: int) -> None:
    for entry in range(used):
        slots[_find_slot(entries, slots, entries[entry, _LOW], entries[entry, _HIGH])] = entry + 1


@step
def _find_slot(entries: np.ndarray, slots: np.ndarray, low: uint64, high: uint64) -> uint64:
    """The slot that has this fingerprint, or else the empty one where it belongs."""
    mask = uint64(len(slots) - 1)
    slot = low & mask
    while slots[slot]:
        entry = uint64(slots[slot] - 1)
        if entries[entry, _LOW] == low and entries[entry, _HIGH] == high:
            break
        slot = (slot + uint64(1)) & mask
    return slot
