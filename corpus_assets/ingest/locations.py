"""Where an input file lies: a path or a URL."""

import os
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from corpus_assets.store.batches import InputFile
from corpus_assets.store.files import content_digest

# A remote file that does not tell its size is taken to be large, and gets a task of its own.
UNKNOWN_SIZE = 64 * 2**20


def is_url(location: str) -> bool:
    return re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", location) is not None


def as_path(location: str) -> str:
    """A URL's host counts as its first folder. Its query and password are no part of a name."""
    if not is_url(location):
        return location
    url = urlsplit(location)
    path = location.partition("://")[2] if url.scheme == "s3" else f"{url.hostname}{unquote(url.path)}"
    return posixpath.normpath(f"/{path}")


def describe(location: str, name: str = "") -> InputFile | None:
    """A local file as it is now, if it is there."""
    try:
        status = os.stat(location)  # noqa: PTH116  Path objects double the cost for thousands of files.
    except OSError:
        return None
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    return InputFile(name=name, location=location, stamp=stamp, size=status.st_size)


def to_stored(location: str, root: Path) -> str:
    """Relative within the data folder, so that the folder can be moved."""
    return location.removeprefix(f"{root}/")


def from_stored(location: str, root: Path) -> str:
    return location if location.startswith("/") or is_url(location) else f"{root}/{location}"


def target_of(location: str) -> str:
    """The same for every path to one file."""
    return location if is_url(location) else os.path.realpath(location)


def is_copy(file: InputFile, stored: InputFile) -> bool:
    return not is_url(file.location) and file.size == stored.size and content_digest(file.location) == stored.digest
