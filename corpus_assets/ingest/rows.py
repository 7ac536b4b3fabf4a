"""Documents with their place in a file, and counts of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.ingest.chunks import TEXT
from corpus_assets.ingest.names import format_of
from corpus_assets.ingest.records import Damaged


class Piece(NamedTuple):
    """Consecutive records of one file."""

    file: str
    first: int
    rows: int


@dataclass(frozen=True)
class Tally:
    rows: int = 0
    unreadable: int = 0
    first_error: tuple[int, str] | None = None  # a record's number and its cause

    @classmethod
    def of(cls, documents: pa.Table | pa.RecordBatch, first_record: int = 1) -> "Tally":
        errors = documents["error"]
        if errors.null_count == len(errors):
            return cls(len(errors))
        at = pc.index(errors.is_valid(), True).as_py()
        return cls(len(errors), len(errors) - errors.null_count, (first_record + at, errors[at].as_py()))

    def __add__(self, other: "Tally") -> "Tally":
        first_error = min(filter(None, (self.first_error, other.first_error)), default=None)
        return Tally(self.rows + other.rows, self.unreadable + other.unreadable, first_error)

    def require_a_document(self) -> None:
        if not self.rows:
            raise Damaged("it holds no record")
        if self.first_error and self.unreadable == self.rows:
            raise Damaged(f"it yields no document, as {self.first_error[1]}")


def placed(documents: pa.Table, pieces: Sequence[Piece]) -> pa.Table:
    """The documents of these pieces with their `file` and `record`, and an id where they had none."""
    file = for_each_row([piece.file for piece in pieces], pieces)
    record = pa.array(np.concatenate([np.arange(first, first + rows) for _, first, rows in pieces]))
    id = documents["id"]
    if id.null_count:
        made = joined(file, ":", record)
        if any(alone := [format_of(piece.file) in ("text", "html") for piece in pieces]):
            made = pc.if_else(np.repeat(alone, [piece.rows for piece in pieces]), file, made)
        id = pc.coalesce(id, made)
    rest = {name: documents[name] for name in ("url", "text", "metadata", "error")}
    return pa.table({"file": file, "record": record, "id": id, **rest})


def for_each_row(values: Sequence[str], pieces: Sequence[Piece]) -> pa.Array:
    return pa.array(values, TEXT).take(np.repeat(np.arange(len(pieces)), [piece.rows for piece in pieces]))


def joined(prefix: pa.Array, separator: str, number: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(prefix, number.cast(TEXT), pa.scalar(separator, TEXT))
