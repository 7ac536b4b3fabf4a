"""Lists of files, one a line, such as Common Crawl's wet.paths.gz."""

import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import remote
from corpus_assets.ingest.locations import UNKNOWN_SIZE, as_path, describe, is_url
from corpus_assets.ingest.records import Damaged
from corpus_assets.store.batches import InputFile

COMMON_CRAWL = "https://data.commoncrawl.org"
# A snapshot is about 90,000 files and 7 TB, which nobody should start to fetch by accident.
MOST_UNASKED = 100


def read_list(location: str, max_files: int | None) -> list[InputFile]:
    """The first files of the list, named as it names them. No server is asked about them."""
    entries = _entries(location)
    if not entries:
        raise CorpusError(f"{location} lists no file.")
    files = [_listed_file(entry, location) for entry in entries[:max_files]]
    if max_files is None and sum(is_url(file.location) for file in files) > MOST_UNASKED:
        raise CorpusError(f"{location} lists {len(files):,} files to download. Say how many to read, with --max-files.")
    return files


def _entries(location: str) -> list[str]:
    from corpus_assets.ingest.streams import STREAM_ERRORS, decompressed, read_one_record

    failures = (Damaged, UnicodeError, *STREAM_ERRORS)
    try:
        with tempfile.NamedTemporaryFile() as copy:
            if is_url(location):
                remote.download(location, Path(copy.name))
            with Path(copy.name if is_url(location) else location).open("rb") as file:
                content = read_one_record(decompressed(file))
        if content is None:
            raise Damaged("it is too large for a list of files")
        return [entry for line in content.decode("utf-8-sig").splitlines() if (entry := line.strip())]
    except failures as error:
        raise CorpusError(f"Cannot read {location}: {error}.") from error


def _listed_file(entry: str, list_location: str) -> InputFile:
    location = _locate(entry, list_location)
    name = as_path(entry).lstrip("/")
    if is_url(list_location) and urlsplit(location)[:2] != urlsplit(list_location)[:2]:
        raise CorpusError(f"{list_location} lists {entry!r}, which is not on its own server.")
    if is_url(location):
        return InputFile(name=name, location=location, stamp="listed", size=UNKNOWN_SIZE)
    if file := describe(location, name):
        return file
    raise CorpusError(f"{list_location} lists {entry!r}, which does not exist.")


def _locate(entry: str, list_location: str) -> str:
    if is_url(entry) or entry.startswith("/"):
        return entry
    # Common Crawl's entries start at the root of the server, with a folder that the list itself is in.
    folder = list_location.rpartition("/")[0]
    root, inside, _ = list_location.rpartition(f"/{entry.partition('/')[0]}/")
    location = f"{root if inside else folder}/{entry}"
    if entry.startswith("crawl-data/") and not is_url(location) and not Path(location).exists():
        return f"{COMMON_CRAWL}/{entry}"
    return location
