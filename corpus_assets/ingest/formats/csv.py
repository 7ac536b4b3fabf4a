"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from statistics import mean, multimode
from typing import NamedTuple

import numpy as np

from corpus_assets.ingest.chunks import Chunk
from corpus_assets.ingest.fields import find_fields
from corpus_assets.ingest.formats.cuts import cut_around
from corpus_assets.ingest.records import (
    MAX_RECORD_BYTES,
    MAX_VALUES,
    TOO_MANY_VALUES,
    Damaged,
    Record,
    Unreadable,
    has_too_many_values,
    undecodable,
    whole_records,
)
from corpus_assets.ingest.streams import Stream, utf8_blocks
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.text.jit import kernel

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # for a single column, whose text may hold any of the others unquoted
QUOTE, NEWLINE, RETURN, SPACE = b'"\n\r '
CELL_START, IN_CELL, IN_QUOTES, AFTER_QUOTES = range(4)
_ROWS_TO_JUDGE, _TITLE_ROWS = 100, 8
_UNNAMED = "unnamed_"
_UNCLOSED = "a quote that opens a cell is not closed where the cell ends, so rows cannot be told apart"


class _Layout(NamedTuple):
    separator: str
    spaced: bool  # a space follows each separator, as when a file is typed
    rows_above: int  # of a title or notes, blank ones aside
    header: list[str]


def read(stream: Stream, settings: ReaderSettings) -> Iterator[Chunk]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    blocks = utf8_blocks(stream, settings.encoding)
    start = next(blocks)
    layout = _find_layout(start.decode(errors="replace"), settings)
    if {"\0", "\ufffd"} & set("".join(layout.header)):
        raise Damaged(undecodable().cause)
    parse = partial(_parse, _column_names(layout.header), layout)
    blank, to_skip = f' \t"{layout.separator}'.encode(), layout.rows_above + 1
    for rows, size in whole_records(_cut_at_rows(chain([start], blocks), layout)):
        rows = [row for row in rows if type(row) is not bytes or row.lstrip(blank)]
        rows, to_skip = rows[to_skip:], max(to_skip - len(rows), 0)
        if rows:
            yield Chunk(rows, size, parse)


def _find_layout(start: str, settings: ReaderSettings) -> _Layout:
    """The separator under which the header names the text and, next, most rows are as wide as the header."""

    def names_text(row: list[str]) -> bool:
        return bool(find_fields((cell.strip(' "') for cell in row), settings).text)

    def fit(separator: str) -> tuple[tuple[bool, float, int], _Layout]:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator)
        rows = list(islice((row for row in reader if "".join(row).strip(' \t"')), _ROWS_TO_JUDGE)) or [[]]
        widths = [max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0) for row in rows]
        # A title is narrower than the table. Further down, a cell that says "text" would mislead.
        usual = max(multimode(widths))
        full = next(at for at, width in enumerate(widths) if width >= usual)
        candidates = [*range(full, -1, -1), *range(min(len(rows), _TITLE_ROWS) if usual == 1 else 0)]
        above = next((at for at in candidates if names_text(rows[at])), full)
        header = rows[above]
        if len(header) <= 1:
            return (names_text(header), 0, -above), _Layout(NO_SEPARATOR, False, above, header)
        spaced = all(cell.startswith(" ") for cell in header[1:])
        header = [cell.strip(' "') for cell in header] if spaced else header
        fitting = mean(len(row) == len(header) for row in rows[above:])
        return (names_text(header), fitting, -above), _Layout(separator, spaced, above, header)

    return max(map(fit, SEPARATORS), key=lambda scored: scored[0])[1]


def _column_names(header: list[str]) -> list[str]:
    """Every column keeps its cells, also one with no name or a repeated one."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"{_UNNAMED}{number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def _parse(names: list[str], layout: _Layout, row: bytes) -> Record:
    if len(row) > MAX_VALUES and has_too_many_values(row, layout.separator.encode(), rb'"[^"]*"'):
        return TOO_MANY_VALUES
    try:
        cells = _cells(row.decode(), layout)
    except UnicodeDecodeError:
        return undecodable()
    if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
        counts = f"the row has {len(cells)} cells and the header {len(names)}"
        return Unreadable(f"{counts} (a cell that holds {layout.separator!r} needs quotes)")
    record = dict(zip(names, cells, strict=False))
    # Spreadsheets pad rows with empty cells that belong to no column.
    if not layout.header[-1].strip():
        return {name: cell for name, cell in record.items() if cell or not name.startswith(_UNNAMED)}
    return record


def _cells(line: str, layout: _Layout) -> list[str]:
    if '"' in line or layout.spaced:
        split = partial(csv.reader, [line], delimiter=layout.separator, strict=True, skipinitialspace=layout.spaced)
        with suppress(csv.Error):
            return next(split())
        if is_escaped := '\\"' in line:  # as Spark and MySQL write a quote within a cell
            with suppress(csv.Error):
                return next(split(escapechar="\\"))
        if is_escaped or "\n" in line or "\r" in line:
            raise Damaged(f"{_UNCLOSED} (in the row that starts {line[:40]!r})")
    # Files written without quoting have cells such as `"No," she said`.
    return line.split(layout.separator)


def _cut_at_rows(blocks: Iterable[bytes], layout: _Layout) -> Iterator[list[bytes]]:
    """Python's reader cannot go on past a cell that is too large, so it is given one row at a time."""
    state = CELL_START
    for block in blocks:
        cuts = np.empty((len(block), 2), np.int32)
        count, state = _find_cuts(np.frombuffer(block, np.uint8), ord(layout.separator), layout.spaced, state, cuts)
        yield cut_around(block, cuts[:count])
    if state == IN_QUOTES:
        raise Damaged(f"the file is cut off, or {_UNCLOSED}")


@kernel
def _find_cuts(block: np.ndarray, separator: int, spaced: bool, state: int, cuts: np.ndarray) -> tuple[int, int]:
    """Note the line ends that lie outside quotes."""
    count = 0
    for at in range(len(block)):
        byte = block[at]
        if state == IN_QUOTES:
            state = AFTER_QUOTES if byte == QUOTE else IN_QUOTES
        elif byte == QUOTE and state != IN_CELL:
            state = IN_QUOTES
        elif byte in (NEWLINE, RETURN):
            cuts[count, 0], cuts[count, 1] = at, at + 1
            count, state = count + 1, CELL_START
        elif byte == separator:
            state = CELL_START
        elif not (spaced and byte == SPACE and state == CELL_START):
            state = IN_CELL
    return count, state
