"""Fingerprints, atomic writes, manifests and locks. Caching, resuming and concurrency all rest on these."""

import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

import xxhash
from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, ValidationError

from corpus_assets.errors import CorpusError

FORMAT = 1
UNFINISHED = ".unfinished"

# A file of the data folder: absolute in memory and relative in a manifest, so that the folder can be moved.
StoredFile = Annotated[
    Path,
    AfterValidator(lambda path, info: info.context["root"] / path if info.context else path),
    PlainSerializer(lambda path, info: path.relative_to(info.context["root"]).as_posix(), when_used="json"),
]


def fingerprint(*inputs: object) -> str:
    """A name for whatever is made from these inputs. A stored file counts by its own name alone."""

    def plain(value: object) -> object:
        if isinstance(value, BaseModel):
            return value.model_dump()
        if isinstance(value, Path):
            return value.name
        raise TypeError(f"Cannot fingerprint {type(value).__name__}")

    return hashlib.sha256(json.dumps(inputs, default=plain, sort_keys=True).encode()).hexdigest()[:32]


def content_digest(path: str | Path) -> str:
    """A hash of the bytes of a user's file, such as a block list or a model, or of a folder's files."""
    if Path(path).is_dir():
        files = sorted(file for file in Path(path).rglob("*") if file.is_file())
        return fingerprint([(str(file.relative_to(path)), content_digest(file)) for file in files])
    try:
        status = Path(path).stat()
        return _content_digest(Path(path), status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error


@lru_cache(maxsize=1024)
def _content_digest(path: Path, size: int, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to. The file takes its real name only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        yield temporary
        with temporary.open("rb") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Wait for a lock and hold it. The system lets go of it when its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError, NotADirectoryError) as error:
        return isinstance(error, BlockingIOError)
    return False


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Manifest(Frozen):
    """A small JSON file that says which files are current."""

    format: int = FORMAT

    @classmethod
    def load(cls, path: Path, root: Path) -> Self | None:
        try:
            content = json.loads(path.read_bytes())
            if (found := content["format"]) > FORMAT:
                raise CorpusError(
                    f"{path} has storage format {found}, and this version of corpus-assets reads "
                    f"up to format {FORMAT}. Upgrade corpus-assets."
                )
            return cls.model_validate(content, context={"root": root})
        except FileNotFoundError:
            return None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError, KeyError, TypeError) as error:
            raise DamagedManifest(f"{path} is damaged. Restore it from a backup, or delete it.") from error

    def save(self, path: Path, root: Path) -> None:
        with atomically(path) as temporary:
            temporary.write_text(self.model_dump_json(context={"root": root}), encoding="utf-8")


class DamagedManifest(CorpusError):
    """A manifest that cannot be parsed."""
