"""From the files, folders, globs and URLs that a user names to the files to read, each with its name."""

import glob
import os
import posixpath
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import remote
from corpus_assets.ingest.fields import listed
from corpus_assets.ingest.locations import UNKNOWN_SIZE, as_path, describe, is_url
from corpus_assets.ingest.names import (
    SUPPORTED,
    UNFINISHED_DOWNLOADS,
    format_of,
    holds_records,
    is_hidden,
    is_marker,
    is_sidecar,
)
from corpus_assets.ingest.path_lists import read_list
from corpus_assets.ingest.records import Damaged
from corpus_assets.store.batches import InputFile
from corpus_assets.store.exports import manifest_in


class Found(NamedTuple):
    files: list[InputFile]  # by name
    skipped: list[str]  # strays
    left_out: int = 0  # by max_files


class _Match(NamedTuple):
    folder: str  # that names are relative to
    files: list[InputFile]
    skipped: list[str]


def find_files(paths: Sequence[str], max_files: int | None = None, avoid: Collection[str] = ()) -> Found:
    """The files of all the paths, each of which must have some. Folders in `avoid` are not entered."""
    paths = [str(path) for path in paths]
    # A shell that expands `folder/*` names the strays too.
    markers = [path for path in paths if len(paths) > 1 and is_marker(path) and Path(path).is_file()]
    matches = [_match(path, avoid) for path in paths if path not in markers]
    found = _named(matches, max_files)
    return found._replace(skipped=sorted(found.skipped + markers))


def find_in_folder(folder: Path, max_files: int | None = None) -> Found:
    """The same for one folder, which may be empty or absent."""
    return _named([_match_local(str(folder), ())] if folder.is_dir() else [], max_files)


def _named(matches: list[_Match], max_files: int | None) -> Found:
    files: dict[str, InputFile] = {}
    for is_remote in (False, True):
        alike = [match for match in matches if is_url(match.folder) == is_remote]
        common = posixpath.commonpath([as_path(match.folder) for match in alike] or ["/"])
        for file in (file for match in alike for file in match.files):
            name = as_path(file.location).removeprefix(common).lstrip("/")
            entries = read_list(file.location, max_files) if format_of(name) == "list" else [file.but(name=name)]
            files |= {entry.location: entry for entry in entries}
    kept = sorted(files.values(), key=lambda file: file.name)[:max_files]
    skipped = {location for match in matches for location in match.skipped} - files.keys()
    return Found(kept, sorted(skipped), len(files) - len(kept))


def _match(path: str, avoid: Collection[str]) -> _Match:
    if not path or not _is_unicode(path):
        raise CorpusError(f"{path!a} cannot name an input. A path must be UTF-8, and not empty.")
    match = _match_remote(path) if is_url(path) else _match_local(path, avoid)
    if not match.files:
        strays = listed((Path(location).name for location in match.skipped), 10)
        only = f" It has only: {strays}. The formats are {SUPPORTED}." * bool(match.skipped)
        raise CorpusError(f"{path} has no file to read.{only}")
    return match


def _match_local(pattern: str, avoid: Collection[str]) -> _Match:
    typed = Path(pattern).expanduser()
    path = _absolute(typed)
    if path.is_file():
        return _Match(str(path.parent), list(filter(None, [describe(str(path))])), [])
    if path.is_dir():
        folder, locations = path, list(_walk(str(path), avoid, set()))
    elif path.exists():
        raise CorpusError(f"{pattern} is not a regular file or a folder. Save its content to a file first.")
    elif glob.has_magic(pattern):
        fixed = [*takewhile(lambda part: not glob.has_magic(part), typed.parts)]
        folder = _absolute(Path(*fixed))
        locations = list(_glob(folder, "/".join(typed.parts[len(fixed) :]), avoid))
    else:
        raise CorpusError(f"{pattern} does not exist.")
    wanted, skipped = _without_strays(str(folder), locations)
    return _Match(str(folder), list(filter(None, map(describe, wanted))), skipped)


def _absolute(path: Path) -> Path:
    """Links are not resolved: in a download cache, only the link has a telling name."""
    return Path(os.path.normpath(path.absolute()))


def _glob(folder: Path, pattern: str, avoid: Collection[str]) -> Iterator[str]:
    below = tuple(f"{own}/" for own in avoid if not folder.is_relative_to(own))
    seen: set[str] = set()
    for hit in sorted(glob.glob(pattern, root_dir=folder, recursive=True)):  # noqa: PTH207  As a shell does.
        path = folder / hit
        if not f"{path}/".startswith(below):
            yield from _walk(str(path), avoid, seen) if path.is_dir() else [str(path)] * path.is_file()


def _walk(folder: str, avoid: Collection[str], seen: set[str]) -> Iterator[str]:
    """Every file below a folder. A folder that is not entered is given too, with a slash, to be listed."""
    if (real := os.path.realpath(folder)) in seen:  # a link may lead back up
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        raise CorpusError(f"Cannot read {folder}: {error.strerror}.") from error
    for entry in entries:
        if entry.is_dir() and not _is_passed_over(entry, avoid):
            yield from _walk(entry.path, avoid, seen)
        else:
            yield entry.path if entry.is_file() else f"{entry.path}/"


def _is_passed_over(folder: os.DirEntry[str], avoid: Collection[str]) -> bool:
    return is_hidden(folder.name) or os.path.realpath(folder) in avoid or bool(manifest_in(Path(folder)))


def _without_strays(folder: str, locations: list[str]) -> tuple[list[str], list[str]]:
    # Some downloaders write to the real name, and keep a second file beside it until they finish.
    unfinished = {location.rpartition(".")[0] for location in locations if location.endswith(UNFINISHED_DOWNLOADS)}
    readable = {
        location
        for location in locations
        if format_of(location)
        and location not in unfinished
        and _is_unicode(location)
        and not any(map(is_hidden, location.removeprefix(folder).split("/")))
    }
    if any(map(holds_records, readable)):
        readable = {location for location in readable if not is_sidecar(location)}
    skipped = (location for location in locations if location not in readable)
    return sorted(readable), [location.encode(errors="backslashreplace").decode() for location in skipped]


def _is_unicode(location: str) -> bool:
    return location.isascii() or location.encode(errors="replace").decode() == location


def _match_remote(url: str) -> _Match:
    try:
        found = remote.list_files(url)
    except Damaged as error:
        raise CorpusError(f"Cannot read {url}: {error}.") from error
    skipped: list[str] = []
    if url in found:
        wanted, folder = [url], (url if url.startswith("s3://") else url.partition("?")[0]).rpartition("/")[0]
    else:
        folder = "/".join(takewhile(lambda part: not glob.has_magic(part), url.split("/")))
        wanted, skipped = _without_strays(folder, list(found))
    files = [
        InputFile(name="", location=location, stamp=found[location][0], size=found[location][1] or UNKNOWN_SIZE)
        for location in wanted
    ]
    return _Match(folder, files, skipped)
