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
from corpus_assets.defs.deployment import ASSETS, RAW_ASSET, Deployment
from corpus_assets.errors import CorpusError
from corpus_assets.experiments.launch import DEMO_BATCHES, batch_names
from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.record import BASELINE, Record, experiment_names
from corpus_assets.recipes.recipe import Changes, Recipe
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
        with folder.lock("run", name):
            # Recorded here, as run config can change a recipe but not replace it.
            recipe = Record(folder, name).launch(run_id, changes, replacement).model_dump(mode="json")
            config = {ASSETS[part]: {key: recipe[part][key] for key in keys or ()} for part, keys in changes.items()}
            self._execute(EXPERIMENT_JOB, name, config, run_id)
            return Experiment.open(folder, name)

    def sync_partitions(self, dropped_batches: Sequence[str] = (), dropped_experiments: Sequence[str] = ()) -> None:
        folder = self.deployment.folder
        for partitions, names, dropped in (
            (self.deployment.batches, batch_names(folder), [*dropped_batches, *DEMO_BATCHES]),
            (
                self.deployment.experiments,
                list(dict.fromkeys([BASELINE, *experiment_names(folder)])),
                dropped_experiments,
            ),
        ):
            self.instance.add_dynamic_partitions(str(partitions.name), names)
            for name in set(dropped).difference(names):
                self.instance.delete_dynamic_partition(str(partitions.name), name)

    def _execute(
        self, job: str, partition: str, config: Mapping[str, Any], run_id: str | None = None
    ) -> dg.ExecuteInProcessResult:
        run_config = {
            "ops": {step: {"config": values} for step, values in config.items()},
            "resources": {"compute": {"config": {k: v for k, v in self.compute.items() if v is not None}}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        try:
            return self.definitions.resolve_job_def(job).execute_in_process(
                run_config, self.instance, partition, run_id=run_id
            )
        except dg.Failure as failure:
            raise CorpusError(failure.description) from None


@contextmanager
def open_runner(folder: DataFolder, **compute: Any) -> Iterator[Runner]:
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    # Two processes that set up a new home at once would trip over each other's tables.
    with folder.lock("dagster"):
        instance = dg.DagsterInstance.from_config(str(dagster_home(folder)))
    with instance:
        yield Runner(Deployment(folder), instance, build_definitions(folder.root), compute)
