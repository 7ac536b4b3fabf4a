"""An experiment's results: one chain of stages, each made from the one before, replaced as a whole."""

from pathlib import Path
from typing import Any

from corpus_assets.store.corpus import Corpus, Shard
from corpus_assets.store.files import Manifest


class Results(Manifest):
    raw: Corpus
    stages: dict[str, Corpus]  # by recipe section, in order
    recipe: dict[str, Any]  # as it was when each stage was made
    settings: dict[str, str]  # a fingerprint of each stage's settings and of the files that they name

    @property
    def decided(self) -> Corpus:
        """The last stage that decided any fates."""
        return self.stages.get("mix") or list(self.stages.values())[-1]

    @property
    def shards(self) -> dict[int, Shard]:
        return {shard.id: shard for shard in self.decided.shards}

    def table(self, stage: str, kind: str) -> tuple[Path, ...]:
        """The files of a table that a stage may have made."""
        return self.stages[stage].files.get(kind, ()) if stage in self.stages else ()

    def stored_files(self) -> set[Path]:
        return set().union(*(corpus.stored_files() for corpus in (self.raw, *self.stages.values())))
