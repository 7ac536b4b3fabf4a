"""The export itself, behind the `export` command and `training_shards`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.experiments.published import Experiment, staleness
from corpus_assets.export.destination import CARD, commit, staging_in
from corpus_assets.export.documents import COLUMNS, MIX_COLUMNS, write_documents
from corpus_assets.export.fields import fields_of
from corpus_assets.export.formats import Writer, entry, names_of_part
from corpus_assets.recipes.outputs import Format
from corpus_assets.recipes.recipe import Changes, Recipe, merged
from corpus_assets.report.card import dataset_card
from corpus_assets.report.funnel import funnel_json
from corpus_assets.store.exports import manifest_in
from corpus_assets.store.files import UNFINISHED
from corpus_assets.store.views import STAGE_OF_VIEW, VIEWS, open_views
from corpus_assets.store.workers import Job

_ORDER_OF_TABLE = {
    "ledger": "snapshot != 'default', snapshot, source, file, record",
    "signals": "doc_key",
    "cuts": "doc_key, start, rule",
}


def export_view(job: Job, experiment: Experiment, recipe: Recipe, view: str, directory: Path) -> dict[str, Any]:
    """Write a view as `recipe.export` says, and return the manifest."""
    settings, results = recipe.export, experiment.results
    format, part_bytes = settings.format or "parquet", settings.shard_megabytes * 10**6
    _refuse_mistakes(experiment, recipe, view)
    redacted = {
        source: list(recipe.filter.for_source(source).redact or ()) if view in STAGE_OF_VIEW else []
        for source in results.raw.sources
    }
    with (
        job.folder.lock("export", str(directory.resolve())),
        staging_in(directory.resolve(), names_of_part(0, format)) as staging,
    ):
        writer, about_tokens = _writer(job, recipe, Writer(format, staging))
        if view in _ORDER_OF_TABLE:
            files = list(_write_table(job, experiment, view, writer, part_bytes))
        else:
            corpus = results.stages[STAGE_OF_VIEW[view]] if view in STAGE_OF_VIEW else results.raw
            if settings.with_metadata:
                writer = replace(writer, fields=fields_of(job.folder, corpus, [*COLUMNS, *MIX_COLUMNS, "metadata"]))
            without_email = [source for source, kinds in redacted.items() if "email" in kinds]
            files = write_documents(job, corpus, writer, part_bytes, settings.with_metadata, without_email)
        manifest = {
            "experiment": experiment.name,
            "view": view,
            "results": results.decided.key,
            "stale": (stale := staleness(job.folder, experiment.name)) and stale.why,
            "redacted": redacted,
            "format": format,
            "rows": sum(file.get("rows", 0) for file in files),
            **about_tokens,
            "funnel": funnel_json(results)["steps"],
            "recipe": recipe.model_dump(mode="json"),
        }
        card = staging / (CARD + UNFINISHED)
        card.write_text(dataset_card(results, recipe, manifest), encoding="utf-8")
        manifest["files"] = [*files, entry(card)]
        commit(staging, manifest)
    return manifest


def training_shards(job: Job, experiment: Experiment, recipe: Recipe) -> dict[str, Any]:
    """Export the mix into the experiment's own folder, unless just that is there already."""
    directory = job.folder.training_shards(experiment.name)
    manifest = manifest_in(directory)
    same = {"results": experiment.results.decided.key, "recipe": recipe.model_dump(mode="json")}
    if same.items() <= manifest.items() and all((directory / file["name"]).exists() for file in manifest["files"]):
        return manifest
    return export_view(job, experiment, recipe, "mixed", directory)


def export_recipe(experiment: Experiment, changes: Changes, format: Format | None, with_metadata: bool) -> Recipe:
    """The experiment's recipe with the settings of one export, which are not recorded."""
    recipe = experiment.recipe
    chosen = {"export": {"format": format or "parquet", "with_metadata": with_metadata}}
    changed = recipe.overlaid(merged(chosen, changes))
    allowed = ("export.",) if recipe.mix.unit == "tokens" else ("export.", "mix.tokenizer")
    if others := [key for key in recipe.differences(changed) if not key.startswith(allowed)]:
        raise CorpusError(f"An export cannot change {others[0]}. Use `corpus-assets run --set` for that.")
    return changed


def _refuse_mistakes(experiment: Experiment, recipe: Recipe, view: str) -> None:
    if view not in VIEWS:
        raise CorpusError(f"There is no view {view}. {did_you_mean(view, VIEWS)}")
    if (STAGE_OF_VIEW | {"cuts": "dedup"}).get(view, "filter") not in experiment.results.stages:
        raise CorpusError(f"The view {view} is not current. Run `corpus-assets run --experiment {experiment.name}`.")
    as_tokens = recipe.export.format == "tokens"
    if view in _ORDER_OF_TABLE and (as_tokens or recipe.export.with_metadata):
        raise CorpusError(f"The view {view} holds no documents, so it has neither tokens nor metadata.")
    if as_tokens and recipe.export.with_metadata:
        raise CorpusError("Token files have no place for metadata. Export Parquet for that: its order is the same.")
    if as_tokens and not recipe.mix.tokenizer:
        raise CorpusError("Tokens need a tokenizer, such as --set mix.tokenizer=openai-community/gpt2.")


def _writer(job: Job, recipe: Recipe, writer: Writer) -> tuple[Writer, dict[str, Any]]:
    if writer.format != "tokens" or not recipe.mix.tokenizer:
        return writer, {}
    from corpus_assets.mixing import tokens

    tokenizer = tokens.stored_tokenizer(job.folder, recipe.mix.tokenizer)
    end = tokens.end_of_text(tokenizer, recipe.export.end_of_text)
    about = {"dtype": tokens.id_type(tokenizer).__name__, "end_of_text": end}
    return replace(writer, tokenizer=tokenizer, end_of_text=end), about


def _write_table(
    job: Job, experiment: Experiment, view: str, writer: Writer, part_bytes: int
) -> Iterator[dict[str, Any]]:
    with open_views(experiment.results) as views:
        views.execute("SET memory_limit = ?", [f"{job.budget}B"])
        views.execute("SET temp_directory = ?", [str(job.scratch / "export")])
        batches = views.sql(f"FROM {view} ORDER BY {_ORDER_OF_TABLE[view]}").to_arrow_reader(100_000)
        written = 0

        def part_of(table: pa.Table) -> int:
            nonlocal written
            written += table.nbytes
            return (written - table.nbytes) // part_bytes

        tables = (pa.Table.from_batches([batch]) for batch in batches)
        first = next(tables, batches.schema.empty_table())
        for number, (_, of_part) in enumerate(groupby(chain([first], tables), part_of)):
            yield from writer.write(number, of_part)
