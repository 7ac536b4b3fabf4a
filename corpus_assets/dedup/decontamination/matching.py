"""How much of each evaluation field each document holds."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy import uint64

from corpus_assets.dedup.decontamination.index import SHORTEST_FIELD, Index, extend, filter_bits
from corpus_assets.store.arrays import load_arrays
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import write
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.terms import room_for_terms, scan_terms

_ROW, _FIELD, _MATCHED = range(3)
_SPARE_MATCHES = 2**16


class _Tally(NamedTuple):
    """A stamp is a row plus one, so that nothing needs clearing between documents."""

    entry_stamps: np.ndarray  # the last document that held each entry
    field_stamps: np.ndarray  # and any entry of each field
    match_of_field: np.ndarray  # where that document's match is
    matches: np.ndarray


def store_matches(shard: Shard, index_file: Path, path: Path) -> None:
    """Scan every document, whatever its verdict, so that a new threshold scans nothing again."""
    index = Index(**load_arrays(index_file))
    found = _overlaps(shard, np.arange(shard.rows), index)
    # Dropping one line of an item breaks the n-grams around it. So where a part is left, the text as read counts too.
    suspects = np.unique(found["row"]) if shard.layers else np.arange(0)
    as_read = _overlaps(shard.but(layers=()), suspects, index)
    sql = """
        SELECT $shard::BIGINT AS shard, row, field, greatest(edited.overlap, as_read.overlap) AS overlap
        FROM edited LEFT JOIN as_read USING (row, field) ORDER BY row, field
    """
    write(path, sql, shard=shard.id, edited=found, as_read=as_read)


def _overlaps(shard: Shard, rows: np.ndarray, index: Index) -> pa.Table:
    texts = Texts.of(shard.texts(rows))
    fields = len(index.field_sizes)
    tally = _Tally(
        entry_stamps=np.zeros(len(index.low), np.int32),
        field_stamps=np.zeros(fields, np.int32),
        match_of_field=np.zeros(fields, np.int32),
        matches=np.empty((fields + _SPARE_MATCHES, 3), np.int32),
    )
    scratch = np.empty((2, room_for_terms(texts.longest)), uint64)
    found, row = [tally.matches[:0]], 0
    while row < len(rows):
        row, count = _match(*texts, row, index, *scratch, tally)
        found.append(tally.matches[:count].copy())
    places, numbers, matched = np.concatenate(found).T
    overlaps = matched / index.field_sizes[numbers]
    return pa.table({"row": rows[places].astype(np.int32), "field": numbers, "overlap": overlaps})


@kernel
def _match(
    data: np.ndarray,
    offsets: np.ndarray,
    row: int,
    index: Index,
    terms: np.ndarray,
    openings: np.ndarray,
    tally: _Tally,
) -> tuple[int, int]:
    """Go on from `row` while one more document's matches surely fit. Return the next row and their number."""
    filled, known, has_length = np.int64(0), index.openings, index.has_length
    ngram_size = len(has_length) - 1
    while row < len(offsets) - 1 and filled <= _SPARE_MATCHES:
        count = scan_terms(data[offsets[row] : offsets[row + 1]], terms, None, None)
        for first in range(hash_windows(terms[:count], min(SHORTEST_FIELD, ngram_size), openings)):
            word, bits = filter_bits(known, openings[first])
            if known[word] & bits != bits:
                continue
            low = high = uint64(0)
            for length in range(1, min(ngram_size, count - first) + 1):
                low, high = extend(low, high, terms[first + length - 1])
                if has_length[length]:
                    filled = _count(index, low, high, row, tally, filled)
        row += 1
    return row, filled  # type: ignore[return-value]


@step
def _count(index: Index, low: uint64, high: uint64, row: int, tally: _Tally, filled: int) -> int:
    """Credit each field that has this n-gram, once for each document. Return the number of matches."""
    lows, matches = index.low, tally.matches
    entry = _first_at_least(lows, low)
    while entry < len(lows) and lows[entry] == low:
        if index.high[entry] == high and tally.entry_stamps[entry] != row + 1:
            tally.entry_stamps[entry] = row + 1
            field = index.fields[entry]
            if tally.field_stamps[field] != row + 1:
                tally.field_stamps[field], tally.match_of_field[field] = row + 1, filled
                matches[filled, _ROW], matches[filled, _FIELD], matches[filled, _MATCHED] = row, field, 0
                filled += 1
            matches[tally.match_of_field[field], _MATCHED] += 1
        entry += 1
    return filled


@step
def _first_at_least(values: np.ndarray, value: uint64) -> int:
    first, stop = 0, len(values)
    while first < stop:
        middle = (first + stop) // 2
        first, stop = (middle + 1, stop) if values[middle] < value else (first, middle)
    return first
