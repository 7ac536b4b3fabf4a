"""The filter stage: measure what has not been measured, then let the rules decide."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus_assets.errors import did_you_mean
from corpus_assets.filtering import verdicts
from corpus_assets.filtering.learned.facts import model_facts
from corpus_assets.filtering.learned.panels import check_references
from corpus_assets.filtering.learned.perplexity import perplexity_panels, unjudged_warnings
from corpus_assets.filtering.learned.quality import quality_panels
from corpus_assets.filtering.learned.signals import with_learned_signals
from corpus_assets.filtering.measuring import measure_shard
from corpus_assets.filtering.steps import REDACT, Step, function, needed_steps
from corpus_assets.recipes.filter import FilterRecipe
from corpus_assets.recipes.settings import CLASSIFIERS, PERPLEXITY_RULES, QUALITY_RULES, FilterSettings
from corpus_assets.recipes.signals import LINE_EDITS
from corpus_assets.store.arrays import save_arrays
from corpus_assets.store.corpus import Block, Corpus, Shard
from corpus_assets.store.workers import Job

if TYPE_CHECKING:
    from corpus_assets.recipes.recipe import Recipe


def filter_corpus(job: Job, corpus: Corpus, recipe: "Recipe") -> Corpus:
    """Decide every record. Facts on edits are by source, and count those to the documents that were kept."""
    settings = {source: recipe.filter.for_source(source) for source in corpus.sources}
    check_references(settings)
    blocks = _measured(job, corpus.blocks, settings)

    shards = [shard for block in blocks for shard in block.shards]
    by_quality = list(quality_panels(job, shards, settings))
    by_perplexity = list(perplexity_panels(job, shards, settings))
    panels = by_quality + by_perplexity
    scored = with_learned_signals(job, panels, settings)
    blocks = [block.but(shards=tuple(scored.get(s.id, s) for s in block.shards)) for block in blocks]
    blocks = _decided(job, blocks, settings)

    models = [facts for panel in panels for facts in model_facts(panel, blocks, job.folder.root)]
    files = tuple(file for panel in panels for model in panel.models.values() for file in model.stored_files)
    unjudged = (warning for panel in by_perplexity for warning in unjudged_warnings(panel, settings))
    return corpus.decided(
        "filtered",
        blocks,
        files={"models": files},
        facts=_facts(blocks, settings) | {"models": models},
        warnings=(*_warnings(recipe.filter, settings), *unjudged),
    )


def _measured(job: Job, blocks: Sequence[Block], settings: Mapping[str, FilterSettings]) -> list[Block]:
    references = {name for s in settings.values() if s.judges_perplexity for name in s.perplexity_sources or ()}
    steps = {source: needed_steps(of_source, source in references) for source, of_source in settings.items()}
    planned = [_planned(job, block, settings[block.source], steps[block.source]) for block in blocks]
    tasks = [task for b in planned for task in _measuring_tasks(job, b, settings[b.source], steps[b.source])]
    list(job.map("Measuring", measure_shard, tasks, size=sum(task[0].bytes for task in tasks)))
    return planned


def _decided(job: Job, blocks: Sequence[Block], settings: Mapping[str, FilterSettings]) -> list[Block]:
    decided, tasks = [], []
    for block in blocks:
        rules = settings[block.source].rules()
        tests = [(rule.key, rule.signal, rule.comparison, rule.threshold) for rule in rules]
        path = job.folder.derived("verdicts", [s.signals for s in block.shards], tests, verdicts.VERSION)
        decided.append(block.but(decisions=path))
        if not path.exists():
            tasks.append((block, rules, path))
    size = sum(block.rows for block, *_ in tasks) * verdicts.SIGNAL_BYTES_PER_ROW
    list(job.map("Applying rules", verdicts.decide, tasks, size=size))
    return decided


def _planned(job: Job, block: Block, settings: FilterSettings, steps: Sequence[Step]) -> Block:
    """The block with the names of its steps' files, whether or not they exist yet."""
    derived, edits_key = job.folder.derived, REDACT.key(settings)
    keys = {step.name: step.key(settings) for step in steps}
    shards = tuple(
        shard.but(
            signals={name: derived("signals", shard.raw, key) for name, key in keys.items()},
            layers=(derived("edits", shard.raw, edits_key),) if settings.edits_text else (),
        )
        for shard in block.shards
    )
    return block.but(shards=shards)


def _measuring_tasks(
    job: Job, block: Block, settings: FilterSettings, steps: Sequence[Step]
) -> Iterator[tuple[Shard, *tuple[Any, ...]]]:
    for shard in block.shards:
        files = {step: shard.signals[step.name] for step in steps if not shard.signals[step.name].exists()}
        layer = next((layer for layer in shard.layers if not layer.exists()), None)
        if files or layer:
            tables = {step.name: _prepared(job, step, settings) for step in files if step.prepare}
            yield shard.but(layers=()), settings, files, tables, layer


def _prepared(job: Job, step: Step, settings: FilterSettings) -> Path:
    """The step's array, as a file that all workers map into memory."""
    path = job.folder.derived("tables", step.key(settings), suffix=".arrow")
    if not path.exists():
        save_arrays(path, table=function(step.prepare)(*step.values(settings)))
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
        facts["redacted"][source] = {kind: total[f"redacted_{kind}"] for kind in settings[source].redact or ()}
        facts["repaired"][source] = total["repaired"]
    return facts


def _warnings(recipe: FilterRecipe, settings: Mapping[str, FilterSettings]) -> Iterator[str]:
    for name in recipe.per_source:
        if name not in settings:
            yield f"filter.per_source names {name}, which is not a source. {did_you_mean(name, settings)}"
    for keys, rules in (
        (CLASSIFIERS, QUALITY_RULES),
        (("perplexity_sources", "perplexity_models"), PERPLEXITY_RULES),
    ):
        named = [key for key in keys if any(getattr(of_source, key) for of_source in settings.values())]
        if named and all(getattr(of_source, rule) is None for of_source in settings.values() for rule in rules):
            yield (
                f"filter.{named[0]} is set, but no source is judged by it. That takes filter.{rules[0]} or "
                f"filter.{rules[1]}, and a source that is not itself a reference."
            )
    if any(of_source.blocked_words == [] for of_source in settings.values()):
        yield (
            "filter.blocked_words names no word list, so no page is dropped for its words. C4 used the "
            "LDNOOBW list: name a copy of it, or set filter.blocked_words to null."
        )
