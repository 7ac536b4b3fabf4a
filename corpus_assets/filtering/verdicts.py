"""Deciding in SQL: from a block's stored signals to its decisions, and to totals of its edits."""

from collections.abc import Collection, Sequence
from pathlib import Path

from corpus_assets.filtering.redaction import KINDS
from corpus_assets.recipes.rules import EMPTY, Rule
from corpus_assets.recipes.signals import LINE_EDITS
from corpus_assets.store.corpus import Block, Shard
from corpus_assets.store.database import query, scan, write

VERSION = 1
SIGNAL_BYTES_PER_ROW = 100


def decide(block: Block, rules: Sequence[Rule], path: Path) -> None:
    failures = ", ".join(f"CASE WHEN {rule.sql()} THEN '{rule.key}' END" for rule in rules)
    decisions = query(
        f"""
        WITH judged AS (
            SELECT size.shard, size.row, raw_words, raw_bytes, final_words, final_bytes, raw.error,
                CASE
                    WHEN raw_bytes IS NULL THEN []
                    WHEN raw_blank = 1 THEN ['{EMPTY.key}']
                    WHEN {" OR ".join(rule.sql() for rule in rules)}
                        THEN list_filter([{failures}], lambda key: key IS NOT NULL)
                    ELSE []
                END AS reasons
            FROM {signals_sql(block.shards, block.shards[0].signals)}
            POSITIONAL JOIN (SELECT error FROM {scan(shard.raw for shard in block.shards)}) AS raw
        )
        SELECT shard, row,
            CASE WHEN raw_bytes IS NULL THEN 'unreadable' WHEN len(reasons) > 0 THEN 'filtered' END AS fate,
            reasons,
            coalesce(if(len(reasons) > 0, raw_words, final_words), 0) AS words,
            coalesce(if(len(reasons) > 0, raw_bytes, final_bytes), 0) AS bytes,
            NULL::BIGINT AS twin_shard, NULL::INTEGER AS twin_row, NULL::DOUBLE AS similarity,
            error AS detail
        FROM judged
        """,
        **{rule.key: rule.threshold for rule in rules},
    )
    write(path, decisions)


def edit_totals(block: Block) -> dict[str, int]:
    """The sum of each signal that counts edits, over the block's kept documents."""
    assert block.decisions
    steps, names = ["size"], ["repaired", *(f"redacted_{kind}" for kind in KINDS)]
    if "line_edits" in block.shards[0].signals:
        steps.append("line_edits")
        names += [f"{name}_{unit}" for name in LINE_EDITS.values() for unit in ("lines", "bytes")]
    sums = ", ".join(f"coalesce(sum({name}) FILTER (fate IS NULL), 0)::BIGINT AS {name}" for name in names)
    fates = f"(SELECT fate FROM {scan(block.decisions)})"
    return query(f"SELECT {sums} FROM {signals_sql(block.shards, steps)} POSITIONAL JOIN {fates}").to_pylist()[0]


def signals_sql(shards: Sequence[Shard], steps: Collection[str]) -> str:
    """Every file has a row for each record, in order, so they are joined without a search."""
    tables = (f"{scan(shard.signals[step] for shard in shards)} AS {step}" for step in steps)
    return " POSITIONAL JOIN ".join(tables)
