"""The stage behind `mixed_corpus`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpus_assets.mixing.quotas import Quotas, Supply
from corpus_assets.mixing.sampling import Sampler, shuffled, taken
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Block, Corpus, Size, Tally
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.workers import Job

VERSION = 1
_BYTES_FOR_A_DRAW = 50


def mix_corpus(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    settings, counts = recipe.mix, {}
    if settings.unit == "tokens" and settings.tokenizer:
        from corpus_assets.mixing.tokens import token_counts

        counts = token_counts(job, corpus, settings.tokenizer)
    documents = [(block.source, _documents(block, settings.unit, counts)) for block in corpus.blocks]
    quotas = Quotas.of(_supplies(documents), settings)
    sampler = Sampler(quotas)
    size = sampler.draws * _BYTES_FOR_A_DRAW
    # Each split reads all the draws and sorts its own on disk, so there is one for each worker and no more.
    splits = min(job.splits(size), job.workers)
    mix = [
        job.folder.derived("mix", corpus.key, settings, list(counts.values()), n, splits, VERSION)
        for n in range(splits)
    ]
    with job.folder.scratch() as scratch:
        work = [(sampler, sql, scratch / str(number)) for number, (_, sql) in enumerate(documents)]
        draws = scan(list(job.map("Drawing", _store_draws, work, size=size)))
        cuts = sampler.cuts(draws)
        stretches = [(draws, cuts, split, splits, file) for split, file in enumerate(mix)]
        list(job.map("Shuffling", _store_stretch, stretches, size=size))
        sums = _sums(draws, cuts)

    given = {source: sums.get(source, {}) for source in corpus.sources}
    sources = {source: _describe(source, quotas, of_source) for source, of_source in given.items()}
    kept = {source: _size(of_source, "distinct_") for source, of_source in given.items()}
    is_moot = settings.total is not None and not sampler.stops_early and len(quotas.shares) > 1
    return corpus.but(
        tallies=tuple(_split_survivors(corpus.tallies, kept)),
        funnel=corpus.funnel | {"mixed": {source: _size(of_source, "") for source, of_source in given.items()}},
        files={"mix": tuple(mix), "token_counts": tuple(counts.values())},
        facts={"unit": settings.unit, "sources": sources, "shares_are_moot": is_moot},
        warnings=tuple(quotas.warnings({name: source["taken"] for name, source in sources.items()})),
    )


def _documents(block: Block, unit: str, token_counts: dict[int, Path]) -> str:
    """SQL for the block's survivors. Every file has a row for each record, in order."""
    assert block.decisions
    units = {"documents": "1"}.get(unit, unit)
    tokens = f"POSITIONAL JOIN {scan(token_counts[shard.id] for shard in block.shards)}" if token_counts else ""
    return f"""
        SELECT source, doc_key, shard, row, words, bytes, {units}::BIGINT AS units
        FROM {scan(block.decisions)}
        POSITIONAL JOIN (SELECT source, doc_key FROM {scan(shard.raw for shard in block.shards)}) {tokens}
        WHERE fate IS NULL
    """


def _supplies(documents: list[tuple[str, str]]) -> dict[str, Supply]:
    supplies = {source: Supply() for source, _ in sorted(documents)}
    for source, sql in documents:
        found = query(f"SELECT count(*), coalesce(sum(units), 0)::BIGINT, coalesce(max(units), 0) FROM ({sql})")
        (count, units, largest), so_far = (column[0].as_py() for column in found), supplies[source]
        supplies[source] = Supply(so_far.documents + count, so_far.units + units, max(so_far.largest, largest))
    return supplies


def _store_draws(sampler: Sampler, documents: str, file: Path) -> Path:
    sql, bound = sampler.draw(documents)
    return write(file, sql, **bound)


def _store_stretch(draws: str, cuts: pa.Table, split: int, splits: int, file: Path) -> None:
    sql, bound = shuffled(draws, cuts, split, splits)
    write(file, sql, **bound)


def _sums(draws: str, cuts: pa.Table) -> dict[str, dict[str, int]]:
    # Whatever a later epoch takes, the first has taken too.
    found = query(
        f"""
        SELECT source, sum(units)::BIGINT AS units,
               count(*) AS documents, sum(words)::BIGINT AS words, sum(bytes)::BIGINT AS bytes,
               count(*) FILTER (epoch = 0) AS distinct_documents,
               (sum(words) FILTER (epoch = 0))::BIGINT AS distinct_words,
               (sum(bytes) FILTER (epoch = 0))::BIGINT AS distinct_bytes
        FROM {taken(draws)} GROUP BY source
        """,
        cuts=cuts,
    )
    return {row["source"]: row for row in found.to_pylist()}


def _size(sums: dict[str, int], prefix: str) -> Size:
    return Size(*(sums.get(prefix + name, 0) for name in Size._fields))


def _describe(source: str, quotas: Quotas, sums: dict[str, int]) -> dict[str, Any]:
    available, units = quotas.supplies[source].units, sums.get("units", 0)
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
