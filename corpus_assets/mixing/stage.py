"""The stage behind `mixed_corpus`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpus_assets.mixing.quotas import Quotas, Supply
from corpus_assets.mixing.sampling import sample_query, supplies_of
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus, Size, Tally
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.workers import Job

VERSION = 1


def mix_corpus(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    settings = recipe.mix
    counts: list[Path] = []
    if settings.unit == "tokens" and settings.tokenizer:
        from corpus_assets.mixing.tokens import token_counts

        counts = token_counts(job, corpus, settings.tokenizer)
    shards = pa.table({"shard": [s.id for s in corpus.shards], "source": [s.source for s in corpus.shards]})
    documents = _documents(corpus, settings.unit, counts)
    quotas = Quotas.of(dict.fromkeys(corpus.sources, Supply()) | supplies_of(documents, shards=shards), settings)

    mix = job.folder.derived("mix", corpus.key, settings, counts, VERSION)
    if not mix.exists():
        sql, bound = sample_query(documents, quotas)
        write(mix, sql, shards=shards, **bound)

    taken = _taken(corpus, mix, shards)
    sources = {source: _describe(source, quotas, taken.get(source, {})) for source in corpus.sources}
    mixed = {source: _size(taken.get(source, {}), "") for source in corpus.sources}
    kept = {source: _size(taken.get(source, {}), "distinct_") for source in corpus.sources}
    takes_all = settings.total is not None and settings.total >= quotas.capacity
    return corpus.but(
        tallies=tuple(_split_survivors(corpus.tallies, kept)),
        funnel=corpus.funnel | {"mixed": mixed},
        files={"mix": (mix,), "token_counts": tuple(counts)},
        facts={
            "unit": settings.unit,
            "sources": sources,
            "shares_are_moot": takes_all and len(quotas.shares) > 1,
        },
        warnings=tuple(_warnings(quotas, sum(source["taken"] for source in sources.values()))),
    )


def _documents(corpus: Corpus, unit: str, token_counts: list[Path]) -> str:
    units = {"documents": "1", "words": "words", "bytes": "bytes", "tokens": "units"}[unit]
    return f"""
        SELECT source, shard, row, doc_key, {units}::BIGINT AS units
        FROM {scan(corpus.decisions)}
        JOIN (SELECT shard, row, doc_key FROM {scan(shard.raw for shard in corpus.shards)}) USING (shard, row)
        {f"JOIN {scan(token_counts)} USING (shard, row)" if token_counts else ""}
        JOIN shards USING (shard)
        WHERE fate IS NULL
    """


def _taken(corpus: Corpus, mix: Path, shards: pa.Table) -> dict[str, dict[str, int]]:
    # Whatever a later epoch takes, the first has taken too.
    found = query(
        f"""
        SELECT source, sum(units)::BIGINT AS units,
               count(*) AS documents, sum(words)::BIGINT AS words, sum(bytes)::BIGINT AS bytes,
               count(*) FILTER (epoch = 0) AS distinct_documents,
               (sum(words) FILTER (epoch = 0))::BIGINT AS distinct_words,
               (sum(bytes) FILTER (epoch = 0))::BIGINT AS distinct_bytes
        FROM {scan(mix)} JOIN {scan(corpus.decisions)} USING (shard, row) JOIN shards USING (shard)
        GROUP BY source
        """,
        shards=shards,
    )
    return {row["source"]: row for row in found.to_pylist()}


def _size(taken: dict[str, int], prefix: str) -> Size:
    return Size(*(taken.get(prefix + name, 0) for name in Size._fields))


def _describe(source: str, quotas: Quotas, taken: dict[str, int]) -> dict[str, Any]:
    available, units = quotas.supplies[source].units, taken.get("units", 0)
    return {
        "available": available,
        "target_share": quotas.shares.get(source, 0.0),
        "taken": units,
        "epochs": units / available if available else 0.0,
    }


def _split_survivors(tallies: tuple[Tally, ...], kept: dict[str, Size]) -> Iterator[Tally]:
    for tally in tallies:
        if tally.fate is not None:
            yield tally
            continue
        unsampled = Size(*(whole - part for whole, part in zip(tally.size, kept[tally.source], strict=True)))
        for fate, size in (("unsampled", unsampled), ("kept", kept[tally.source])):
            if size.documents:
                yield tally._replace(fate=fate, size=size)


def _warnings(quotas: Quotas, taken: int) -> Iterator[str]:
    settings = quotas.recipe
    for name in settings.exclude:
        if name not in quotas.supplies:
            yield f"mix.exclude names {name}, which is not a source."
    if settings.total is not None and settings.total > quotas.capacity:
        yield (
            f"The mix takes all there is, and is {settings.total - taken:,} {settings.unit} short of "
            f"mix.total ({settings.total:,}). Add data, or raise mix.max_epochs."
        )
    left_out = {s: round(quotas.cap(s) - quotas.drawn_by(s, quotas.end())) for s in quotas.shares}
    if settings.total is None and any(left_out.values()):
        rest = ", ".join(f"{units:,} of {source}" for source, units in left_out.items() if units)
        yield (
            f"The mix ends where {quotas.first_to_run_out} runs out, leaving out these {settings.unit}: {rest}. "
            "Set mix.total to go on with the other sources."
        )
