"""A few documents from all over the input, for trying a recipe."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path

import numpy as np

from corpus_assets.ingest.chunks import Chunk
from corpus_assets.ingest.locations import from_stored, is_url
from corpus_assets.ingest.names import format_of, settings_for
from corpus_assets.ingest.reading import read_chunks
from corpus_assets.ingest.records import Damaged
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import InputFile
from corpus_assets.store.files import fingerprint

LOCAL_FILES, REMOTE_FILES = 32, 4  # to draw from, as long as they have enough
_MOST_UNREADABLE = 50_000  # to pass over in search of documents


def quotas(files: Sequence[InputFile], limit: int, settings: ReaderSettings, root: Path) -> dict[str, int]:
    """How many documents to take from the start of which files, for `limit` in all and even shares."""
    waiting = sorted(files, key=lambda file: fingerprint(file.name))
    spread = min(limit, len(files), REMOTE_FILES if is_url(files[0].location) else LOCAL_FILES)
    share = ceil(limit / spread)
    counts: dict[str, int] = {}
    found = 0
    while waiting and found < limit:
        for file in waiting:
            if found >= limit and len(counts) >= spread:
                break
            count = _count(from_stored(file.location, root), file.name, share, settings)
            found += count - counts.get(file.name, 0)
            counts[file.name] = count
        # Where small files fell short, those that had more make up for it.
        waiting = [file for file in waiting if counts.get(file.name) == share]
        share += ceil((limit - found) / max(len(waiting), 1))
    for _ in range(found - limit):
        counts[max(counts, key=counts.__getitem__)] -= 1
    # A file that gave nothing is read all the same, so that its damage is reported.
    return {name: count or 1 for name, count in counts.items()}


def first_documents(chunks: Iterable[Chunk], count: int, settings: ReaderSettings) -> Iterator[Chunk]:
    """The chunks up to the last of so many readable records."""
    return (chunk for chunk, _ in _first(chunks, count, settings))


def _count(location: str, name: str, most: int, settings: ReaderSettings) -> int:
    own = settings_for(format_of(name), settings)
    try:
        return sum(readable for _, readable in _first(read_chunks(location, name, own), most, own))
    except Damaged:
        return 0


def _first(chunks: Iterable[Chunk], count: int, settings: ReaderSettings) -> Iterator[tuple[Chunk, int]]:
    unreadable = 0
    for rest in chunks:
        while len(rest):
            chunk, rest = rest.cut(min(len(rest), max(count, unreadable)))
            readable = np.flatnonzero(chunk.documents(settings)["text"].is_valid())
            if len(readable) >= count:
                yield chunk.cut(readable[count - 1] + 1)[0], count
                return
            yield chunk, len(readable)
            count, unreadable = count - len(readable), unreadable + len(chunk) - len(readable)
            if unreadable > _MOST_UNREADABLE:
                return
