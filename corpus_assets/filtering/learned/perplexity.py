"""The language models of each judged source, and CCNet's buckets of their perplexities."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from corpus_assets.filtering.learned.model import own_language_models
from corpus_assets.filtering.learned.panels import Panel, earliest, panels
from corpus_assets.filtering.learned.training import named, train_missing, train_ngrams
from corpus_assets.filtering.verdicts import signals_sql
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.workers import Job

Cuts = dict[str, tuple[float, float]]  # the highest perplexity of the head and of the middle, by language

_CHOSEN_BY = (
    *("perplexity_sources", "perplexity_models", "perplexity_tokenizers", "min_reference_words"),
    *("training_words", "training_seed"),
)
_BINS_A_UNIT = 100_000  # of the natural logarithm. Counting in bins spares a sort of all the documents.
_LANGUAGES_NAMED = 8


def perplexity_panels(job: Job, shards: Sequence[Shard], settings: Mapping[str, FilterSettings]) -> Iterator[Panel]:
    judged = {source: of_source for source, of_source in settings.items() if of_source.judges_perplexity}
    for panel in panels("perplexity", shards, judged, _CHOSEN_BY):
        panel.languages = _by_language(panel.shards, "count(*)")
        own = own_language_models(panel.settings)
        reference = [shard for shard in shards if shard.source in (panel.settings.perplexity_sources or ())]
        words, inputs = _by_language(reference, "sum(raw_words)"), {}
        for language in sorted(set().union(*panel.languages.values())):
            holders = [shard for shard in reference if words[shard.id][language]]
            if language in own:
                panel.models[language] = own[language]
            elif sum(words[shard.id][language] for shard in holders) >= panel.settings.min_reference_words:
                labels = [shard.signals["language"] for shard in holders]
                panel.models[language] = model = named(job.folder, "5-gram", panel.settings, language, labels)
                inputs[model] = holders, language
            panel.cuts[language] = {cut for s in panel.sources if (cut := settings[s].max_perplexity)}
        train_missing(job, train_ngrams, panel.settings, inputs)
        yield panel


def _by_language(shards: Sequence[Shard], amount: str) -> dict[int, Counter[str]]:
    found: dict[int, Counter[str]] = {shard.id: Counter() for shard in shards}
    if shards:
        amounts = query(
            f"""
            SELECT size.shard, language, {amount}::BIGINT
            FROM {signals_sql(shards, ["size", "language"])} WHERE raw_blank = 0 GROUP BY ALL
            """
        )
        for shard, language, count in zip(*amounts.to_pydict().values(), strict=True):
            found[shard][language] = count
    return found


def bucket_cuts(panel: Panel, shards: Sequence[Shard], percentiles: tuple[float, float]) -> Cuts:
    """From the panel's shards as scored. The earliest documents of each language set its cuts."""
    standard = [
        {"shard": shard.id, "language": language}
        for language in filter(None, panel.models)
        for shard in earliest(shards, {id: counts[language] for id, counts in panel.languages.items()})
    ]
    if not standard:
        return {}
    cuts = query(
        f"""
        WITH scored AS (
            SELECT language.shard, language, perplexity FROM {signals_sql(shards, ["language", "perplexity"])}
            WHERE perplexity IS NOT NULL
        ), bins AS (
            SELECT language, max(perplexity) AS top, count(*) AS documents
            FROM scored SEMI JOIN standard USING (shard, language)
            GROUP BY language, floor(ln(perplexity) * {_BINS_A_UNIT})
        ), ranked AS (
            SELECT language, top, 100 * sum(documents) OVER (PARTITION BY language ORDER BY top)
                / sum(documents) OVER (PARTITION BY language) AS percentile
            FROM bins
        )
        SELECT language, min(top) FILTER (percentile >= $head) AS head,
            min(top) FILTER (percentile >= $middle) AS middle
        FROM ranked GROUP BY language
        """,
        standard=pa.Table.from_pylist(standard),
        head=percentiles[0],
        middle=percentiles[1],
    )
    return {cut["language"]: (cut["head"], cut["middle"]) for cut in cuts.to_pylist()}


def write_buckets(path: Path, languages: Path, perplexities: Path, cuts: Cuts) -> None:
    write(
        path,
        f"""
        WITH placed AS (
            SELECT *, list_position($languages::VARCHAR[], language) AS place
            FROM {scan(perplexities)} POSITIONAL JOIN (SELECT language FROM {scan(languages)})
        )
        SELECT shard, row,
            CASE
                WHEN perplexity <= ($heads::DOUBLE[])[place] THEN 'head'
                WHEN perplexity <= ($middles::DOUBLE[])[place] THEN 'middle'
                WHEN perplexity > ($middles::DOUBLE[])[place] THEN 'tail'
            END AS perplexity_bucket
        FROM placed
        """,
        languages=list(cuts),
        heads=[head for head, _ in cuts.values()],
        middles=[middle for _, middle in cuts.values()],
    )


def unjudged_warnings(panel: Panel, settings: Mapping[str, FilterSettings]) -> Iterator[str]:
    """Documents that the language rule drops anyway are not worth a warning."""
    missed: Counter[str] = Counter()
    for shard in panel.shards:
        kept = settings[shard.source].languages
        for language, count in panel.languages[shard.id].items():
            if language not in panel.models and (kept is None or language in kept):
                missed[language] += count
    if missed:
        most = sorted(missed, key=lambda language: (-missed[language], language))
        listed = ", ".join(f"{language} {missed[language]:,}" for language in most[:_LANGUAGES_NAMED])
        more = f" and {len(most) - _LANGUAGES_NAMED} more languages" * (len(most) > _LANGUAGES_NAMED)
        yield (
            f"Perplexity does not judge {missed.total():,} of the documents, as their language has no model: "
            f"{listed}{more}. A model needs {panel.settings.min_reference_words:,} words in "
            "filter.perplexity_sources, or an entry in filter.perplexity_models. "
            "filter.languages can drop them."
        )
