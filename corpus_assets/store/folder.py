"""Where everything lies in a data folder."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpus_assets.errors import CorpusError
from corpus_assets.store.files import fingerprint, is_locked, locked

RAW_SHARDS = "shards"
# A data folder may be one that already had a `cache` or a `scratch`, so only names of our making are deleted.
_HEX_NAME = "[0-9a-f]" * 32
_NAME = re.compile(r"(?!.*\.\.)\w[\w.=+@ -]{0,119}(?<! )")


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and len(name.encode()) <= 240


def checked_name(name: str, what: str) -> str:
    """Names become folders, so one such as `../x` would reach outside the data folder."""
    if not is_name(name):
        raise CorpusError(
            f"{name!r} cannot name {what}. Start with a letter or digit, go on with those, "
            "spaces, single dots or any of _ = + @ -, and stop at 120 characters."
        )
    return name


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @classmethod
    def at(cls, path: str | Path | None = None) -> "DataFolder":
        root = Path(path or os.environ.get("CORPUS_ASSETS_DATA") or "data").expanduser().resolve()
        if root.is_file():
            raise CorpusError(f"{root} is a file, and cannot be a data folder. Name input files without --data.")
        return cls(root)

    @property
    def inbox(self) -> Path:
        """Where users drop files, under SOURCE/SNAPSHOT."""
        return self.root / "raw"

    @property
    def batches(self) -> Path:
        return self.root / "batches"

    @property
    def experiments(self) -> Path:
        return self.root / "experiments"

    @property
    def cache(self) -> Path:
        """Everything that can be made again from the raw shards."""
        return self.root / "cache"

    def batch_manifest(self, source: str, snapshot: str) -> Path:
        return self.batches / checked_name(source, "a source") / f"{checked_name(snapshot, 'a snapshot')}.json"

    def experiment(self, name: str) -> Path:
        return self.experiments / checked_name(name, "an experiment")

    def training_shards(self, experiment: str) -> Path:
        return self.experiment(experiment) / "training_shards"

    def raw_shard(self, *inputs: object) -> Path:
        return self.root / RAW_SHARDS / f"{fingerprint(*inputs)}.duckdb"

    def derived(self, kind: str, *inputs: object, suffix: str = ".duckdb") -> Path:
        """The file made from these inputs, which must include the step's settings and version."""
        return self.cache / kind / f"{fingerprint(kind, *inputs)}{suffix}"

    def raw_shards(self) -> list[Path]:
        return list(self.root.glob(f"{RAW_SHARDS}/{_HEX_NAME}.duckdb"))

    def derived_files(self) -> list[Path]:
        ours = (".duckdb", ".json", ".arrow", ".arpa", ".corrupt")
        return [path for path in self.cache.glob(f"*/{_HEX_NAME}.*") if path.suffix in ours]

    def lock(self, *name: str, shared: bool = False) -> AbstractContextManager[None]:
        return locked(self.root / "locks" / fingerprint(*name), shared=shared)

    @contextmanager
    def scratch(self, purpose: str = "step") -> Iterator[Path]:
        """A temporary folder that every worker can reach. It is locked for as long as its owner lives."""
        path = self.root / "scratch" / f"{purpose}-{uuid.uuid4().hex}"
        with ExitStack() as held:
            with self.lock("scratch"):
                held.enter_context(locked(path / "owner"))
            try:
                yield path
            finally:
                shutil.rmtree(path, ignore_errors=True)

    def sweep_scratch(self) -> int:
        """Delete what killed runs left behind, and return how many jobs are running."""
        with self.lock("scratch"):
            paths = {path: is_locked(path / "owner") for path in self.root.glob(f"scratch/*-{_HEX_NAME}")}
        for path, in_use in paths.items():
            if not in_use:
                shutil.rmtree(path, ignore_errors=True)
        return sum(in_use and path.name.startswith("job-") for path, in_use in paths.items())
