"""The asset graph. Each body resolves the recipe, calls the stage and returns its metadata."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import dagster as dg

from corpus_assets.defs import metadata
from corpus_assets.defs.checks import check_results, check_specs
from corpus_assets.defs.config import CONFIGS, ExportConfig, RawConfig
from corpus_assets.defs.deployment import ASSETS, RAW_ASSET, Deployment
from corpus_assets.errors import CorpusError
from corpus_assets.experiments.launch import read_batch
from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.stages import MAIN_STAGES
from corpus_assets.export.stage import training_shards
from corpus_assets.store.workers import Job

_ROWS = {
    "filter": "A document that passed every rule, as edited.",
    "dedup": "A survivor of dedup, with repeated passages cut if asked.",
    "decontaminate": "A survivor that holds no evaluation item.",
    "mix": "One position of the shuffled training mix.",
    "export": "A file for the trainer. Made only when `format` is set.",
    "evaluate": "A proxy model's score on a held-out set. Made only when `held_out` is set.",
}
_UPSTREAM = {
    "dedup": "filter",
    "decontaminate": "dedup",
    "mix": "decontaminate",
    "export": "mix",
    "evaluate": "mix",
}
Events = Iterator[dg.MaterializeResult[None]]


def raw_asset(deployment: Deployment) -> dg.AssetsDefinition:
    @dg.asset(**_common(deployment, RAW_ASSET, "A document as it was read."), partitions_def=deployment.batches)
    def raw(context: dg.AssetExecutionContext, config: RawConfig) -> Events:  # type: ignore[valid-type]
        changes = deployment.launched_config(context, RAW_ASSET)
        with deployment.job(context) as job:
            ingested = read_batch(job, context.partition_key, changes.pop("paths", None) or (), changes)
        for warning in ingested.warnings:
            context.log.warning(warning)
        yield dg.MaterializeResult(
            metadata=metadata.of_batch(ingested, job), data_version=dg.DataVersion(ingested.batch.key)
        )

    return raw


def stage_asset(deployment: Deployment, stage: str) -> dg.AssetsDefinition:
    @dg.asset(**_of_experiment(deployment, stage), check_specs=check_specs(deployment, stage))
    def asset(context: dg.AssetExecutionContext, config: CONFIGS[stage]) -> Events:  # type: ignore[valid-type]
        with deployment.job(context) as job:
            if stage == "evaluate" and not deployment.launch(context).recipe.evaluate.held_out:
                yield from _skip(context, "evaluate.held_out names no text")
                return
            experiment = _advance(context, deployment, job, stage)
            corpus = experiment.results.stages[stage]
            yield dg.MaterializeResult(
                metadata=metadata.of_stage(experiment, stage, job),
                data_version=dg.DataVersion(corpus.key),
                check_results=check_results(experiment, stage),
            )

    return asset


def export_asset(deployment: Deployment) -> dg.AssetsDefinition:
    @dg.asset(**_of_experiment(deployment, "export"))
    def asset(context: dg.AssetExecutionContext, config: ExportConfig) -> Events:  # type: ignore[valid-type]
        with deployment.job(context) as job:
            launch = deployment.launch(context)
            if not launch.recipe.export.format:
                yield from _skip(context, "export.format is not set")
                return
            experiment = _advance(context, deployment, job, "mix")
            with launch.on_trial("export"):
                manifest = training_shards(job, experiment, launch.recipe)
            yield dg.MaterializeResult(metadata=metadata.of_export(experiment, manifest))

    return asset


def _skip(context: dg.AssetExecutionContext, why: str) -> Events:
    context.log.info(f"Skipped, as {why}.")
    # A backfill counts a partition that yields nothing as failed.
    if "dagster/backfill" in context.run.tags:
        yield dg.MaterializeResult(metadata={"skipped": why, "dagster/row_count": 0})


def _advance(context: dg.AssetExecutionContext, deployment: Deployment, job: Job, stage: str) -> Experiment:
    launch = deployment.launch(context)
    try:
        experiment, redone = launch.advance(job, stage)
    except CorpusError:
        status = {"status": "not in effect: a later step of this run failed, so the earlier results stand"}
        for done in takewhile(stage.__ne__, launch.stages if stage in MAIN_STAGES else ()):
            # Not by `log_event`, which a failing step never passes on.
            context.instance.report_runless_asset_event(
                dg.AssetObservation(deployment.key(ASSETS[done]), None, status, launch.experiment)
            )
        raise
    for earlier in redone:
        described = metadata.of_stage(experiment, earlier, job)
        context.log_event(dg.AssetMaterialization(deployment.key(ASSETS[earlier]), None, described, experiment.name))
    for warning in experiment.results.stages[stage].warnings:
        context.log.warning(warning)
    return experiment


def _of_experiment(deployment: Deployment, section: str) -> dict[str, Any]:
    every_batch = dg.AssetDep(deployment.key(RAW_ASSET), partition_mapping=dg.AllPartitionMapping())
    return _common(deployment, ASSETS[section], _ROWS[section]) | {
        "partitions_def": deployment.experiments,
        "deps": [deployment.key(ASSETS[_UPSTREAM[section]]) if section in _UPSTREAM else every_batch],
        "output_required": section not in ("export", "evaluate"),
    }


def _common(deployment: Deployment, asset: str, row: str) -> dict[str, Any]:
    return {
        "key": deployment.key(asset),
        "description": row,
        "group_name": deployment.name("corpus"),
        "kinds": {"duckdb"},
        "required_resource_keys": {deployment.name("compute")},
    }
