"""One writer for each format. Each takes tables as they come, and returns how many rows it wrote."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from corpus_assets.export.destination import checksum
from corpus_assets.export.fields import Field, with_fields
from corpus_assets.recipes.outputs import Format
from corpus_assets.store.files import UNFINISHED

SUFFIXES = {"parquet": (".parquet",), "jsonl": (".jsonl",), "tokens": (".bin", ".idx")}
_MEGATRON_TYPE_CODES: dict[type, int] = {np.uint16: 8, np.int32: 4}


@dataclass(frozen=True)
class Writer:
    format: Format
    staging: Path
    fields: tuple[Field, ...] = ()
    tokenizer: Path | None = None
    end_of_text: int = 0

    def write(self, number: int, tables: Iterator[pa.Table]) -> list[dict[str, Any]]:
        """Write one part from one or more tables, and return its entries for the manifest."""
        names = names_of_part(number, self.format)
        paths = [self.staging / (name + UNFINISHED) for name in names]
        counts = getattr(self, f"_write_{self.format}")(tables, *paths)
        # A part of two files is counted once, so that the manifest's counts can be summed.
        return [entry(path) | (counts if path == paths[0] else {}) for path in paths]

    def _write_parquet(self, tables: Iterator[pa.Table], path: Path) -> dict[str, int]:
        tables, rows = (with_fields(table, self.fields) for table in tables), 0
        first = next(tables)
        # Dictionaries and statistics of whole documents cost time and are of no use.
        short = [name for name in first.column_names if name != "text"]
        options = {"compression": "zstd", "use_dictionary": short, "write_statistics": short}
        with pq.ParquetWriter(path, first.schema, store_schema=False, **options) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                rows += len(table)
        return {"rows": rows}

    def _write_jsonl(self, tables: Iterator[pa.Table], path: Path) -> dict[str, int]:
        names, rows = {field.key: field.name for field in self.fields}, 0
        with path.open("wb") as file:
            for batch in (batch for table in tables for batch in table.to_batches(max_chunksize=1024)):
                for row in batch.to_pylist():
                    if metadata := row.pop("metadata", None):
                        # The standard library keeps integers of any length, which orjson would round.
                        fields = {names[key]: value for key, value in json.loads(metadata).items()}
                        file.write(json.dumps(row | fields, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
                    else:
                        file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
                rows += len(batch)
        return {"rows": rows}

    def _write_tokens(self, tables: Iterator[pa.Table], data: Path, index: Path) -> dict[str, int]:
        from corpus_assets.mixing.tokens import encode, id_type

        assert self.tokenizer
        dtype, lengths = id_type(self.tokenizer), [np.zeros(0, np.int64)]
        with data.open("wb") as file:
            for table in tables:
                for ids, counts in encode(self.tokenizer, table["text"].combine_chunks()):
                    file.write(np.insert(ids, np.cumsum(counts), self.end_of_text).astype(dtype).tobytes())
                    lengths.append(counts + 1)
        sizes = np.concatenate(lengths)
        # Megatron's index: a header, then each sequence's length and byte offset, then where documents start.
        header = struct.pack("<9sQBQQ", b"MMIDIDX", 1, _MEGATRON_TYPE_CODES[dtype], len(sizes), len(sizes) + 1)
        offsets = (np.cumsum(sizes) - sizes) * np.dtype(dtype).itemsize
        arrays = (sizes.astype("<i4"), offsets.astype("<i8"), np.arange(len(sizes) + 1, dtype="<i8"))
        index.write_bytes(header + b"".join(array.tobytes() for array in arrays))
        return {"rows": len(sizes), "tokens": int(sizes.sum())}


def names_of_part(number: int, format: Format) -> list[str]:
    return [f"part-{number:05}{suffix}" for suffix in SUFFIXES[format]]


def entry(staged: Path) -> dict[str, Any]:
    name = staged.name.removesuffix(UNFINISHED)
    return {"name": name, "bytes": staged.stat().st_size, "sha256": checksum(staged)}
