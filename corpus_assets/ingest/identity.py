"""Which of the files at hand a batch already knows, so that none is stored twice or takes another's name."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.locations import describe, from_stored, is_copy, is_url, target_of, to_stored
from corpus_assets.ingest.reuse import reused_paths
from corpus_assets.store.batches import Batch, InputFile
from corpus_assets.store.folder import DataFolder


def present_files(
    folder: DataFolder, batch: Batch, given: Sequence[InputFile], dropped: Sequence[InputFile]
) -> tuple[dict[str, InputFile], set[str]]:
    """Every file that can be read now, by its name in the batch, and the names of the given ones."""
    root, reused = folder.root, reused_paths(folder)
    found = {file.location: file for file in (*dropped, *given)}
    present: dict[str, InputFile] = {}
    names: dict[str, str] = {}  # by location
    for known in (*batch.files, *batch.refused):
        location = from_stored(known.location, root)
        if file := found.get(location) or _look_again(known, location, reused):
            present[known.name], names[location] = file, known.name
    if new := [file for location, file in found.items() if location not in names]:
        names |= _admit(new, batch, present)
    located = {name: file.but(name=name, location=to_stored(file.location, root)) for name, file in present.items()}
    return located, {names[file.location] for file in given}


def _look_again(known: InputFile, location: str, reused: Collection[str]) -> InputFile | None:
    """A server, or a path that serves one batch after another, is asked for a new version only when a run names it."""
    if is_url(location):
        return InputFile(name=known.name, location=location, stamp=known.stamp, size=known.size)
    file = describe(location)
    return None if file and file.stamp != known.stamp and target_of(location) in reused else file


def _admit(files: Sequence[InputFile], batch: Batch, present: dict[str, InputFile]) -> dict[str, str]:
    """Add files from new locations to `present`, and give the name that each location got."""
    stored = {file.name: file for file in batch.files if not file.damage}
    taken = {name: present.get(name, file).location for name, file in stored.items()}
    by_target = {target_of(file.location): name for name, file in present.items()}
    # A stored file that is gone may have been moved, which keeps its name, or renamed, which keeps its stamp.
    gone = defaultdict(list)
    for name in sorted(stored.keys() - present.keys()):
        gone[name].append(stored[name])
        gone[stored[name].stamp].append(stored[name])
    names = {}
    for file in files:
        if (target := target_of(file.location)) not in by_target:
            moved = (old for old in (*gone[file.name], *gone[file.stamp]) if old.name not in present)
            old = next((old for old in moved if is_copy(file, old)), None)
            if not old and file.name in taken:
                raise CorpusError(
                    f"{batch.name} already has a file named {file.name}, from {taken[file.name]}. "
                    f"Put {file.location} in a batch of its own with --snapshot NAME, or rename it."
                )
            name = (old or file).name
            present[name], by_target[target], taken[name] = file, name, file.location
        names[file.location] = by_target[target]
    return names
