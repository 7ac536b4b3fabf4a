"""The quality classifier of each judged source, and GPT-3's Pareto rule on its scores."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from corpus_assets.filtering.learned.model import Model, own_classifier
from corpus_assets.filtering.learned.panels import Panel, earliest, panels
from corpus_assets.filtering.learned.training import named, train_missing, train_quality
from corpus_assets.models.pareto import pareto_draw
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import scan, write
from corpus_assets.store.files import content_digest
from corpus_assets.store.workers import Job

_CHOSEN_BY = (
    *("quality_sources", "quality_examples", "quality_model", "quality_label", "quality_label_field"),
    *("training_words", "training_seed"),
)


def quality_panels(job: Job, shards: Sequence[Shard], settings: Mapping[str, FilterSettings]) -> Iterator[Panel]:
    judged = {source: of_source for source, of_source in settings.items() if of_source.judges_quality}
    for panel in panels("classifier", shards, judged, _CHOSEN_BY):
        panel.models[None] = own_classifier(panel.settings) or _trained(job, panel, shards)
        panel.cuts[None] = {cut for s in panel.sources if (cut := settings[s].min_quality_score) is not None}
        yield panel


def _trained(job: Job, panel: Panel, shards: Sequence[Shard]) -> Model:
    settings, curated, crawl = panel.settings, [], []
    inputs: list[object]
    if examples := settings.quality_examples:
        inputs = [content_digest(examples), settings.quality_label_field, settings.quality_label]
    else:
        curated = [shard for shard in shards if shard.source in (settings.quality_sources or ())]
        crawl = list(earliest(panel.shards, {shard.id: shard.rows for shard in panel.shards}))
        inputs = [[shard.raw for shard in curated], [shard.raw for shard in crawl]]
    model = named(job.folder, "classifier", settings, *inputs)
    train_missing(job, train_quality, settings, {model: (curated, crawl)})
    return model


def write_shortfalls(path: Path, raw: Path, scores: Path, alpha: float, seed: int) -> None:
    write(
        path,
        f"""
        SELECT shard, row,
            CASE WHEN quality_score IS NOT NULL
                THEN greatest(1 - quality_score - {pareto_draw("doc_key", alpha, seed)}, 0)
            END AS pareto_shortfall
        FROM {scan(scores)} POSITIONAL JOIN (SELECT doc_key FROM {scan(raw)})
        """,
    )
