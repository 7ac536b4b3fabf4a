"""Runs started from the command line. They go through Dagster, so that they appear in the UI."""

import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from corpus_assets.defs.build import EXPERIMENT_JOB, INGEST_JOB, build_definitions
from corpus_assets.defs.deployment import ASSETS, HELD_BY_COMMAND, RAW_ASSET, Deployment
from corpus_assets.errors import CorpusError, Fault
from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.record import Record
from corpus_assets.recipes.recipe import Changes, Recipe
from corpus_assets.store.faults import CorruptCache
from corpus_assets.store.files import atomically
from corpus_assets.store.folder import DataFolder


def dagster_home(folder: DataFolder) -> Path:
    """The home that the command line and the UI share, set up if it is new."""
    if own := os.environ.get("DAGSTER_HOME"):
        return Path(own).expanduser()
    settings = folder.root / "dagster" / "dagster.yaml"
    if not settings.exists():
        with atomically(settings) as temporary:
            temporary.write_bytes(Path(__file__).with_name("dagster.yaml").read_bytes())
    return settings.parent


@dataclass(frozen=True)
class Runner:
    deployment: Deployment
    instance: dg.DagsterInstance
    definitions: dg.Definitions
    compute: Mapping[str, Any]

    def ingest(self, batch: str, paths: Sequence[str], reader: Mapping[str, Any]) -> list[str]:
        """Materialize one batch, and return its warnings."""
        self.instance.add_dynamic_partitions(str(self.deployment.batches.name), [batch])
        result = self._execute(INGEST_JOB, batch, {RAW_ASSET: {"paths": list(paths), **reader}})
        (materialization,) = result.asset_materializations_for_node(RAW_ASSET)
        return materialization.metadata["warnings"].value  # type: ignore[return-value]

    def run_experiment(self, name: str, changes: Changes, replacement: Recipe | None = None) -> Experiment:
        folder, run_id = self.deployment.folder, str(uuid.uuid4())
        self.instance.add_dynamic_partitions(str(self.deployment.experiments.name), [name])
        with folder.lock("run", name), folder.lock("store", shared=True):
            # Recorded here, as run config can change a recipe but not replace it.
            recipe = Record(folder, name).launch(run_id, changes, replacement).model_dump(mode="json")
            config = {ASSETS[part]: {key: recipe[part][key] for key in keys or ()} for part, keys in changes.items()}
            try:
                self._execute(EXPERIMENT_JOB, name, config, run_id)
            except CorruptCache:
                self._execute(EXPERIMENT_JOB, name, config)
            return Experiment.open(folder, name)

    def sync_partitions(self, *former: str) -> None:
        self.deployment.sync_partitions(self.instance, former)

    def _execute(
        self, job: str, partition: str, config: Mapping[str, Any], run_id: str | None = None
    ) -> dg.ExecuteInProcessResult:
        run_config = {
            "ops": {step: {"config": values} for step, values in config.items()},
            "resources": {"compute": {"config": {k: v for k, v in self.compute.items() if v is not None}}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        try:
            with self.deployment.folder.scratch("command") as held:
                tags = {HELD_BY_COMMAND: str(held / "owner")}
                return self.definitions.resolve_job_def(job).execute_in_process(
                    run_config, self.instance, partition, run_id=run_id, tags=tags
                )
        except dg.Failure as failure:
            raise (CorruptCache if failure.allow_retries else CorpusError)(failure.description) from None
        except dg.DagsterExecutionInterruptedError:
            raise Fault("The run was stopped. Finished shards are kept, so run again to go on.") from None


@contextmanager
def open_runner(folder: DataFolder, **compute: Any) -> Iterator[Runner]:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    # Two processes that set up a new home at once would trip over each other's tables.
    with folder.lock("dagster"):
        instance = dg.DagsterInstance.from_config(str(dagster_home(folder)))
    with instance:
        (deployment := Deployment(folder)).end_abandoned_runs(instance)
        yield Runner(deployment, instance, build_definitions(folder.root), compute)
