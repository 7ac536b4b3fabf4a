"""Training text: documents in the order of a seeded hash, until there are enough words."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.filtering.verdicts import signals_sql
from corpus_assets.ingest.reading import read_documents
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.corpus import Shard
from corpus_assets.store.database import query, scan
from corpus_assets.text.buffers import Texts

LONGEST_EXAMPLE = 10_000  # words, so that a few books cannot fill a classifier's sample
# Text with few words for its size counts for more, and so do the shortest texts: both bound the memory.
_MOST_BYTES_A_WORD, _FEWEST_WORDS = 16, 10
_YES, _NO = {"1", "1.0", "true", "True"}, {"0", "0.0", "false", "False"}


class Sample(NamedTuple):
    texts: Texts
    words: int

    @property
    def documents(self) -> int:
        return len(self.texts.sizes)


def sample_shards(
    shards: Sequence[Shard], settings: FilterSettings, longest: int, language: str | None = None
) -> Sample:
    """Text as it was read, from shards whose size and any language have been measured."""
    candidates = f"""
        SELECT size.shard, size.row, doc_key AS identity, raw_words AS words, raw_bytes AS bytes
        FROM {signals_sql(shards, ["size", "language"] if language else ["size"])}
        POSITIONAL JOIN (SELECT doc_key FROM {scan(shard.raw for shard in shards)})
        WHERE {"language = $language" if language else "true"}
    """
    picked = _pick(candidates, settings, longest, **{"language": language} if language else {})
    by_id, parts = {shard.id: shard for shard in shards}, []
    in_place, first = picked.sort_by([("shard", "ascending"), ("row", "ascending")]), 0
    for shard, run in groupby(in_place["shard"].to_pylist()):
        part = in_place.slice(first, len(list(run)))
        parts.append(_cut(part.append_column("text", by_id[shard].texts(part["row"].to_numpy()))))
        first += len(part)
    return _sample(parts)


def sample_examples(settings: FilterSettings) -> tuple[Sample, Sample]:
    """The good and the other documents of `quality_examples`, which is read as a stream."""
    from corpus_assets.filtering.pages import Pages

    assert settings.quality_examples
    good = {settings.quality_label} if settings.quality_label else _YES
    pools: dict[bool, pa.Table] = {}
    labels: set[str] = set()
    for documents in read_documents(settings.quality_examples):
        examples = _labelled(documents, settings)
        labels.update(examples["label"].unique().to_pylist())
        examples = examples.append_column("words", [Pages(Texts.of(examples["text"])).word_counts])
        for kind in (True, False):
            new = query(
                """
                SELECT text, md5(text) AS identity, words, strlen(text) AS bytes
                FROM examples WHERE list_contains($good, label) = $kind
                """,
                examples=examples,
                good=sorted(good),
                kind=kind,
            )
            pool = pa.concat_tables([pools[kind].select(new.column_names), new]) if kind in pools else new
            pools[kind] = _pick("FROM pool", settings, LONGEST_EXAMPLE, pool=pool)
    if not (labels & good and labels - good) or (not settings.quality_label and labels - _YES - _NO):
        raise CorpusError(
            f"{settings.quality_examples} has the labels {', '.join(sorted(labels)[:10]) or 'none'}. "
            "It needs good and other examples: label them 1 and 0, "
            "or set filter.quality_label to the good one."
        )
    return _sample([_cut(pools[True])]), _sample([_cut(pools[False])])


def _labelled(documents: pa.Table, settings: FilterSettings) -> pa.Table:
    examples = query(
        "SELECT file, record, error, text, json_extract_string(metadata, $field) AS label FROM documents",
        documents=documents,
        field="/" + settings.quality_label_field.replace(".", "/"),
    )
    for bad in query("FROM found WHERE text IS NULL OR label IS NULL LIMIT 1", found=examples).to_pylist():
        missing = f"it has no {settings.quality_label_field}. Name its field in filter.quality_label_field"
        raise CorpusError(f"Cannot train on record {bad['record']} of {bad['file']}: {bad['error'] or missing}.")
    return examples


def _pick(candidates: str, settings: FilterSettings, longest: int, **bound: object) -> pa.Table:
    """The candidates that fit, each with its `draw` and the `share` of its text to take."""
    return query(
        f"""
        WITH first AS (
            SELECT *, md5_number('training:' || $seed || ':' || identity) AS number,
                greatest(words, bytes // {_MOST_BYTES_A_WORD}, {_FEWEST_WORDS}) AS weight
            FROM ({candidates}) WHERE words > 0
            ORDER BY number LIMIT {settings.training_words // _FEWEST_WORDS + 1}
        ), placed AS (
            SELECT *, least(weight, $longest) AS wanted,
                $most + wanted - sum(wanted) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING) AS room
            FROM first
        )
        SELECT * EXCLUDE (number, weight, wanted, room),
            row_number() OVER (ORDER BY number) AS draw, least(wanted, room) / weight AS share
        FROM placed WHERE room > 0
        """,
        seed=str(settings.training_seed),
        most=settings.training_words,
        longest=longest,
        **bound,
    )


def _cut(picked: pa.Table) -> pa.Table:
    return query(
        """
        SELECT draw, round(words * share)::BIGINT AS words,
            if(share < 1, left(text, ceil(length(text) * share)::BIGINT), text) AS text
        FROM picked
        """,
        picked=picked,
    )


def _sample(parts: Sequence[pa.Table]) -> Sample:
    if not parts:
        return Sample(Texts.of([]), 0)
    # In the order drawn, since a fit depends on the order of its examples.
    drawn = pa.concat_tables(parts).sort_by("draw")
    return Sample(Texts.of(drawn["text"]), int(np.sum(drawn["words"].to_numpy())))
