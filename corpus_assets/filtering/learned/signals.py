"""Adding the learned signals to measured shards: scores first, then what the rules draw from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import call
from pathlib import Path
from typing import Any

from corpus_assets.filtering.learned.panels import Panel
from corpus_assets.filtering.learned.perplexity import bucket_cuts, write_buckets
from corpus_assets.filtering.learned.quality import write_shortfalls
from corpus_assets.filtering.measuring import score_shard
from corpus_assets.filtering.steps import CLASSIFIER, PERPLEXITY
from corpus_assets.filtering.verdicts import SIGNAL_BYTES_PER_ROW
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.corpus import Shard
from corpus_assets.store.workers import Job

_DERIVED_VERSION = 1
_STEPS = {step.name: step for step in (CLASSIFIER, PERPLEXITY)}
Settings = Mapping[str, FilterSettings]
# A shard, the step to add to it, and a function that writes that step's file from the arguments after it.
Derivation = tuple[Shard, str, Callable[..., None], tuple[Any, ...]]


def with_learned_signals(job: Job, panels: Sequence[Panel], settings: Settings) -> dict[int, Shard]:
    """The judged shards by id, with all their files made."""
    shards = _scored(job, panels, settings)
    tasks, rows = [], 0
    for panel in panels:
        scored = [shards[shard.id] for shard in panel.shards]
        derive = _shortfalls if panel.step == CLASSIFIER.name else _buckets
        for shard, step, function, arguments in derive(panel, scored, settings):
            path = job.folder.derived("signals", step, _DERIVED_VERSION, arguments)
            shards[shard.id] = shard.but(signals=shard.signals | {step: path})
            if not path.exists():
                tasks.append((function, path, *arguments))
                rows += shard.rows
    list(job.map("Ranking scores", call, tasks, size=rows * SIGNAL_BYTES_PER_ROW))
    return shards


def _scored(job: Job, panels: Sequence[Panel], settings: Settings) -> dict[int, Shard]:
    shards = {shard.id: shard for panel in panels for shard in panel.shards}
    missing: dict[int, tuple[dict[Any, Path], dict[Any, Any]]] = {}
    for panel in panels:
        step = _STEPS[panel.step]
        step_keys = {source: step.key(settings[source]) for source in panel.sources}
        for shard in [shards[shard.id] for shard in panel.shards]:
            models = panel.models_for(shard)
            keys = [(language, model.key) for language, model in models.items()]
            path = job.folder.derived("signals", shard.raw, step_keys[shard.source], keys)
            shards[shard.id] = shard.but(signals=shard.signals | {step.name: path})
            if not path.exists():
                files, needed = missing.setdefault(shard.id, ({}, {}))
                files[step] = path
                needed.update(models)
    tasks = [(shards[id], settings[shards[id].source], *work) for id, work in missing.items()]
    list(job.map("Scoring", score_shard, tasks, size=sum(shards[id].bytes for id in missing)))
    return shards


def _shortfalls(panel: Panel, scored: Sequence[Shard], settings: Settings) -> Iterator[Derivation]:
    for shard in scored:
        if alpha := (own := settings[shard.source]).pareto_alpha:
            arguments = shard.raw, shard.signals[panel.step], alpha, own.pareto_seed
            yield shard, "pareto", write_shortfalls, arguments


def _buckets(panel: Panel, scored: Sequence[Shard], settings: Settings) -> Iterator[Derivation]:
    wanted = {
        source: (own.head_percentile, own.middle_percentile)
        for source in panel.sources
        if (own := settings[source]).perplexity_buckets
    }
    cuts = {percentiles: bucket_cuts(panel, scored, percentiles) for percentiles in set(wanted.values())}
    for found in cuts.values():
        for language, pair in found.items():
            panel.cuts[language].update(pair)
    for shard in scored:
        if shard.source in wanted:
            found = cuts[wanted[shard.source]]
            its_cuts = {name: found[name] for name in sorted(found.keys() & panel.languages[shard.id].keys())}
            yield (
                shard,
                "buckets",
                write_buckets,
                (shard.signals["language"], shard.signals[panel.step], its_cuts),
            )
