"""The filter stage: measure what has not been measured, then let the rules decide."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from corpus_assets.errors import did_you_mean
from corpus_assets.filtering import verdicts
from corpus_assets.filtering.measuring import measure_shard
from corpus_assets.filtering.steps import REDACT, Step, function, needed_steps
from corpus_assets.recipes.filter import FilterRecipe
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.recipes.signals import LINE_EDITS
from corpus_assets.store.corpus import Block, Corpus, Shard
from corpus_assets.store.files import atomically
from corpus_assets.store.workers import Job

if TYPE_CHECKING:
    from corpus_assets.recipes.recipe import Recipe

_SIGNAL_BYTES_PER_ROW = 100


def filter_corpus(job: Job, corpus: Corpus, recipe: "Recipe") -> Corpus:
    """Decide every record. The facts are by source, and count edits to the documents that were kept."""
    settings = {source: recipe.filter.for_source(source) for source in corpus.sources}
    blocks = [_planned(job, block, settings[block.source]) for block in corpus.blocks]

    tasks = [task for block in blocks for task in _measuring_tasks(job, block, settings[block.source])]
    list(job.map("Measuring", measure_shard, tasks, size=sum(task[0].bytes for task in tasks)))

    undecided = [block for block in blocks if block.decisions and not block.decisions.exists()]
    decidings = [(block, settings[block.source].rules(), block.decisions) for block in undecided]
    rows = sum(block.rows for block in undecided)
    list(job.map("Applying rules", verdicts.decide, decidings, size=rows * _SIGNAL_BYTES_PER_ROW))

    warnings = tuple(_warnings(recipe.filter, settings))
    return corpus.decided("filtered", blocks, facts=_facts(blocks, settings), warnings=warnings)


def _planned(job: Job, block: Block, settings: FilterSettings) -> Block:
    """The block with the names of all its files, whether or not they exist yet."""
    derived, edits_key = job.folder.derived, REDACT.key(settings)
    keys = {step.name: step.key(settings) for step in needed_steps(settings)}
    shards = tuple(
        shard.but(
            signals={name: derived("signals", shard.raw, key) for name, key in keys.items()},
            layers=(derived("edits", shard.raw, edits_key),) if settings.edits_text else (),
        )
        for shard in block.shards
    )
    tests = [(rule.key, rule.signal, rule.comparison, rule.threshold) for rule in settings.rules()]
    decisions = derived("verdicts", [shard.raw for shard in shards], keys, tests, verdicts.VERSION)
    return block.but(shards=shards, decisions=decisions)


def _measuring_tasks(
    job: Job, block: Block, settings: FilterSettings
) -> Iterator[tuple[Shard, *tuple[Any, ...]]]:
    steps = needed_steps(settings)
    for shard in block.shards:
        files = {step: shard.signals[step.name] for step in steps if not shard.signals[step.name].exists()}
        layer = next((layer for layer in shard.layers if not layer.exists()), None)
        if files or layer:
            tables = {step.name: _prepared(job, step, settings) for step in files if step.prepare}
            yield shard.but(layers=()), settings, files, tables, layer


def _prepared(job: Job, step: Step, settings: FilterSettings) -> Path:
    """The step's array, as a file that all workers map into memory."""
    path = job.folder.derived("tables", step.key(settings), suffix=".npy")
    if not path.exists():
        with atomically(path) as temporary, temporary.open("wb") as file:
            np.save(file, function(step.prepare)(*step.values(settings)))
    return path


def _facts(blocks: Sequence[Block], settings: Mapping[str, FilterSettings]) -> dict[str, Any]:
    totals: dict[str, Counter[str]] = {source: Counter() for source in settings}
    for block in blocks:
        if settings[block.source].edits_text:
            totals[block.source].update(verdicts.edit_totals(block))
    facts: dict[str, Any] = {"line_edits": {}, "redacted": {}, "repaired": {}}
    for source, total in totals.items():
        facts["line_edits"][source] = {
            key: {"lines": total[f"{name}_lines"], "bytes": total[f"{name}_bytes"]}
            for key, name in LINE_EDITS.items()
            if getattr(settings[source], key)
        }
        facts["redacted"][source] = {
            kind: total[f"redacted_{kind}"] for kind in settings[source].redact or ()
        }
        facts["repaired"][source] = total["repaired"]
    return facts


def _warnings(recipe: FilterRecipe, settings: Mapping[str, FilterSettings]) -> Iterator[str]:
    for name in recipe.per_source:
        if name not in settings:
            yield f"filter.per_source names {name}, which is not a source. {did_you_mean(name, settings)}"
    if any(of_source.blocked_words == [] for of_source in settings.values()):
        yield (
            "filter.blocked_words names no word list, so no page is dropped for its words. C4 used the "
            "LDNOOBW list: name a copy of it, or set filter.blocked_words to null."
        )
