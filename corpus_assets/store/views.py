"""The views that users query, defined over the stored files of one experiment's results."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import duckdb

from corpus_assets.store.corpus import Corpus
from corpus_assets.store.database import attach_new, connect, literal, scan
from corpus_assets.store.files import atomically
from corpus_assets.store.results import Results

STAGE_OF_VIEW = {
    "filtered": "filter",
    "deduplicated": "dedup",
    "decontaminated": "decontaminate",
    "mixed": "mix",
}
VIEWS = ("raw", *STAGE_OF_VIEW, "signals", "ledger", "cuts")
_DOCUMENT = "doc_key, id, source, snapshot, url, text, metadata::JSON AS metadata"
_NO_CUTS = """(
    SELECT 0::BIGINT AS shard, 0 AS row, '' AS rule, 0::BIGINT AS start, 0::BIGINT AS "end",
           0::BIGINT AS kept_shard, 0 AS kept_row, 0::BIGINT AS kept_start
    LIMIT 0
)"""


def open_views(results: Results) -> duckdb.DuckDBPyConnection:
    """A connection of its own, which no other reader or writer can block."""
    connection = connect()
    _create(connection, results)
    return connection


def write_views(results: Results, path: Path) -> None:
    """A small database with the same views, for any DuckDB client."""
    with atomically(path) as temporary, connect() as connection:
        connection.execute(f"{attach_new(temporary, 'corpus')}; USE corpus")
        _create(connection, results)
        connection.execute("CHECKPOINT corpus")


def _create(connection: duckdb.DuckDBPyConnection, results: Results) -> None:
    connection.execute("CREATE SCHEMA stored")
    for name, sql in _definitions(results):
        connection.execute(f"CREATE VIEW {name} AS {sql}")


def _definitions(results: Results) -> Iterator[tuple[str, str]]:
    yield "stored.records", f"FROM {scan(shard.raw for shard in results.raw.shards)}"
    yield "raw", f"SELECT {_DOCUMENT} FROM stored.records WHERE error IS NULL"
    for view, stage in STAGE_OF_VIEW.items():
        if stage not in results.stages:
            places = ", 0::BIGINT AS position, 0 AS epoch" * (stage == "mix")
            yield view, _refusal(f"SELECT *{places} FROM raw", view)
            continue
        corpus = results.stages[stage]
        if stage == "mix":
            yield "stored.mix", f"FROM {scan(corpus.files['mix'])}"
            yield (
                view,
                f"SELECT {_DOCUMENT}, position, epoch FROM ({_texts(corpus)}) JOIN stored.mix USING (shard, row)",
            )
        else:
            survivors = f"SELECT shard, row FROM {scan(corpus.decisions)} WHERE fate IS NULL"
            yield (
                view,
                f"SELECT {_DOCUMENT} FROM ({_texts(corpus)}) SEMI JOIN ({survivors}) USING (shard, row)",
            )
    yield "stored.signals", _signals(results.stages["filter"])
    yield "signals", "SELECT * EXCLUDE (shard, row) FROM stored.signals"
    yield "ledger", _ledger(results)
    yield "cuts", _cuts(results) if "dedup" in results.stages else _refusal(_cuts(results), "cuts")


def _refusal(columns: str, view: str) -> str:
    """A view with its usual columns, that fails on any use."""
    message = literal(f"The view {view} is not current, as a stage before it changed. Run the later stages.")
    return f"FROM (FROM ({columns}) LIMIT 0) UNION ALL BY NAME (SELECT NULL AS doc_key WHERE error({message}))"


def _texts(corpus: Corpus) -> str:
    """Each record with its latest text. A union, since an outer join would hold all edited text in memory."""
    depth = max(len(shard.layers) for shard in corpus.shards)
    layers = [scan(s.layers[-n] for s in corpus.shards if len(s.layers) >= n) for n in range(1, depth + 1)]
    other_columns = "(SELECT * EXCLUDE (text) FROM stored.records)"
    tables = [f"(SELECT shard, row, text FROM {layer}) JOIN {other_columns} USING (shard, row)" for layer in layers]
    return " UNION ALL BY NAME ".join(
        f"FROM {table}" + "".join(f" ANTI JOIN {later} USING (shard, row)" for later in layers[:number])
        for number, table in enumerate([*tables, "stored.records"])
    )


def _signals(filtered: Corpus) -> str:
    files = defaultdict(list)
    for shard in filtered.shards:
        for step, file in shard.signals.items():
            files[step].append(file)
    joins = "".join(f" LEFT JOIN {scan(of_step)} USING (shard, row)" for of_step in files.values())
    return f"FROM (SELECT shard, row, doc_key FROM stored.records WHERE error IS NULL) {joins}"


def fates_query(results: Results) -> str:
    """The last decisions. Until there is a mix, a document that is still in has no fate."""
    decisions = scan(results.decided.decisions)
    if "mix" not in results.stages:
        return f"FROM {decisions}"
    return f"""
        SELECT decision.* REPLACE (coalesce(fate, if(epoch IS NULL, 'unsampled', 'kept')) AS fate)
        FROM {decisions} AS decision
        LEFT JOIN (FROM {scan(results.table("mix", "mix"))} WHERE epoch = 0) USING (shard, row)
    """


def _ledger(results: Results) -> str:
    return f"""
        SELECT record.doc_key, record.id, record.source, record.snapshot, record.file, record.record,
               fate, reasons, twin.doc_key AS twin_key, twin.id AS twin_id, similarity,
               detail, record.url, words, bytes
        FROM ({fates_query(results)})
        JOIN stored.records AS record USING (shard, row)
        LEFT JOIN stored.records AS twin ON twin.shard = twin_shard AND twin.row = twin_row
    """


def _cuts(results: Results) -> str:
    files = results.table("dedup", "cuts")
    return f"""
        SELECT record.doc_key, record.id, record.source, rule, start, "end",
               kept.doc_key AS kept_key, kept.id AS kept_id, kept_start
        FROM {scan(files) if files else _NO_CUTS}
        JOIN stored.records AS record USING (shard, row)
        LEFT JOIN stored.records AS kept ON kept.shard = kept_shard AND kept.row = kept_row
    """
