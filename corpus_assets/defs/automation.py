"""Keeping Dagster in step with the data folder, and the data folder in step with new files."""

import json
from collections.abc import Iterator
from typing import Any

import dagster as dg

from corpus_assets.defs.checks import currency
from corpus_assets.defs.deployment import ASSETS, Deployment
from corpus_assets.experiments.stages import MAIN_STAGES
from corpus_assets.experiments.upkeep import batch_to_wake_followers, batches_due, followers_due, statuses
from corpus_assets.ingest.pending import misplaced_files
from corpus_assets.store.files import fingerprint

_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]
_ON = dg.DefaultSensorStatus.RUNNING


def partitions_sensor(deployment: Deployment, seconds: int) -> dg.SensorDefinition:
    @dg.sensor(name=deployment.name("keep_in_step"), minimum_interval_seconds=seconds, default_status=_ON)
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Lists the data folder's batches and experiments as partitions, and marks results that are stale."""
        seen = json.loads(context.cursor or "{}")
        deployment.end_abandoned_runs(context.instance)
        names, now = deployment.sync_partitions(context.instance, seen.get("names", ())), statuses(deployment.folder)
        events = list(_staleness_events(deployment, seen.get("statuses", {}), now))
        return dg.SensorResult(asset_events=events, cursor=json.dumps({"names": names, "statuses": now}))

    return sensor


def new_files_sensor(
    deployment: Deployment, ingest: Any, seconds: int, quiet_seconds: int, on: bool
) -> dg.SensorDefinition:
    status = _ON if on else dg.DefaultSensorStatus.STOPPED

    @dg.sensor(name=deployment.name("new_files"), job=ingest, minimum_interval_seconds=seconds, default_status=status)
    def sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Reads new and changed files under raw/SOURCE/SNAPSHOT/ once they have stopped changing."""
        return _ingest_requests(deployment, context, batches_due(deployment.folder, quiet_seconds))

    return sensor


def nightly_schedule(
    deployment: Deployment, ingest: Any, cron: str, quiet_seconds: int, on: bool
) -> dg.ScheduleDefinition:
    status = dg.DefaultScheduleStatus.RUNNING if on else dg.DefaultScheduleStatus.STOPPED

    @dg.schedule(name=deployment.name("nightly"), job=ingest, cron_schedule=cron, default_status=status)
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Reads the batches that are missing or stale."""
        due = batches_due(deployment.folder, quiet_seconds) or batch_to_wake_followers(deployment.folder)
        return _ingest_requests(deployment, context, due)

    return schedule


def followers_sensor(deployment: Deployment, experiment_job: Any, seconds: int) -> dg.SensorDefinition:
    name = deployment.name("refresh_followers")

    @dg.sensor(name=name, job=experiment_job, minimum_interval_seconds=seconds, default_status=_ON)
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        """Once nightly or new_files has read batches, refreshes baseline and each experiment that follows."""
        latest = context.instance.get_runs(dg.RunsFilter(tags=_tags(deployment, "ingest")), limit=1)
        if not latest or latest[0].run_id == context.cursor:
            return dg.SkipReason("Neither nightly nor new_files has read a batch since the last refresh.")
        if any(_is_under_way(deployment, context.instance, work) for work in ("ingest", "refresh")):
            return dg.SkipReason("Earlier runs are still under way.")
        due = followers_due(deployment.folder)
        return dg.SensorResult(
            run_requests=[dg.RunRequest(partition_key=name, tags=_tags(deployment, "refresh")) for name in due],
            dynamic_partitions_requests=[deployment.experiments.build_add_request(due)],
            cursor=latest[0].run_id,
        )

    return sensor


def _ingest_requests(
    deployment: Deployment,
    context: dg.SensorEvaluationContext | dg.ScheduleEvaluationContext,
    due: dict[str, str],
) -> list[dg.RunRequest] | dg.SkipReason:
    for warning in misplaced_files(deployment.folder):
        context.log.warning(warning)
    if _is_under_way(deployment, context.instance, "ingest"):
        return dg.SkipReason("Batches are still being read.")
    context.instance.add_dynamic_partitions(str(deployment.batches.name), list(due))
    requests = [
        dg.RunRequest(fingerprint(name, work), partition_key=name, tags=_tags(deployment, "ingest"))
        for name, work in due.items()
    ]
    return requests or dg.SkipReason("Nothing is new, or it is still arriving.")


def _tags(deployment: Deployment, work: str) -> dict[str, str]:
    return {"corpus-assets/automatic": deployment.name(work)}


def _is_under_way(deployment: Deployment, instance: dg.DagsterInstance, work: str) -> bool:
    return instance.get_runs_count(dg.RunsFilter(tags=_tags(deployment, work), statuses=_UNFINISHED)) > 0


def _staleness_events(
    deployment: Deployment, before: dict[str, dict[str, str]], now: dict[str, dict[str, str]]
) -> Iterator[dg.AssetObservation | dg.AssetCheckEvaluation]:
    for stage, of_stage in now.items():
        key, earlier = deployment.key(ASSETS[stage]), before.get(stage, {})
        for name, status in of_stage.items():
            if status != earlier.get(name, ""):
                yield dg.AssetObservation(key, partition=name, metadata={"status": status or "current"})
        if of_stage != earlier and stage in MAIN_STAGES:
            yield dg.AssetCheckEvaluation(key, **currency(of_stage))
