"""The folder that an export goes to. It never looks complete before it is, and other people's files are safe."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.store.exports import MANIFEST, WRITTEN_BY, manifest_in, read_ours
from corpus_assets.store.files import UNFINISHED, atomically

CARD = "README.md"
# Lists our files while the manifest is away, so that an export cut short can be done again.
_JOURNAL = "UNFINISHED-EXPORT.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staging_in(directory: Path, names: Iterable[str]) -> Iterator[Path]:
    """A hidden folder to write in, each file under its name plus UNFINISHED. `names` are checked at once."""
    if directory.exists() and not directory.is_dir():
        raise CorpusError(f"{directory} is a file. Export needs a folder.")
    _refuse_to_overwrite(directory, [MANIFEST, CARD, *names])
    staging = directory / f".export{UNFINISHED}"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def commit(staging: Path, manifest: dict[str, Any]) -> None:
    """Put the staged files in place of an earlier export's, and the manifest last."""
    directory, files = staging.parent, manifest["files"]
    _refuse_to_overwrite(directory, [file["name"] for file in files])
    earlier = [file for file in _listed(directory) if _is_as_written(directory, file)]
    _write_json(directory / _JOURNAL, {"written_by": WRITTEN_BY, "files": [*earlier, *files]})
    (directory / MANIFEST).unlink(missing_ok=True)
    for file in earlier:
        (directory / file["name"]).unlink(missing_ok=True)
    for file in files:
        (staging / (file["name"] + UNFINISHED)).replace(directory / file["name"])
    _write_json(directory / MANIFEST, {"written_by": WRITTEN_BY} | manifest)
    (directory / _JOURNAL).unlink()


def _refuse_to_overwrite(directory: Path, names: Iterable[str]) -> None:
    listed = _listed(directory)
    for name in names:
        if name == MANIFEST:
            ours = bool(manifest_in(directory))
        else:
            ours = any(file["name"] == name and _is_as_written(directory, file) for file in listed)
        if (directory / name).exists() and not ours:
            raise CorpusError(
                f"{directory / name} was not written by an export, or was changed since. "
                "Move it away, or export to another folder."
            )


def _listed(directory: Path) -> list[dict[str, Any]]:
    files = (file for name in (MANIFEST, _JOURNAL) for file in read_ours(directory / name).get("files", ()))
    return [file for file in files if Path(file["name"]).name == file["name"]]


def _is_as_written(directory: Path, file: dict[str, Any]) -> bool:
    path = directory / file["name"]
    return path.is_file() and path.stat().st_size == file["bytes"] and checksum(path) == file["sha256"]


def _write_json(path: Path, content: dict[str, Any]) -> None:
    with atomically(path) as temporary:
        temporary.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
