"""One copy of the graph: its data folder, and the names that keep it apart from other definitions."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.launch import DEMO_BATCHES, Launch, batch_names
from corpus_assets.experiments.record import with_baseline
from corpus_assets.experiments.stages import STAGES
from corpus_assets.store.faults import CorruptCache, faults_explained
from corpus_assets.store.files import is_locked
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import Job

RAW_ASSET = "raw_corpus"
HELD_BY_COMMAND = "corpus-assets/held-by-command"  # a run's tag: a file that is locked while its command lives
# By the name of each one's recipe section.
ASSETS = {section: stage.asset for section, stage in STAGES.items()} | {"export": "training_shards"}


@dataclass(frozen=True)
class Deployment:
    folder: DataFolder
    prefix: tuple[str, ...] = ()

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    def name(self, base: str) -> str:
        """The name of a job, sensor, resource or step."""
        return self.key(base).to_python_identifier()

    @cached_property
    def batches(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.name("batch"))

    @cached_property
    def experiments(self) -> dg.DynamicPartitionsDefinition:
        return dg.DynamicPartitionsDefinition(name=self.name("experiment"))

    @contextmanager
    def job(self, context: dg.AssetExecutionContext) -> Iterator[Job]:
        """Workers for a step. A user's mistake in it is shown as a message, and is not retried."""
        try:
            with (
                getattr(context.resources, self.name("compute")).job(self.folder) as job,
                faults_explained(self.folder),
            ):
                yield job
        except CorpusError as error:
            raise dg.Failure(str(error), allow_retries=isinstance(error, CorruptCache)) from None

    def launched_config(self, context: dg.AssetExecutionContext, asset: str) -> dict[str, Any]:
        """Only the config as launched tells a key that is absent from one that is null."""
        steps: Any = context.run.run_config.get("ops") or {}
        return dict((steps.get(self.name(asset)) or {}).get("config") or {})

    def launch(self, context: dg.AssetExecutionContext) -> Launch:
        in_job = [section for section, asset in ASSETS.items() if context.job_def.has_node_named(self.name(asset))]
        steps = context.run.step_keys_to_execute  # a re-execution may have only some
        return Launch(
            self.folder,
            experiment=context.partition_key,
            id=context.run.run_id,
            changes={section: self.launched_config(context, asset) for section, asset in ASSETS.items()},
            stages=[section for section in in_job if not steps or self.name(ASSETS[section]) in steps],
            new_data="filter" in in_job,
        )

    def sync_partitions(self, instance: dg.DagsterInstance, former: Collection[str] = ()) -> list[str]:
        """List what the data folder has, and return the names. A partition that a user has just added is not
        in the folder yet, so only `former` names are taken away."""
        current = {self.batches: batch_names(self.folder), self.experiments: with_baseline(self.folder)}
        for partitions, names in current.items():
            instance.add_dynamic_partitions(str(partitions.name), names)
            listed = instance.get_dynamic_partitions(str(partitions.name))
            for name in {*former, *DEMO_BATCHES}.intersection(listed).difference(names):
                instance.delete_dynamic_partition(str(partitions.name), name)
        return [name for names in current.values() for name in names]

    def end_abandoned_runs(self, instance: dg.DagsterInstance) -> None:
        """A command that was killed leaves its run looking under way, and holding a place in the queue."""
        for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
            held = Path(run.tags.get(HELD_BY_COMMAND, ""))
            if held.is_relative_to(self.folder.root) and not is_locked(held):
                instance.report_run_failed(run, "The command that started this run was killed.")
