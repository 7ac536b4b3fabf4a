"""What each materialization shows. Numbers stand alone too, so that the UI plots them across experiments."""

from collections.abc import Iterable, Mapping
from typing import Any

import dagster as dg

from corpus_assets.experiments.published import Experiment
from corpus_assets.ingest.batch import Ingested
from corpus_assets.report import funnel, sections
from corpus_assets.report.elements import Element, Note, Table
from corpus_assets.report.markdown import to_markdown
from corpus_assets.store.corpus import raw_corpus, total
from corpus_assets.store.workers import Job

_DOCUMENT = [
    dg.TableColumn("doc_key", "VARCHAR", "Unique, and the same in every experiment."),
    dg.TableColumn("id", "VARCHAR", "The input's own id, or its file and record number."),
    *(dg.TableColumn(name, "VARCHAR") for name in ("source", "snapshot", "url", "text")),
    dg.TableColumn("metadata", "JSON", "The input's other fields."),
]
_IN_THE_MIX = [
    dg.TableColumn("position", "BIGINT", "The place in the shuffled mix, from 0."),
    dg.TableColumn("epoch", "INTEGER", "How many times the source had been gone through before."),
]


def of_batch(ingested: Ingested, job: Job) -> dict[str, Any]:
    batch = ingested.batch
    steps = raw_corpus([batch]).funnel
    return _of_funnel(steps, job) | {
        "dagster/column_schema": dg.TableSchema(_DOCUMENT),
        "unreadable": sum(shard.unreadable for shard in batch.shards),
        "files": len(batch.files),
        "files_read": len(ingested.read),
        "files_skipped": dg.MetadataValue.json(list(ingested.skipped[:1000])),
        "reader": dg.MetadataValue.json(batch.reader),
        "warnings": dg.MetadataValue.json(list(ingested.warnings)),
    }


def of_stage(experiment: Experiment, stage: str, job: Job) -> dict[str, Any]:
    corpus = experiment.results.stages[stage]
    warnings = [Note(warning, warning=True) for warning in corpus.warnings]
    common = _of_funnel(corpus.funnel, job) | {
        "dagster/column_schema": dg.TableSchema(_DOCUMENT + _IN_THE_MIX * (stage == "mix")),
        "dagster/uri": str(experiment.folder.experiment(experiment.name) / "corpus.duckdb"),
    }
    return (
        ({"funnel": common["funnel"]} if stage == "evaluate" else common)
        | {"details": _markdown([*warnings, *sections.OF_STAGE[stage](experiment)])}
        | sections.figures(experiment, stage)
        | _of_recipe(experiment)
    )


def of_export(experiment: Experiment, manifest: Mapping[str, Any]) -> dict[str, Any]:
    columns = ["name", "rows", "tokens", "bytes", "sha256"]
    files = Table("Files", columns, [[file.get(name) for name in columns] for file in manifest["files"][:50]])
    return {
        "funnel": _of_steps(experiment.results.decided.funnel),
        "details": _markdown([files]),
        "dagster/row_count": len(manifest["files"]),
        "dagster/uri": str(experiment.folder.training_shards(experiment.name)),
        "documents": manifest["rows"],
        "bytes": sum(file["bytes"] for file in manifest["files"]),
    } | _of_recipe(experiment)


def _of_funnel(steps: funnel.Funnel, job: Job) -> dict[str, Any]:
    *_, before, after = (total(sizes.values()) for sizes in steps.values())
    return {
        "funnel": _of_steps(steps),
        "dagster/row_count": after.documents,
        **{f"{name}_in": value for name, value in before._asdict().items()},
        **{f"{name}_out": value for name, value in after._asdict().items()},
        "share_kept": after.documents / max(before.documents, 1),
        "tasks_run": sum(job.tasks_run.values()),
    }


def _of_steps(steps: funnel.Funnel) -> dg.MarkdownMetadataValue:
    return _markdown([funnel.funnel_chart(steps), funnel.funnel_table(steps), funnel.last_step_table(steps)])


def _of_recipe(experiment: Experiment) -> dict[str, Any]:
    return {
        "differs_from_baseline": _markdown([sections.against_baseline(experiment)]),
        "recipe": dg.MetadataValue.json(experiment.results.recipe),
    }


def _markdown(elements: Iterable[Element]) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(to_markdown(elements))
