"""One copy of the graph: its data folder, and the names that keep it apart from other definitions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import dagster as dg

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.launch import Launch
from corpus_assets.experiments.stages import STAGES
from corpus_assets.store.faults import faults_explained
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import Job

RAW_ASSET = "raw_corpus"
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
            raise dg.Failure(str(error), allow_retries=False) from None

    def launched_config(self, context: dg.AssetExecutionContext, asset: str) -> dict[str, Any]:
        """Only the config as launched tells a key that is absent from one that is null."""
        steps: Any = context.run.run_config.get("ops") or {}
        return dict((steps.get(self.name(asset)) or {}).get("config") or {})

    def launch(self, context: dg.AssetExecutionContext) -> Launch:
        return Launch(
            self.folder,
            experiment=context.partition_key,
            id=context.run.run_id,
            changes={section: self.launched_config(context, asset) for section, asset in ASSETS.items()},
            stages=[s for s, asset in ASSETS.items() if context.job_def.has_node_named(self.name(asset))],
        )
