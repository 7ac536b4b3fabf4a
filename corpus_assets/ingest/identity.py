"""Which of the files at hand a batch already knows, so that none is stored twice or takes another's name."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.locations import describe, from_stored, is_url, to_stored
from corpus_assets.store.batches import Batch, InputFile, stored_batches
from corpus_assets.store.files import content_digest
from corpus_assets.store.folder import DataFolder


def present_files(
    folder: DataFolder, batch: Batch, given: Sequence[InputFile], dropped: Sequence[InputFile]
) -> tuple[dict[str, InputFile], set[str]]:
    """Every file that can be read now, by its name in the batch, and the names of the given ones."""
    root, found = folder.root, {file.location: file for file in (*dropped, *given)}
    present: dict[str, InputFile] = {}
    names: dict[str, str] = {}  # by location
    changed: list[InputFile] = []
    for known in (*batch.files, *batch.refused):
        location = from_stored(known.location, root)
        if file := found.get(location) or _look_again(known, location):
            present[known.name], names[location] = file.but(first_stamp=known.first_stamp), known.name
            changed += [known] * (location not in found and file.stamp != known.stamp)
    for name in _taken_over(folder, changed):
        present.pop(name, None)
    if new := [file for location, file in found.items() if location not in names]:
        names |= _admit(new, batch, present)
    located = {name: file.but(name=name, location=to_stored(file.location, root)) for name, file in present.items()}
    return located, {names[file.location] for file in given}


def _look_again(known: InputFile, location: str) -> InputFile | None:
    """A server is asked about a file only when a run names it."""
    if is_url(location):
        return InputFile(name=known.name, location=location, stamp=known.stamp, size=known.size)
    return describe(location)


def _taken_over(folder: DataFolder, changed: Sequence[InputFile]) -> Iterator[str]:
    """The files whose path has also served another batch, for other content, as when downloads go to one place.

    What lies there now is no new version of them.
    """
    waiting = {file.location: file for file in changed}
    for batch in takewhile(lambda _: waiting, stored_batches(folder)) if waiting else ():
        for other in (*batch.files, *batch.refused):
            if other.location in waiting and other.first_stamp != waiting[other.location].first_stamp:
                yield waiting.pop(other.location).name


def _admit(files: Sequence[InputFile], batch: Batch, present: dict[str, InputFile]) -> dict[str, str]:
    """Add files from new locations to `present`, and give the name that each location got."""
    stored = {file.name: file for file in batch.files if not file.damage}
    taken = {name: present.get(name, file).location for name, file in stored.items()}
    by_target = {_target(file.location): name for name, file in present.items()}
    # A stored file that is gone may have been moved, which keeps its name, or renamed, which keeps its stamp.
    gone = defaultdict(list)
    for name in sorted(stored.keys() - present.keys()):
        gone[name].append(stored[name])
        gone[stored[name].stamp].append(stored[name])
    names = {}
    for file in files:
        if (target := _target(file.location)) not in by_target:
            moved = (old for old in (*gone[file.name], *gone[file.stamp]) if old.name not in present)
            old = next((old for old in moved if _is_copy(file, old)), None)
            if not old and file.name in taken:
                raise CorpusError(
                    f"{batch.name} already has a file named {file.name}, from {taken[file.name]}. "
                    f"Put {file.location} in a batch of its own with --snapshot NAME, or rename it."
                )
            name = (old or file).name
            present[name], by_target[target], taken[name] = file.but(first_stamp=file.stamp), name, file.location
        names[file.location] = by_target[target]
    return names


def _target(location: str) -> str:
    return location if is_url(location) else os.path.realpath(location)


def _is_copy(file: InputFile, old: InputFile) -> bool:
    return not is_url(file.location) and file.size == old.size and content_digest(file.location) == old.digest
