"""Running stages: each is taken from the cache when nothing that it depends on has changed."""

from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from corpus_assets.errors import CorpusError
from corpus_assets.experiments.stages import STAGES, matches, selected_batches, settings_key
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.batches import stored_batches
from corpus_assets.store.corpus import Corpus, raw_corpus
from corpus_assets.store.faults import CorruptCache, faults_explained
from corpus_assets.store.files import DamagedManifest, fingerprint
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.results import Results
from corpus_assets.store.workers import Job


def run_stages(
    job: Job, recipe: Recipe, last: str = "mix", earlier: Results | None = None, *, new_data: bool = True
) -> Results:
    """The results up to a stage. Without `new_data`, they are of the batches that `earlier` read."""
    same_batches = earlier and earlier.recipe["filter"]["batches"] == recipe.filter.batches
    raw = earlier.raw if earlier and same_batches and not new_data else _current_raw(job.folder, recipe)
    if missing := [shard for shard in raw.shards if not shard.raw.exists()]:
        raise CorpusError(
            f"The raw shard {missing[0].raw} of {missing[0].source}/{missing[0].snapshot} is missing. "
            "Restore it, read its input files again, or drop the batch."
        )
    try:
        results = _chain(job, recipe, raw, last)
    except CorruptCache:
        results = _chain(job, recipe, raw, last)
    if not (earlier and last in earlier.stages and earlier.stages[last].key == results.stages[last].key):
        return results
    # Later stages stay only when what they were made from is unchanged.
    later = [stage for stage in earlier.stages if stage not in results.stages]
    later = [stage for stage in later if stage != "evaluate" or recipe.evaluate.held_out]
    return results.but(
        stages=results.stages | {stage: earlier.stages[stage] for stage in later},
        recipe=results.recipe | {stage: earlier.recipe[stage] for stage in later},
        settings=results.settings | {stage: earlier.settings[stage] for stage in later},
    )


def cached_result(folder: DataFolder, key: str) -> Path:
    return folder.derived("results", key, suffix=".json")


def _current_raw(folder: DataFolder, recipe: Recipe) -> Corpus:
    batches = [batch for batch in stored_batches(folder) if batch.shards]
    if not batches:
        damaged = [file for batch in stored_batches(folder) for file in batch.refused]
        cause = f" {damaged[0].name} could not be read: {damaged[0].damage}." if damaged else ""
        raise CorpusError(f"There are no documents yet.{cause} Name a PATH to `run`, or materialize raw_corpus.")
    unmatched = [p for p in recipe.filter.batches or () if not any(matches(batch, p) for batch in batches)]
    warnings = tuple(f"filter.batches has {pattern}, which matches no batch." for pattern in unmatched)
    if not (selected := selected_batches(batches, recipe)):
        known = ", ".join(batch.name for batch in batches)
        raise CorpusError(f"filter.batches {recipe.filter.batches} matches no batch. There are: {known}.")
    return raw_corpus(selected).but(warnings=warnings)


def _chain(job: Job, recipe: Recipe, raw: Corpus, last: str) -> Results:
    corpus, stages, settings = raw, {}, {}
    for name, stage in list(STAGES.items())[: list(STAGES).index(last) + 1]:
        settings[name] = settings_key(name, recipe)
        key = fingerprint(name, corpus.key, settings[name])
        if not (result := _load_whole(job.folder, key)):
            with faults_explained(job.folder):
                result = resolve_name(stage.function)(job, corpus, recipe).but(key=key)
            result.save(cached_result(job.folder, key), job.folder.root)
        corpus = stages[name] = result
    return Results(raw=raw, stages=stages, recipe=recipe.model_dump(mode="json"), settings=settings)


def _load_whole(folder: DataFolder, key: str) -> Corpus | None:
    with suppress(DamagedManifest):
        corpus = Corpus.load(cached_result(folder, key), folder.root)
        if corpus and all(file.exists() for file in corpus.stored_files()):
            return corpus
    return None
