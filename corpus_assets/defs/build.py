"""The definitions, for this project's own Dagster or for someone else's."""

from collections.abc import Sequence
from pathlib import Path

import dagster as dg

from corpus_assets.defs import automation
from corpus_assets.defs.assets import export_asset, raw_asset, stage_asset
from corpus_assets.defs.deployment import Deployment
from corpus_assets.defs.resources import Compute
from corpus_assets.experiments.stages import STAGES
from corpus_assets.store.folder import DataFolder

INGEST_JOB, EXPERIMENT_JOB = "ingest_batch", "run_experiment"


def build_definitions(
    data: str | Path | None = None,
    key_prefix: str | Sequence[str] = (),
    cron: str = "0 2 * * *",
    *,
    automatic: bool = False,
    poll_seconds: int = 30,
    quiet_seconds: int = 60,
    workers: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
) -> dg.Definitions:
    """The graph over one data folder, with its jobs, schedule and sensors, ready for `Definitions.merge`.

    `automatic` starts the schedule and the new_files sensor without a click. Sensors look every `poll_seconds`,
    and a batch must have been still for `quiet_seconds` before it is read.
    """
    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix
    deployment = Deployment(DataFolder.at(data), tuple(filter(None, prefix)))
    raw = raw_asset(deployment)
    of_experiments = [*(stage_asset(deployment, stage) for stage in STAGES), export_asset(deployment)]
    # A process for each step would cost seconds, and the steps spread their own work.
    ingest, experiment = (
        dg.define_asset_job(deployment.name(name), assets, description=about, executor_def=dg.in_process_executor)
        for name, assets, about in (
            (INGEST_JOB, [raw], "Read one batch's new and changed files."),
            (
                EXPERIMENT_JOB,
                of_experiments,
                "Run one experiment. Run config holds only changes to its recipe.",
            ),
        )
    )
    return dg.Definitions(
        assets=[raw, *of_experiments],
        jobs=[ingest, experiment],
        schedules=[automation.nightly_schedule(deployment, ingest, cron, quiet_seconds, automatic)],
        sensors=[
            automation.partitions_sensor(deployment, poll_seconds),
            automation.new_files_sensor(deployment, ingest, poll_seconds, quiet_seconds, automatic),
            automation.followers_sensor(deployment, experiment, poll_seconds),
        ],
        resources={deployment.name("compute"): Compute(workers=workers, memory=memory, scheduler=scheduler)},
    )
