"""One step of a run: from what was launched to a batch or an experiment brought up to date."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from corpus_assets.demo.documents import SIZES, demo_file
from corpus_assets.errors import CorpusError, Fault
from corpus_assets.experiments.housekeeping import retire_demo
from corpus_assets.experiments.pipeline import run_stages
from corpus_assets.experiments.published import Experiment, load_results, publish
from corpus_assets.experiments.record import Record
from corpus_assets.experiments.stages import MAIN_STAGES, STAGES
from corpus_assets.ingest.batch import Ingested, ingest
from corpus_assets.ingest.pending import pending_batches
from corpus_assets.recipes.recipe import Changes, Recipe
from corpus_assets.store.batches import DEMO_SNAPSHOT, stored_batches
from corpus_assets.store.faults import faults_explained
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import Job

DEMO_BATCHES = [f"{source}/{DEMO_SNAPSHOT}" for source in SIZES]


@dataclass(frozen=True)
class Launch:
    """A run of one experiment."""

    folder: DataFolder
    experiment: str
    id: str
    changes: Changes
    stages: Collection[str]  # that the run is to materialize
    new_data: bool  # whether it is to read the batches as they are now

    @property
    def recipe(self) -> Recipe:
        return Record(self.folder, self.experiment).launch(self.id, self.changes)

    @contextmanager
    def on_trial(self, section: str) -> Iterator[None]:
        """Settings that the data shows to be wrong do not stay on record. Those of a published mix do."""
        try:
            yield
        except CorpusError as error:
            if not isinstance(error, Fault):
                Record(self.folder, self.experiment).take_back(self.id, None if section in MAIN_STAGES else section)
            raise

    def advance(self, job: Job, stage: str) -> tuple[Experiment, list[str]]:
        """The experiment up to a stage, and the earlier stages that had to be redone outside the run's own."""
        recipe, earlier = self.recipe, load_results(self.folder, self.experiment)
        with self.on_trial(stage):
            results = run_stages(job, recipe, stage, earlier, new_data=self.new_data)
        # Not before the run's last stage, so that a run that dies leaves the earlier results whole.
        if set(MAIN_STAGES[list(STAGES).index(stage) + 1 :]).isdisjoint(self.stages):
            with faults_explained(self.folder):
                publish(self.folder, self.experiment, results)
        before = {name: corpus.key for name, corpus in earlier.stages.items()} if earlier else {}
        redone = [
            name
            for name in list(STAGES)[: list(STAGES).index(stage)]
            if name not in self.stages and before.get(name) != results.stages[name].key
        ]
        return Experiment(self.folder, self.experiment, results), redone


def batch_names(folder: DataFolder) -> list[str]:
    """Every batch that is stored or waiting. A folder with none has the demo's."""
    names = {batch.name for batch in stored_batches(folder) if batch.shards or batch.refused}
    names |= {f"{waiting.source}/{waiting.snapshot}" for waiting in pending_batches(folder)}
    return sorted(names.difference(DEMO_BATCHES)) or DEMO_BATCHES


def read_batch(job: Job, name: str, paths: Sequence[str], changes: Mapping[str, Any]) -> Ingested:
    source, slash, snapshot = name.partition("/")
    if not slash:
        raise CorpusError(f"A batch is named SOURCE/SNAPSHOT, such as {name}/default.")
    if snapshot == DEMO_SNAPSHOT:
        if paths or name not in DEMO_BATCHES:
            raise CorpusError(f"The snapshot name {DEMO_SNAPSHOT} is kept for the demo. Choose another.")
        if any(batch.shards for batch in stored_batches(job.folder) if batch.snapshot != DEMO_SNAPSHOT):
            raise CorpusError(
                f"{job.folder.root} holds real data, which the demo never mixes into. "
                "Give it a folder of its own: corpus-assets demo --data demo-data"
            )
        paths = [str(demo_file(job.folder, source))]
    try:
        with faults_explained(job.folder):
            return ingest(job, source, snapshot, paths, changes)
    finally:
        retire_demo(job.folder)
