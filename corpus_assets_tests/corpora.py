"""Small corpora for the tests of one stage."""

import random

import pyarrow as pa

from corpus_assets.store.batches import RAW_SCHEMA, Batch, Pack, RawShard, corpus_order
from corpus_assets.store.corpus import DECISIONS, raw_corpus
from corpus_assets.store.database import query, scan, write


def raw_of(job, batches, shard_rows=1000):
    """A corpus from `{"web": [text, ...], "books/2024": [{"text": ..., "url": ...}, ...]}`."""
    stored = []
    for name, documents in batches.items():
        source, _, snapshot = name.partition("/")
        where = {"source": source, "snapshot": snapshot or "default", "file": "test.jsonl"}
        rows = [
            where
            | {"doc_key": f"{name}-{number}", "id": f"{name}-{number}", "record": number, "metadata": "{}"}
            | (document if isinstance(document, dict) else {"text": document})
            for number, document in enumerate(documents)
        ]
        shards = [_raw_shard(job, rows[at : at + shard_rows]) for at in range(0, len(rows), shard_rows)]
        stored.append(Batch(source=source, snapshot=where["snapshot"], packs=[Pack(files=(), shards=shards)]))
    return raw_corpus(sorted(stored, key=lambda batch: corpus_order(batch.source, batch.snapshot)))


def _raw_shard(job, rows):
    file = job.folder.raw_shard(rows)
    shard = int(file.stem[:15], 16)
    write(file, pa.Table.from_pylist([r | {"shard": shard, "row": i} for i, r in enumerate(rows)], RAW_SCHEMA))
    texts = [row["text"] for row in rows if row["text"] is not None]
    return RawShard(
        id=shard,
        file=file,
        rows=len(rows),
        unreadable=len(rows) - len(texts),
        words=sum(len(text.split()) for text in texts),
        bytes=sum(len(text.encode()) for text in texts),
    )


def passed_of(job, batches, shard_rows=1000):
    """The same, as if every document had passed the filter unchanged."""
    corpus = raw_of(job, batches, shard_rows)
    blocks = []
    for block in corpus.blocks:
        rows = [
            {
                "shard": shard.id,
                "row": row,
                "reasons": [],
                "words": len(text.split()),
                "bytes": len(text.encode()),
            }
            for shard in block.shards
            for row, text in enumerate(shard.texts().to_pylist())
        ]
        decisions = write(job.folder.derived("verdicts", block), pa.Table.from_pylist(rows, DECISIONS))
        blocks.append(block.but(decisions=decisions))
    return corpus.decided("filtered", blocks).but(key=corpus.key)


def ledger_of(corpus):
    """Each record's decision in corpus order, with its `id`, its `text` as it stands and its `twin`'s id."""
    records = query(f"SELECT shard, row, id FROM {scan(shard.raw for shard in corpus.shards)}").to_pylist()
    ids = {(record["shard"], record["row"]): record["id"] for record in records}
    texts = [text for shard in corpus.shards for text in shard.texts().to_pylist()]
    decisions = [row for block in corpus.blocks for row in block.read_decisions().to_pylist()]
    return [
        d | {"id": ids[d["shard"], d["row"]], "twin": ids.get((d["twin_shard"], d["twin_row"])), "text": text}
        for d, text in zip(decisions, texts, strict=True)
    ]


def words(count, seed):
    """Words that no other seed gives."""
    draw = random.Random(str(seed))
    return [f"w{draw.getrandbits(40):x}" for _ in range(count)]
